"""Texture over a grid of settings, counting once for all the level counts of a range."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from bonequant.features.describe import Row, Samples, finish_row, texture_scale
from bonequant.features.levels import Scale
from bonequant.features.matrices import (
    glcm_columns,
    measure_glrlm,
    pair_counts,
    pair_features,
    slice_groups,
)
from bonequant.features.samples import Sample
from bonequant.image import Array, Image
from bonequant.jit import map_threads
from bonequant.parts import Part
from bonequant.settings.sweep import SweepSettings
from bonequant.settings.texture import TextureSettings

# Level counts up to this share one count of pairs. Above it, the common matrix outgrows the cache.
SHARED_LEVELS = 64


def sweep_part(
    image: Image, part: Part, sweep: SweepSettings, texture: TextureSettings, scale: float = 1.0
) -> list[tuple[str, dict[str, float], list[str]]]:
    """For each setting of the sweep, its label and exactly what `describe_part` gives with it.

    `scale` multiplies the fixed ranges, which keep their labels.
    """
    samples = Samples.of(image, part, texture)
    found = samples.density.distribution
    basics = samples.basics(found, samples.density.region.voxels)
    grid = {
        label: replace(point, range=(point.range[0] * scale, point.range[1] * scale))
        if point.range
        else point
        for label, point in sweep.grid(texture).items()
    }
    textures: dict[TextureSettings, Row] = {}
    if found.total:
        batches = _batches(grid.values())
        for batch in map_threads(lambda points: dict(_of_range(samples.texture, points)), batches):
            textures |= batch
    rows = []
    for label, point in grid.items():
        values, notes = textures.get(point, ({}, []))
        rows.append((label, *finish_row(basics | values, found, samples.notes + notes, point)))
    return rows


def _batches(points: Iterable[TextureSettings]) -> list[list[TextureSettings]]:
    batches: dict[object, list[TextureSettings]] = {}
    for point in points:
        key = (point.range, point.margin_percent, max(point.levels, SHARED_LEVELS))
        batches.setdefault(key, []).append(point)
    return list(batches.values())


def _of_range(
    sample: Sample, points: list[TextureSettings]
) -> Iterator[tuple[TextureSettings, Row]]:
    """The texture of settings that differ only in levels and distance."""
    region, first = sample.region, points[0]
    by_levels = {point.levels: point for point in points}
    fits = {count: texture_scale(sample, point) for count, point in by_levels.items()}
    scales = [scale for scale, _ in fits.values() if scale]
    values: dict[tuple[int, int], dict[str, float]] = {(p.distance, p.levels): {} for p in points}
    groups = slice_groups(region, first)
    if scales and "glcm" in first.families:
        classes, levels_of = _common_classes(sample, scales)
        for distance, point in {point.distance: point for point in points}.items():
            features: dict[int, list[Array]] = {count: [] for count in by_levels}
            for group in groups:
                counts = pair_counts(region, classes, levels_of.shape[1] - 1, group, point)
                for count, level_of in zip(by_levels, levels_of, strict=True):
                    features[count].append(pair_features(counts, level_of, count, point))
            for count in by_levels:
                values[distance, count] |= glcm_columns(features[count])
    runs = {
        scale.levels: measure_glrlm(region, scale.levels_of(sample), scale.levels, groups, first)
        for scale in scales
        if "glrlm" in first.families
    }
    for point in points:
        measured = values[point.distance, point.levels] | runs.get(point.levels, {})
        yield point, (measured, fits[point.levels][1])


def _common_classes(sample: Sample, scales: list[Scale]) -> tuple[Array, Array]:
    """Split the values wherever any scale does: each voxel's class, and `level[scale, class]`.

    Levels never fall as the value rises, so their sum over the scales tells the classes apart.
    """
    ladders = np.array([scale.apply(sample.distribution.values) for scale in scales])
    sums = ladders.sum(axis=0, dtype=np.int32)
    firsts = np.flatnonzero(np.diff(sums, prepend=0))
    class_of = np.zeros(sums[-1] + 1, np.uint16)
    class_of[sums[firsts]] = np.arange(1, len(firsts) + 1)
    total = np.zeros(len(sample.values), np.int32)
    for scale in scales:
        total += scale.levels_of(sample)
    levels_of = np.zeros((len(scales), len(firsts) + 1), np.int64)
    levels_of[:, 1:] = ladders[:, firsts]
    return class_of.take(total), levels_of
