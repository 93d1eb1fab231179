"""Finding the volumes among DICOM files, and choosing one."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pydicom

from bonequant.io.dicom_kinds import describe_values
from bonequant.io.formats import damaged, reading
from bonequant.io.privacy import FROM_SCANNER
from bonequant.settings.errors import InputError
from bonequant.settings.units import Units

THINNEST = "thinnest"
_NOT_SCANS = {"SEG", "RTDOSE", "RTIMAGE", "RTSTRUCT", "RTPLAN", "SR", "PR", "KO", "REG"}
_PICTURES = {"LOCALIZER", "DOSE_INFO", "SCREEN SAVE", "PROTOCOL"}
_TELLING = (
    *("SeriesInstanceUID", "EchoNumbers", "EchoTime", "EffectiveEchoTime", "ConvolutionKernel"),
    *("KVP", "MonoenergeticEnergyEquivalent", "RescaleType", "ComplexImageComponent"),
)
_PASSES = ("TemporalPositionIdentifier", "TemporalPositionIndex", "DiffusionBValue", "StackID")
_ROUNDING = 1.5e-3  # of a direction cosine or a pixel's size, between the slices of one series
_UNITS = {"": Units.HU, "HU": Units.HU, "HU_MOD": Units.HU, "MGML": Units.MGHA}
_IDENTIFIERS = ("PatientID", "PatientName", "PatientBirthDate", "AccessionNumber")
_SCANNER = {
    "modality": "Modality",
    "manufacturer": "Manufacturer",
    "model": "ManufacturerModelName",
    "kernel": "ConvolutionKernel",
}


@dataclass(frozen=True, slots=True)
class Frame:
    """One slice: a file, or one frame of an enhanced multi-frame file."""

    path: Path
    index: int
    position: tuple[float, ...]
    slope: float
    intercept: float
    instance: str
    acquisition: str


@dataclass(eq=False)
class Series:
    """Slices of one size and orientation. What may name the patient is left out of the repr."""

    number: str
    echo: float
    derived: bool
    shape: tuple[int, int]
    orientation: tuple[float, ...]
    pixel_mm: tuple[float, ...]
    kvp: float | None
    rescale_type: str
    scanner: dict[str, str]
    uid: str = field(repr=False)
    study: str = field(repr=False)
    date: str = field(repr=False)
    description: str = field(repr=False)
    patient: dict[str, str] = field(repr=False)
    frames: list[Frame] = field(default_factory=list, repr=False)
    faults: list[str] = field(default_factory=list, repr=False)

    @property
    def units(self) -> Units | None:
        """A CT that names no known rescale type may be in HU all the same: the user can say so."""
        if self.scanner.get("modality") != "CT" or self.scanner.get("spectral") == "material":
            return Units.ARBITRARY
        return _UNITS.get(self.rescale_type.upper())

    @property
    def normal(self) -> Any:
        return np.cross(self.orientation[:3], self.orientation[3:])

    @property
    def slice_mm(self) -> float:
        heights = np.unique([frame.position for frame in self.frames] @ self.normal)
        return float(np.median(np.diff(heights))) if len(heights) > 1 else np.inf

    @property
    def axial(self) -> bool:
        return bool(abs(self.normal[2]) > 0.8)  # gantries tilt by up to 30°

    @property
    def summary(self) -> str:
        """For choosing a series. Anything may have been typed into its description."""
        words = re.findall(r"[^\W_]{3,}", " ".join(self.patient.values()).casefold())
        ends = {part for word in words for part in (word[:4], word[-4:])}  # Müller, Mueller
        personal = any(part in self.description.casefold() for part in ends)
        return self._summary("" if personal else self.description)

    @property
    def facts(self) -> str:
        """The summary for files that may be shared."""
        return self._summary("")

    def _summary(self, description: str) -> str:
        facts = [
            self.scanner.get("modality", ""),
            description,
            self.scanner.get("kernel", ""),
            self.scanner.get("spectral", ""),
            "with contrast" if "contrast" in self.scanner else "",
            f"{len(self.frames)} {'axial ' if self.axial else ''}slices",
            f"{self.slice_mm:.3g} mm apart",
        ]
        return f"{self.number}: {', '.join(filter(None, facts))}"


def find_series(files: Iterable[Path]) -> list[Series]:
    """Every volume among `files`. Scouts, reports, screenshots and other files are passed over."""
    found = _Found()
    faults: dict[Path, list[str]] = defaultdict(list)
    for path in files:
        try:
            with reading(path), warnings.catch_warnings(action="ignore"):
                _add_file(path, found)
        except InputError as error:
            faults[path.parent].append(str(error))
    volumes = [
        part for series in found.whole_series() for part in _split(series) if len(part.frames) > 1
    ]
    if found.unplaced > 1 and not volumes:
        raise InputError(
            "Its DICOM images do not state their position, direction or pixel size, so they "
            "cannot be stacked. Export the original series from the scanner or the archive."
        )
    if faults and not volumes:
        raise InputError("Its DICOM files are damaged or unreadable. Copy or export them again.")
    # A file too damaged to tell its series may be the end of any series in its folder.
    for series in volumes:
        folders = dict.fromkeys(frame.path.parent for frame in series.frames)
        series.faults = [fault for folder in folders for fault in faults.get(folder, ())]
    return _numbered(volumes)


def series_of_file(path: Path) -> Series | None:
    """What one file says of its series, or None if it is no slice of a volume."""
    found = _Found()
    with reading(path), warnings.catch_warnings(action="ignore"):
        _add_file(path, found)
    return next(iter(found.whole_series()), None)


def read_dataset(path: Path, *, pixels: bool) -> Any:
    return pydicom.dcmread(path, stop_before_pixels=not pixels, force=True)


def _add_file(path: Path, found: "_Found") -> None:
    with path.open("rb") as file:
        start = file.read(132)
    # Old scanners write no preamble, and start at once with a tag of group 2 or 8.
    if start[128:] != b"DICM" and start[:2] not in (b"\x02\x00", b"\x08\x00"):
        barely_copied = not any(start) and len(start) < 132 and re.search(r"\d", path.name)
        if barely_copied or path.suffix.lower() in (".dcm", ".ima"):
            raise damaged(path, "it has no DICOM header")
        return
    data = read_dataset(path, pixels=False)
    kind = data.file_meta.get("MediaStorageSOPClassUID") or data.get("SOPClassUID")
    if "PixelRepresentation" not in data:
        if start[128:] == b"DICM" and (not (kind and data) or "Image Storage" in kind.name):
            raise damaged(path, "its header ends early")
        return
    is_picture = _PICTURES.intersection(data.get("ImageType") or ())
    if is_picture or data.get("Modality") in _NOT_SCANS or data.get("SamplesPerPixel", 1) != 1:
        return
    for index in range(int(data.get("NumberOfFrames") or 1)):
        tag = frame_tags(data, index)
        placing = ("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing")
        if not all(map(tag, placing)):
            found.unplaced += 1
            return
        frame = Frame(
            path,
            index,
            _position(data, tag, index, path),
            float(tag("RescaleSlope") or 1),
            float(tag("RescaleIntercept") or 0),
            str(data.get("SOPInstanceUID") or path),
            str([data.get("AcquisitionNumber"), *map(tag, _PASSES)]),
        )
        found.series_of(data, tag).frames.append(frame)


def _position(data: Any, tag: Callable[[str], Any], index: int, path: Path) -> tuple[float, ...]:
    """Dental scanners put every slice in one file, with only the first one's position."""
    position = np.array(tag("ImagePositionPatient"), float)
    if index and "PerFrameFunctionalGroupsSequence" not in data:
        if not (spacing := tag("SpacingBetweenSlices") or tag("SliceThickness")):
            raise InputError(f"{path.name} does not say how far apart its slices are.")
        axes = np.array(tag("ImageOrientationPatient"), float)
        position += index * float(spacing) * np.cross(axes[:3], axes[3:])
    return tuple(position.tolist())


class _Found:
    """The series so far, by all that really tells two apart."""

    def __init__(self) -> None:
        self.series: dict[Hashable, list[Series]] = defaultdict(list)
        self.unplaced = 0  # files of images that have no position

    def series_of(self, data: Any, tag: Callable[[str], Any]) -> Series:
        alike = self.series[(data.Rows, data.Columns, *(str(tag(name)) for name in _TELLING))]
        layout = [float(x) for x in (*tag("ImageOrientationPatient"), *tag("PixelSpacing"))]
        for series in alike:
            if _same_layout(series, layout):
                return series
        alike.append(_new_series(data, tag))
        return alike[-1]

    def whole_series(self) -> list[Series]:
        """Some anonymisers give each slice a series of its own. Those are put together again."""
        whole: list[Series] = []
        rejoined: dict[Hashable, list[Series]] = defaultdict(list)
        for series in (series for alike in self.series.values() for series in alike):
            layout = [*series.orientation, *series.pixel_mm]
            key = (
                series.study,
                series.number,
                series.echo,
                series.shape,
                series.frames[0].path.parent,
            )
            first = next((at for at in rejoined[key] if _same_layout(at, layout)), None)
            if len(series.frames) == 1 and first:
                first.frames += series.frames
                continue
            whole.append(series)
            rejoined[key] += [series] if len(series.frames) == 1 else []
        return whole


def _same_layout(series: Series, layout: list[float]) -> bool:
    own = (*series.orientation, *series.pixel_mm)
    return all(abs(a - b) < _ROUNDING for a, b in zip(own, layout, strict=True))


def frame_tags(data: Any, index: int) -> Callable[[str], Any]:
    """Look a tag up in a frame's functional groups, then in the shared ones, then in the file."""
    own = data.get("PerFrameFunctionalGroupsSequence") or []
    groups = [*own[index : index + 1], *(data.get("SharedFunctionalGroupsSequence") or [])]
    places = [item[0] for group in groups for item in group if item.VR == "SQ" and item.value]
    places += [*data.get("MultienergyCTCharacteristicsSequence", ()), data]
    return lambda name: next((at.get(name) for at in places if name in at), None)


def _new_series(data: Any, tag: Callable[[str], Any]) -> Series:
    def text(name: str) -> str:
        value = tag(name)
        several = isinstance(value, pydicom.multival.MultiValue)
        return " ".join(map(str, value)) if several else str(value or "").strip()

    return Series(
        number=text("SeriesNumber") or "0",
        echo=float(
            tag("EchoTime")
            or tag("EffectiveEchoTime")
            or text("EchoNumbers").partition(" ")[0]
            or 0
        ),
        derived="DERIVED" in text("ImageType"),
        shape=(data.Rows, data.Columns),
        orientation=tuple(map(float, tag("ImageOrientationPatient"))),
        pixel_mm=tuple(map(float, tag("PixelSpacing"))),
        kvp=float(tag("KVP") or 0) or None,
        rescale_type=_rescale_type(data, tag),
        scanner=FROM_SCANNER
        | describe_values(text)
        | {key: text(name) for key, name in _SCANNER.items() if text(name)},
        uid=text("SeriesInstanceUID"),
        study=text("StudyInstanceUID"),
        date=text("StudyDate"),
        description=text("SeriesDescription"),
        patient={name: text(name) for name in _IDENTIFIERS},
    )


def _rescale_type(data: Any, tag: Callable[[str], Any]) -> str:
    """A CT that has lost its rescale line holds numbers of unknown meaning, "US" in DICOM."""
    if tables := data.get("ModalityLUTSequence"):
        return str(tables[0].get("ModalityLUTType") or "US")
    return "US" if tag("RescaleIntercept") is None else str(tag("RescaleType") or "").strip()


def _split(series: Series) -> list[Series]:
    """Drop copies of a file, and part the acquisitions of a series that passes a place twice."""
    frames = list({(f.instance, f.index, f.position): f for f in series.frames}.values())
    repeats = len({frame.position for frame in frames}) < len(frames)
    passes = defaultdict(list)
    for frame in frames:
        passes[frame.acquisition if repeats else ""].append(frame)
    # Acquisitions that share only their end slices are pieces of one volume, not repeats of it.
    if len({frame.position for frame in frames}) > 1.5 * max(map(len, passes.values())):
        passes = defaultdict(list, {"": frames})
    return [replace(series, frames=passes[key]) for key in sorted(passes)]


def _numbered(volumes: list[Series]) -> list[Series]:
    """Tell apart a study's volumes that share a series number, as 3a and 3b."""
    volumes.sort(key=lambda at: (at.study, len(at.number), at.number, at.echo))
    namesakes = defaultdict(list)
    for series in volumes:
        namesakes[series.study, series.number].append(series)
    for group in namesakes.values():
        for index, series in enumerate(group if len(group) > 1 else ()):
            series.number += chr(ord("a") + index) if index < 26 else f"-{index + 1}"
    return volumes


def choose_series(volumes: Sequence[Series], rule: str | None) -> Series:
    """Apply a rule: a series number, "thinnest", or words of the kernel or the description.

    "kernel:" or "description:" in front of the words narrows the search. Of several matches the
    thinnest axial CT is taken, then the longest. With no rule there must be only one original,
    conventional volume.
    """
    if not volumes:
        raise InputError(
            "The folder holds no DICOM series of two or more slices. "
            "Give a scan's file or its DICOM folder."
        )
    if (studies := len({series.study for series in volumes})) > 1:
        raise InputError(f"This folder holds {studies} studies. Give one study's, or run a batch.")
    wanted = (rule or "").strip().casefold()
    matches = [series for series in volumes if series.number == wanted]
    if not matches and not wanted.isdigit():
        matches = [series for series in volumes if wanted == THINNEST or _fits(series, wanted)]
    if not wanted:
        matches = [series for series in matches if not _is_second_choice(series)] or matches
    if not matches or (len(matches) > 1 and not wanted):
        cause = f"No series fits '{rule}'" if wanted else "There are several series"
        choices = "".join(f"\n  {series.summary}" for series in volumes)
        raise InputError(f"{cause}. Choose one by its number or its own folder:{choices}")
    return min(matches, key=_rank)


def _fits(series: Series, rule: str) -> bool:
    texts = {"kernel": series.scanner.get("kernel", ""), "description": series.description}
    where, _, words = rule.partition(":")
    if where in texts:
        return words.strip() in texts[where].casefold()
    return any(rule in text.casefold() for text in texts.values())


def _is_second_choice(series: Series) -> bool:
    return series.derived or "spectral" in series.scanner


def _rank(series: Series) -> tuple[Any, ...]:
    """CT's cut-offs hold for conventional images without contrast, so those come first."""
    facts = series.scanner
    meaning = facts.get("modality") != "CT", "spectral" in facts, "contrast" in facts
    return (
        *meaning,
        not series.axial,
        series.derived,
        round(series.slice_mm, 2),
        -len(series.frames),
    )
