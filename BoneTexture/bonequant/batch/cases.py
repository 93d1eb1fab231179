"""A case as a batch plans it."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bonequant.io.contents import Contents, digest, files_of, stamp_of_format_1
from bonequant.settings.case import Case

if TYPE_CHECKING:
    from bonequant.io.dicom_series import Series

NO_REGIONS = "It has no segmentation. Add one, or choose a segmenter."


@dataclass(kw_only=True, slots=True)
class PlannedCase:
    name: str
    scan: Path | None
    regions: Path | None = None
    pairing: str = ""  # how the regions were found
    problem: str = ""  # why it cannot be measured
    about: Case = field(default_factory=Case)
    columns: dict[str, Any] = field(default_factory=dict)  # carried into the feature table
    directions: dict[str, str] = field(default_factory=dict)  # `about`, as a manifest spelled it
    rivals: list[Path] = field(default_factory=list)  # segmentations that all fit its name
    private: bool = False  # whether its paths and segments may be named after the patient
    stamp: str = ""  # of the scan's content

    series: str = ""  # the chosen DICOM series: its number,
    series_summary: str = ""
    series_facts: str = ""  # the summary without its free text
    files: tuple[str, ...] = ()  # its files
    voxels: int = 0  # and its size
    # From the scanner's header. These go to the key file, and nowhere else.
    patient: dict[str, str] = field(default_factory=dict, repr=False)
    study: str = field(default="", repr=False)
    date: str = field(default="", repr=False)

    def take_series(self, series: Series) -> None:
        self.series, self.series_summary = series.number, series.summary
        self.series_facts = series.facts
        self.files = tuple(dict.fromkeys(str(frame.path) for frame in series.frames))
        self.voxels = len(series.frames) * prod(series.shape)
        self.problem = self.problem or next(iter(series.faults), "")
        self.take_patient(series)

    def take_patient(self, series: Series) -> None:
        self.private = True
        self.patient, self.study, self.date = (
            series.patient,
            series.study or series.uid,
            series.date,
        )

    def concealed(self, message: str) -> str:
        """A message without the name of any file or folder of a private case."""
        if not self.private:
            return message
        message = message.partition("\n")[
            0
        ]  # a list of series, with their descriptions, may follow
        own = [path for path in (self.scan, self.regions, *self.rivals) if path]
        inside = [path for folder in own if folder.is_dir() for path in folder.rglob("*")]
        texts = {text for path in (*own, *inside) for text in (str(path), path.name)}
        # A file called 1 names nobody, and a message may hold that number.
        for text in sorted((text for text in texts if len(text) > 3), key=len, reverse=True):
            message = message.replace(text, "[a file]")
        return message

    def take_stamp(self, contents: Contents) -> None:
        content = contents.of_files(self._scan_files()) if self.scan else ""
        # One file of Enhanced DICOM may hold several series.
        self.stamp = digest(content, self.series) if content and len(self.files) == 1 else content

    def stamp_of_format_1(self) -> str:
        return stamp_of_format_1(self._scan_files(), *([self.series] if self.files else []))

    def _scan_files(self) -> list[Path]:
        return list(map(Path, self.files)) or (files_of(self.scan) if self.scan else [])
