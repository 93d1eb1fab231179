"""Reading and writing scans, regions and tables."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bonequant.image import Array, Grid, Image
from bonequant.io import segmentations
from bonequant.io.contents import Contents, files_of
from bonequant.io.formats import SCANCO, ending, existing, stem, visible_files, volume_files
from bonequant.io.label_names import name_labels, names_beside, read_label_names
from bonequant.io.layers import corners_of
from bonequant.io.privacy import FROM_SCANNER, lies_beside_dicom, pseudonym
from bonequant.io.stacks import is_stack, read_stack
from bonequant.io.table_writing import plain_rows, write_rows
from bonequant.io.values import in_units, with_calibration
from bonequant.io.volume import LABEL_TABLE_KEY, ScanFacts, Volume, as_image, store_facts
from bonequant.io.volume_files import read_volume, write_volume
from bonequant.regions import Regions
from bonequant.settings.errors import InputError
from bonequant.settings.progress import Progress, silent
from bonequant.settings.scanco import ScancoCalibration
from bonequant.settings.units import Calibration, Units

if TYPE_CHECKING:
    import pandas as pd
    import SimpleITK as sitk


def read_image(
    source: str | Path | sitk.Image | Image,
    *,
    units: Units | str | None = None,
    calibration: Calibration | ScancoCalibration | None = None,
    series: str | int | None = None,
    voxel_mm: float | None = None,
    around: Any = None,
    progress: Progress = silent,
) -> Image:
    """Read a DICOM folder, a volume file such as NIfTI, NRRD or AIM, or a stack of pictures.

    `units` names those of a scan that does not state its own. A scan that does is converted
    by its calibration, or refused. `calibration` replaces the scan's own. `series` picks one of
    a folder's DICOM series: by number, as "thinnest", or by words of its kernel or description.
    `voxel_mm` is a stack's voxel size. `around` are regions: if a series is unevenly spaced, the
    even run of slices that holds them is read.
    """
    if isinstance(source, Image):
        image = source
    elif not isinstance(source, str | Path):
        image = as_image(_sitk_volume(source), "scan")
    elif is_stack(path := existing(source)):
        image = as_image(read_stack(path, voxel_mm), path.stem)
    elif path.is_dir() or not ending(path):
        from bonequant.io.dicom import read_dicom

        image = read_dicom(
            path, None if series is None else str(series), progress, region_corners(around)
        )
    elif ending(path) in SCANCO:
        from bonequant.io.scanco import read_scanco

        if isinstance(calibration, ScancoCalibration):
            image, calibration = read_scanco(path, calibration), None
        else:
            image = read_scanco(path)
    else:
        image = as_image(read_volume(path), stem(path))
        if lies_beside_dicom(path):
            name = pseudonym("case", Contents().of_files(files_of(path)))
            image = replace(image, name=name, header={**image.header, **FROM_SCANNER})
    if calibration is not None:
        image = with_calibration(image, calibration)
        if image.units is None and units == Units.MGHA:
            raise InputError(
                f"{image.name} does not state its units. If it is in HU, give the units hu with "
                "the calibration. If it is already in mg HA/cm³, leave the calibration out."
            )
    return in_units(image, units) if units else image


def region_corners(regions: Any) -> Callable[[], Array] | None:
    """What DICOM's reader asks for if it meets uneven slices."""
    return None if regions is None else lambda: corners_of(read_regions(regions))


def read_regions(
    source: str | Path | sitk.Image | Regions,
    *,
    labels: str | Path | Mapping[int, str] | None = None,
    like: Grid | None = None,
    progress: Progress = silent,
) -> Regions:
    """Read a .seg.nrrd, a label map, a folder of masks, or a DICOM SEG or RTSTRUCT.

    `labels` names a label map's values, and merges those that it gives one name. It is a
    mapping, a table with the columns `label` and `name`, or another tool's label file.
    `like` is the scan's grid, which an RTSTRUCT needs.
    """
    if isinstance(source, Regions):
        regions = source
    elif not isinstance(source, str | Path):
        regions = segmentations.as_regions(_sitk_volume(source), "The image")
    elif is_stack(path := existing(source)):
        regions = segmentations.as_regions(read_stack(path, 1.0), path.name)
    elif path.is_dir() and (volume_files(path) or not visible_files(path)):
        regions = segmentations.read_mask_folder(path, progress)
    elif ending(path):
        volume = read_volume(path)
        if labels:  # the user's names come before those that TotalSegmentator has stored
            volume.keys.pop(LABEL_TABLE_KEY, None)
        regions = segmentations.as_regions(volume, path.name)
        labels = labels or names_beside(path)
    else:
        from bonequant.io.dicom_regions import read_dicom_regions

        regions = read_dicom_regions(path, like)
    if not labels:
        return regions
    return name_labels(regions, labels if isinstance(labels, Mapping) else read_label_names(labels))


def read_table(source: str | Path | pd.DataFrame) -> pd.DataFrame:
    """Read a CSV, TSV or .xlsx file as people save them. A data frame's text is read likewise."""
    from bonequant.io.tables import read_table_file, tidy_table

    if isinstance(source, str | Path):
        return read_table_file(existing(source))
    return tidy_table(source)


def write_image(image: Image, path: str | Path) -> None:
    """Write NIfTI, NRRD or MetaImage, with the units, kVp and calibration in the header."""
    volume = Volume(image.array, image.grid, store_facts(ScanFacts.of(image)))
    write_volume(volume, Path(path), compress=False)


def write_regions(regions: Regions, path: str | Path) -> list[Path]:
    """Write a .seg.nrrd, a label map, AIM masks, or (with no suffix) a folder of masks."""
    target = Path(path)
    if not regions.segments:
        raise InputError(f"There are no regions to write to {target.name}.")
    if ending(target) == "aim":
        return segmentations.write_aim_masks(regions, target)
    if not target.suffix or target.is_dir():
        return segmentations.write_mask_folder(regions, target)
    if ending(target) == "seg.nrrd":
        segmentations.write_segmentation(regions, target)
    else:
        segmentations.write_label_map(regions, target)
    return [target]


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write CSV (compressed if it ends in .gz, .xz or .bz2), TSV or .xlsx, without the index."""
    from bonequant.io.tables import names_with_units

    write_rows(Path(path), names_with_units(frame), plain_rows(frame))


def _sitk_volume(source: sitk.Image) -> Volume:
    import SimpleITK as sitk

    from bonequant.io.itk import from_sitk, header_keys

    if not isinstance(source, sitk.Image):
        raise InputError(
            f"A {type(source).__name__} has no voxel size or position. "
            "Give a path, a SimpleITK image, or an Image or Regions on a Grid."
        )
    return Volume(*from_sitk(source), header_keys(source))
