"""Naming and merging the values of a label map."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bonequant.io.formats import existing
from bonequant.io.table_rows import read_rows, read_text
from bonequant.names import parse_name, side_word
from bonequant.regions import Layer, Regions, Segment
from bonequant.settings.errors import InputError

_VALUE_COLUMNS = ("label", "labelvalue", "label_value", "label value", "value", "index", "id")
_NAME_COLUMNS = ("name", "bone", "region", "segment", "structure", "label")
_SNAP_ROW = re.compile(r'^\s*(\d+)(?:\s+[\d.]+){6}\s+"(.*)"\s*$', re.MULTILINE)
_COLOUR_ROW = re.compile(r"^\s*(\d+)\s+(\S+)(?:\s+[\d.]+){4}\s*$", re.MULTILINE)


def read_label_names(source: str | Path) -> dict[int, str]:
    """Read a table of values and names, or the label file of Slicer, ITK-SNAP, nnU-Net or MOOSE."""
    path = existing(source)
    text = read_text(path) if path.suffix in (".ctbl", ".txt", ".label", ".json") else ""
    colours = (
        _json_pairs(text, path)
        if path.suffix == ".json"
        else _SNAP_ROW.findall(text) or _COLOUR_ROW.findall(text)
    )
    names: dict[int, str] = {}
    for value, name in colours or _table_pairs(path):
        if not re.fullmatch(r"\d+([.,]0*)?", value):
            raise InputError(f"{path.name}: a label must be a whole number, not '{value}'.")
        label = int(re.split("[.,]", value)[0])
        if names.setdefault(label, name) != name:
            raise InputError(f"{path.name} calls label {label} both '{names[label]}' and '{name}'.")
    return names


def _table_pairs(path: Path) -> list[tuple[str, str]]:
    rows = [[cell.strip() for cell in row] for row in read_rows(path).rows]
    rows = [row for row in rows if sum(map(bool, row)) > 1]
    if rows and rows[0][0].isdigit():
        rows.insert(0, ["label", "name"])
    for start, row in enumerate(rows):
        header = [cell.casefold() for cell in row]
        name = next((column for column in _NAME_COLUMNS if column in header), None)
        value = next((c for c in _VALUE_COLUMNS if c in header and c != name), None)
        if name and value:
            records = [dict(zip(header, cells, strict=False)) for cells in rows[start + 1 :]]
            return [(at.get(value, ""), _sided(at.get(name, ""), at.get("side"))) for at in records]
    raise InputError(f"{path.name} needs the columns 'label' and 'name'.")


def _sided(name: str, side: str | None) -> str:
    if not name or (side or "").casefold() in ("", "-", "none", "na", "n/a", "both", "midline"):
        return name
    if not (word := side_word(side or "")):
        raise InputError(
            f"The side '{side}' of the label '{name}' is not understood. Write left or right."
        )
    return name if parse_name(name).side == word else f"{name}_{word}"


def _json_pairs(text: str, path: Path) -> list[tuple[str, str]]:
    """nnU-Net's dataset.json, of either version, or MOOSE's organ_indices.json."""
    try:
        content = json.loads(text)
        entries = content.get("labels") or content["organ_indices"]
        named = {key: own["name"] if isinstance(own, dict) else own for key, own in entries.items()}
    except (ValueError, LookupError, AttributeError) as error:
        raise InputError(f"{path.name} holds no names of labels.") from error
    # nnU-Net's second version turned the pairs round, and lists several values for a region.
    pairs = [(key, own) if key.isdigit() else (str(own), key) for key, own in named.items()]
    return [(value, str(name)) for value, name in pairs if value.isdigit()]


def names_beside(mask: Path) -> dict[int, str]:
    """The names that nnU-Net or MOOSE left beside a label map."""
    moose = [
        path
        for path in mask.parent.glob("*organ_indices.json")
        if mask.name.startswith(path.name.removesuffix("organ_indices.json"))
    ]
    above = [mask.parent.parent / "dataset.json"] if mask.parent.name.startswith("labelsT") else []
    for path in filter(Path.is_file, (*moose, mask.with_name("dataset.json"), *above)):
        with suppress(InputError):  # another tool's file of that name
            return read_label_names(path)
    return {}


def name_labels(regions: Regions, names: Mapping[int, str]) -> Regions:
    """Name the segments that are known only by their value. Values with one name are merged."""
    layers = list(regions.layers)
    segments: list[Segment] = []
    firsts: dict[tuple[int, str], int] = {}
    for segment in regions.segments:
        numbered = re.fullmatch(r"label_(\d+)", segment.name)
        name = names.get(int(numbered[1])) if numbered else None
        if not name:
            segments.append(segment)
        elif (first := firsts.setdefault((segment.layer, name), segment.label)) == segment.label:
            segments.append(replace(segment, name=name))
        else:
            layer = layers[segment.layer]
            if layer is regions.layers[segment.layer]:
                layer = layers[segment.layer] = Layer(layer.labels.copy(), layer.grid)
            layer.labels[layer.labels == segment.label] = first
    return replace(regions, layers=tuple(layers), segments=tuple(segments))
