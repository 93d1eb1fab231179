"""Regions to and from Slicer's .seg.nrrd, label maps and folders of masks."""

import colorsys
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from bonequant.image import Array, Grid
from bonequant.io.atomic import replacing
from bonequant.io.formats import damaged, ending, file_names, stem, volume_files
from bonequant.io.layers import as_labels, masks_on_one_grid, pack
from bonequant.io.volume import (
    FACTS_KEY,
    LABEL_TABLE_KEY,
    RegionFacts,
    Volume,
    as_grey,
    load_facts,
    store_facts,
)
from bonequant.io.volume_files import read_volume, write_volume
from bonequant.regions import Layer, Regions, Segment
from bonequant.settings.errors import InputError
from bonequant.settings.progress import Progress

# Slicer keeps a segment's tags when it saves a file again, and drops any other key of ours.
SEGMENTER_TAG = "BoneQuant.Segmenter"
AS_MADE_TAG = "BoneQuant.AsMade"
_EMBEDDED_NAME = re.compile(r'<Label Key="(\d+)"[^>]*>(?:<!\[CDATA\[)?([^<\]]+)')
_IPL_MASKS = {"CORT": "bone_1_cortical", "TRAB": "bone_1_trabecular"}  # of Scanco's evaluation


def as_regions(volume: Volume, name: str) -> Regions:
    volume = volume if "Segment0_ID" in volume.keys else as_grey(volume)
    stack = volume.array if volume.array.ndim == 4 else volume.array[..., None]
    found = [as_labels(layer, name) for layer in np.moveaxis(stack, 3, 0)]
    layers = tuple(Layer(labels, volume.grid) for labels, _ in found)
    facts = load_facts(RegionFacts, volume.keys)
    if "Segment0_ID" in volume.keys:
        segments = _slicer_segments(volume.keys, len(layers), name)
        tags = dict(re.findall(r"([^|:]+):([^|]*)", volume.keys.get("Segment0_Tags", "")))
        segmenter = facts.segmenter or tags.get(SEGMENTER_TAG, "")
        return Regions(layers, segments, segmenter, facts.notes, tags.get(AS_MADE_TAG, ""))
    if len(layers) > 1:
        return _channels(found, volume.grid, name)
    if any(segment.layer for segment in facts.segments):
        raise damaged(Path(name), "its header names a layer that it lacks")
    named = {segment.label for segment in facts.segments}
    table = dict(_EMBEDDED_NAME.findall(volume.keys.get(LABEL_TABLE_KEY, "")))
    others = [Segment(table.get(str(n), f"label_{n}"), 0, n) for n in found[0][1] if n not in named]
    return Regions(layers, (*facts.segments, *others), facts.segmenter, facts.notes, facts.as_made)


def _channels(found: list[tuple[Array, list[int]]], grid: Grid, name: str) -> Regions:
    """A network's one-hot output. Its first channel is the background if it holds all the rest."""
    if any(len(values) > 1 for _, values in found):
        raise InputError(f"{name} has several values in each voxel, so it is not a label map.")
    masks = [labels > 0 for labels, _ in found]
    has_background = np.array_equal(masks[0], ~np.any(masks[1:], axis=0))
    numbered = enumerate(masks[has_background:], 1)
    return pack(((f"label_{number}", mask, grid) for number, mask in numbered), crop_overlaps=True)


def _slicer_segments(keys: dict[str, str], layers: int, name: str) -> tuple[Segment, ...]:
    segments: list[Segment] = []
    while f"{(key := f'Segment{len(segments)}')}_ID" in keys:
        # Before Slicer 4.11 each segment had a layer of its own, with the value 1.
        layer = keys.get(f"{key}_Layer", str(len(segments)))
        label = keys.get(f"{key}_LabelValue", "1")
        if not (layer.isdigit() and label.isdigit() and int(layer) < layers and int(label) > 0):
            raise damaged(Path(name), f"segment {len(segments) + 1} has no layer or label")
        title = keys.get(f"{key}_Name", keys[f"{key}_ID"])
        segments.append(Segment(title, int(layer), int(label)))
    return tuple(segments)


def read_mask_folder(folder: Path, progress: Progress) -> Regions:
    """One segment for each file, named after it. Only one file is in memory at a time."""
    files = volume_files(folder)
    if not files:
        raise InputError(f"{folder} holds no masks. Give NIfTI, NRRD, MetaImage or AIM files.")

    def masks() -> Iterator[tuple[str, Array, Grid]]:
        for done, path in enumerate(files):
            progress(done / len(files), f"Reading {path.name}")
            own = as_regions(read_volume(path), path.name)
            title = _mask_name(path)
            if not own.segments:
                yield title, own.layers[0].labels.view(bool), own.layers[0].grid
            for segment in own.segments:
                layer = own.layers[segment.layer]
                name = title if len(own.segments) == 1 else f"{title}_{segment.name}"
                yield name, layer.labels == segment.label, layer.grid

    return pack(masks(), crop_overlaps=True)


def _mask_name(path: Path) -> str:
    ipl = re.search(r"_(CORT|TRAB)_MASK$", stem(path))
    return _IPL_MASKS[ipl[1]] if ipl else stem(path)


def saved_by_another_program(path: Path) -> bool:
    """Whether a file holds regions that someone may have drawn or corrected."""
    try:
        return bool(ending(path)) and path.is_file() and FACTS_KEY not in read_volume(path).keys
    except InputError:
        return False


def write_segmentation(regions: Regions, path: Path) -> None:
    first = regions.layers[0].grid
    if not all(first.matches(layer.grid) for layer in regions.layers):
        regions = _packed(regions)
    grid = regions.layers[0].grid
    labels = [_stored(regions, layer) for layer in range(len(regions.layers))]
    keys = store_facts(RegionFacts(segmenter=regions.segmenter, notes=regions.notes)) | {
        "Segmentation_MasterRepresentation": "Binary labelmap",
        "Segmentation_ContainedRepresentationNames": "Binary labelmap|",
        "Segmentation_ReferenceImageExtentOffset": "0 0 0",
    }
    tags = f"{SEGMENTER_TAG}:{regions.segmenter.replace('|', ' ')}|" if regions.segmenter else "|"
    tags += f"{AS_MADE_TAG}:{regions.as_made}|" if regions.as_made else ""
    for index, segment in enumerate(regions.segments):
        colour = colorsys.hsv_to_rgb(index * 0.381966 % 1, 0.6, 0.9)  # golden-angle steps
        fields = {
            "ID": f"Segment_{index + 1}",
            "Name": segment.name,
            "NameAutoGenerated": "0",
            "Color": " ".join(f"{part:.3f}" for part in colour),
            "Layer": str(segment.layer),
            "LabelValue": str(segment.label),
            "Extent": " ".join(f"0 {size - 1}" for size in grid.shape[::-1]),
            "Tags": tags,
        }
        keys |= {f"Segment{index}_{field}": text for field, text in fields.items()}
    stack = labels[0] if len(labels) == 1 else np.stack(labels, axis=-1)
    write_volume(Volume(stack, grid, keys), path, compress=True)


def write_label_map(regions: Regions, path: Path) -> None:
    if len(regions.layers) > 1:
        regions = _packed(regions)
    if len(regions.layers) > 1:
        raise InputError("These regions overlap, which a label map cannot hold. Use .seg.nrrd.")
    facts = RegionFacts(segments=regions.segments, segmenter=regions.segmenter, notes=regions.notes)
    volume = Volume(_stored(regions, 0), regions.layers[0].grid, store_facts(facts))
    write_volume(volume, path, compress=True)


def write_mask_folder(regions: Regions, folder: Path) -> list[Path]:
    paths = [folder / f"{name}.nii.gz" for name in file_names(regions.names)]
    for path, (name, mask, grid) in zip(paths, masks_on_one_grid(regions), strict=True):
        write_label_map(Regions.from_labels(mask, grid, {1: name}, regions.segmenter), path)
    return paths


def write_aim_masks(regions: Regions, path: Path) -> list[Path]:
    """One mask for each segment, as Scanco's software wants. Several get their names appended."""
    from bonequant.io.scanco import write_aim_mask

    suffix = path.name.removeprefix(stem(path))
    paths = [path.with_name(f"{stem(path)}_{name}{suffix}") for name in file_names(regions.names)]
    paths = [path] if len(paths) == 1 else paths
    for target, (_, mask, grid) in zip(paths, masks_on_one_grid(regions), strict=True):
        with replacing(target) as draft:
            write_aim_mask(mask, grid, draft)
    return paths


def _packed(regions: Regions) -> Regions:
    packed = pack(masks_on_one_grid(regions), crop_overlaps=False)
    return replace(
        packed, segmenter=regions.segmenter, notes=regions.notes, as_made=regions.as_made
    )


def _stored(regions: Regions, layer: int) -> Array:
    """A layer's labels, without the values that are no segment's."""
    labels, values = as_labels(regions.layers[layer].labels, "A layer")
    strays = set(values) - {segment.label for segment in regions.segments if segment.layer == layer}
    return labels * ~np.isin(labels, list(strays)) if strays else labels
