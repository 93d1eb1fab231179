"""Regions from DICOM: segmentation objects, structure sets, and masks exported as a series."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bonequant.image import Array, Grid
from bonequant.io.dicom import read_dicom
from bonequant.io.dicom_pixels import stored_frames
from bonequant.io.dicom_series import frame_tags, read_dataset
from bonequant.io.formats import reading
from bonequant.io.layers import pack
from bonequant.io.segmentations import as_regions
from bonequant.io.volume import Volume
from bonequant.regions import Regions
from bonequant.settings.errors import InputError
from bonequant.settings.limits import check_voxels

Mask = tuple[str, Array, Grid]

_OFF_SLICE = 0.25  # of the spacing; farther from any slice, a frame or contour is of another scan


def read_dicom_regions(path: Path, like: Grid | None) -> Regions:
    """`like` is the scan's grid, which contours need."""
    if path.is_dir():
        return _exported_mask(path)
    with reading(path):
        data = read_dataset(path, pixels=True)
        if data.get("Modality") == "SEG":
            return pack(_segments(data, path, like), crop_overlaps=True)
        if data.get("Modality") == "RTSTRUCT":
            if like is None:
                raise InputError(
                    f"{path.name} holds contours, which need their scan. Measure with it."
                )
            return pack(_structures(data, path, like), crop_overlaps=True)
    raise InputError(
        f"{path.name} does not hold regions that can be read. Give a .seg.nrrd, a label map, "
        "a folder of masks, or a DICOM SEG or RTSTRUCT."
    )


def _exported_mask(folder: Path) -> Regions:
    """Mimics keeps the grey values inside a mask, and writes one value everywhere else."""
    image = read_dicom(folder, None)
    inside = image.array != image.array[0, 0, 0]
    if inside.mean() > 0.5:
        raise InputError(
            f"{folder.name} holds a scan and no mask. Check that the two are not swapped."
        )
    kinds = np.unique(image.array[inside])
    is_labels = image.array[0, 0, 0] == 0 and len(kinds) <= 20 and kinds.min(initial=1) > 0
    return as_regions(
        Volume(image.array if is_labels else inside.view(np.uint8), image.grid), folder.name
    )


def _segments(data: Any, path: Path, like: Grid | None) -> Iterator[Mask]:
    frames = stored_frames(data, path)
    tags = [frame_tags(data, index) for index in range(len(frames))]
    grid, slices = _frames_grid(tags, frames.shape[1:], like, path)
    kind = data.get("SegmentationType")
    half = data.MaximumFractionalValue / 2 if kind == "FRACTIONAL" else 1
    for segment in data.SegmentSequence:
        number, mask = segment.SegmentNumber, np.zeros(grid.shape, bool)
        for frame, tag, place in zip(frames, tags, slices, strict=True):
            if kind == "LABELMAP":
                mask[place] |= frame == number
            elif tag("ReferencedSegmentNumber") == number:
                mask[place] |= frame >= half
        if number:  # a label map lists its background too
            yield _segment_name(segment), mask, grid


def _segment_name(segment: Any) -> str:
    """The label, with the side if only the codes give it."""
    coded: Any = next(iter(segment.get("SegmentedPropertyTypeCodeSequence", ())), {})
    name = str(
        segment.get("SegmentLabel") or coded.get("CodeMeaning") or f"label_{segment.SegmentNumber}"
    )
    modifiers = coded.get("SegmentedPropertyTypeModifierCodeSequence", ())
    sides = [word for item in modifiers if (word := item.CodeMeaning.lower()) in ("left", "right")]
    return f"{name}_{sides[0]}" if sides and sides[0] not in name.lower() else name


def _frames_grid(
    tags: list[Any], shape: tuple[int, ...], like: Grid | None, path: Path
) -> tuple[Grid, Array]:
    """A grid around the frames, and each frame's slice. Empty frames are often left out."""
    axes, pixel_mm = (
        np.array(tags[0](n), float) for n in ("ImageOrientationPatient", "PixelSpacing")
    )
    positions = np.array([tag("ImagePositionPatient") for tag in tags], float)
    normal = np.cross(axes[:3], axes[3:])
    heights = positions @ normal
    gaps = np.diff(np.unique(heights.round(3)))
    stated = tags[0]("SpacingBetweenSlices") or (like and abs(like.affine[:3, 0] @ normal))
    candidates: list[Any] = [stated, gaps.min() if gaps.size else tags[0]("SliceThickness")]
    for spacing in map(float, filter(None, candidates)):
        places = (heights - heights.min()) / abs(spacing)
        if np.abs(places - np.rint(places)).max() < _OFF_SLICE:
            break
    else:
        raise InputError(f"The frames of {path.name} are unevenly spaced. Save it as .seg.nrrd.")
    slices, span = (
        np.rint(places).astype(int),
        positions[heights.argmax()] - positions[heights.argmin()],
    )
    affine = np.eye(4)
    affine[:3, 0] = span / slices.max() if slices.max() else normal * abs(spacing)
    affine[:3, 1], affine[:3, 2] = axes[3:] * pixel_mm[0], axes[:3] * pixel_mm[1]
    affine[:3, 3] = positions[heights.argmin()]
    check_voxels((slices.max() + 1, *shape), path.name)
    return Grid((slices.max() + 1, *shape), affine), slices


def _structures(data: Any, path: Path, grid: Grid) -> Iterator[Mask]:
    """A voxel belongs if its centre lies in an odd number of contours, so holes stay open."""
    from matplotlib.path import Path as Polygon

    names = {roi.ROINumber: str(roi.ROIName) for roi in data.StructureSetROISequence}
    for roi in data.ROIContourSequence:
        every = roi.get("ContourSequence", ())
        closed = [one for one in every if one.ContourGeometricType.startswith("CLOSED")]
        mask = np.zeros(grid.shape, bool)
        for contour in closed:
            index = grid.to_index(np.array(contour.ContourData, float).reshape(-1, 3))
            axis = int(np.ptp(index, axis=0).argmin())
            number = round(index[0, axis])
            if not 0 <= number < grid.shape[axis]:
                continue
            if np.abs(index[:, axis] - number).max() > _OFF_SLICE:
                raise InputError(
                    f"The contours of {path.name} do not lie in this scan's slices. Choose the "
                    "series that they were drawn on."
                )
            plane, corners = np.moveaxis(mask, axis, 0)[number], np.delete(index, axis, axis=1)
            low = np.clip(np.floor(corners.min(axis=0)).astype(int), 0, plane.shape)
            high = np.clip(np.ceil(corners.max(axis=0)).astype(int) + 1, 0, plane.shape)
            centres = np.indices(high - low).reshape(2, -1).T + low
            plane[tuple(centres[Polygon(corners).contains_points(centres)].T)] ^= True
        if closed:
            yield names[roi.ReferencedROINumber], mask, grid
