"""A hip box windowed to 8 bits and resampled, with its histogram and its BV/TV."""

import numpy as np
from scipy import ndimage

from bonequant.anatomy.boxes import bounding_box, box_grid
from bonequant.anatomy.solid import Solid
from bonequant.features.describe import describe_array
from bonequant.features.samples import Distribution
from bonequant.image import Array, Image
from bonequant.parts import Part
from bonequant.settings.hip import HipBoxSettings
from bonequant.settings.markups import OrientedBox
from bonequant.settings.texture import TextureSettings

WHITE = 255
STATISTICS = ("mean", "std", "variance", "skewness", "kurtosis")
COLUMNS = (*(f"gv_{name}" for name in STATISTICS), "bvtv_apparent", "bvtv_fixed")
_SPLINE_REACH = 6  # voxels, beyond which a cubic spline no longer feels the crop's edge


def add_box_values(
    image: Image, part: Part, box: OrientedBox, settings: HipBoxSettings, core: Solid | None = None
) -> None:
    """With `core`, only what lies in that bone counts."""
    grey, seen = sample_box(image, box, settings)
    if core is not None:
        grid = box_grid(box, np.roll(grey.shape, 1).tolist())
        centres = grid.to_world(np.moveaxis(np.indices(grid.shape), 0, -1))
        seen &= (core.fill(centres) > 0.5).transpose(1, 2, 0)
    if not seen.any():
        return
    low, high = settings.window
    hounsfield = low + grey * ((high - low) / WHITE)
    part.texture_sample = hounsfield, seen
    found, _ = describe_array(grey, seen, TextureSettings(families=("intensity",)))
    part.values |= {f"gv_{name}": found[name] for name in STATISTICS}
    part.values["bvtv_fixed"] = float(np.mean(hounsfield[seen] >= settings.bone_threshold))
    if found["max"] > found["min"]:
        values = grey[seen]
        part.values["bvtv_apparent"] = float(np.mean(values >= Distribution.of(values).otsu()))
    else:
        part.notes.append("The windowed box holds one grey value, so it has no apparent BV/TV")


def sample_box(image: Image, box: OrientedBox, settings: HipBoxSettings) -> tuple[Array, Array]:
    """The box's grey values, front to back along the first axis, and which lie in the scan.

    A long voxel is the mean of several cubic samples. Otherwise thin slices would be skipped
    through, and would give a rougher texture than thick ones.
    """
    shape = np.maximum(np.rint(np.divide(box.size, settings.voxel_mm)), 1).astype(int)
    samples = np.rint(np.divide(settings.voxel_mm, min(settings.voxel_mm))).astype(int)
    fine = box_grid(box, shape * samples)
    index = image.grid.to_index(fine.to_world(np.moveaxis(np.indices(fine.shape), 0, -1)))
    seen = ((index > -0.5) & (index < np.array(image.grid.shape) - 0.5)).all(axis=-1)
    crop = bounding_box(index.reshape(-1, 3), image.grid.shape, _SPLINE_REACH)
    index = np.moveaxis(index - [span.start for span in crop], -1, 0)
    values = image.array[crop].astype(float)
    seen &= ndimage.map_coordinates(np.isfinite(values), index, order=0, mode="nearest")
    windowed = np.rint(np.interp(np.nan_to_num(values), settings.window, (0, WHITE)))
    grey = ndimage.map_coordinates(windowed, index, order=3, mode="nearest")
    blocks = np.column_stack([shape, samples]).ravel()
    grey = np.rint(grey.reshape(blocks).mean(axis=(1, 3, 5))).clip(0, WHITE).astype(np.int16)
    seen = seen.reshape(blocks).all(axis=(1, 3, 5))
    return grey.transpose(1, 2, 0).copy(), seen.transpose(1, 2, 0).copy()
