"""Which values of a feature table lead its result, and how they are grouped for a reader."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from slicer.i18n import tr as _

from bonequant.names import Name, is_unnamed
from bonequant.settings.columns import (
    FLAGS,
    IDENTITY,
    PROVENANCE,
    Column,
    describe_column,
    headline_columns,
)
from bonequant.words import capitalised, name_words, part_words
from bonequant.worker.wire import Table

Row = dict[str, Any]

_LEADING = ("thickness_mm", "ct_th_mm", "mean")  # the first that a table has colours its bones
_COMPARTMENTS = ("trabecular", "cortical", "whole")
_MOST_NAMES = 4


@dataclass
class Line:
    """One value, on each side that has it."""

    label: str
    column: str
    parts: dict[str, Name] = field(default_factory=dict)  # by side


class Headlines:
    def __init__(self, table: Table) -> None:
        own = (r for r in table.rows() if r.get("slice") is None and not r.get("setting"))
        every = {Name(row["region"], row["side"] or "", row["part"]): row for row in own}
        named = {name: row for name, row in every.items() if not is_unnamed(name.region)}
        self.rows: dict[Name, Row] = named or every
        self.all_parts = list(every)
        self.unlisted = len({name[:2] for name in every.keys() - self.rows.keys()})
        self.sides = sorted({name.side for name in self.rows}, reverse=True)  # as in the views
        self._units = next(iter(table.columns.get("units", ())), None)
        features = (c for c in table.columns if c not in (*IDENTITY, *FLAGS, *PROVENANCE))
        self.features = [column for column in features if self._having(column)]
        self.leading = next((c for c in _LEADING if c in self.features), "voxels")

    def describe(self, column: str) -> Column:
        return describe_column(column, self._units)

    def title(self, column: str) -> str:
        about = self.describe(column)
        return f"{about.label} ({about.unit})" if about.unit else about.label

    def sections(self, column: str) -> dict[str, list[Line]]:
        """By heading: each bone's own outcomes, and then `column` in each part."""
        found: dict[str, dict[str, Line]] = defaultdict(dict)

        def add(heading: str, label: str, column: str, name: Name) -> None:
            found[heading].setdefault(label, Line(label, column)).parts[name.side] = name

        for outcome in headline_columns():
            for name in self._parts_for(outcome):
                add(name_words(Name(name.region)), self.title(outcome), outcome, name)
        for name in () if self.describe(column).headline else self._parts_for(column):
            if name.part in _COMPARTMENTS:
                heading = f"{self.title(column)}, {part_words(name.part)}"
                add(heading, name_words(Name(name.region)), column, name)
            else:
                add(self.title(column), name_words(name._replace(side="")), column, name)
        return {heading: list(lines.values()) for heading, lines in found.items()}

    def values_in_3d(self, column: str) -> dict[Name, float]:
        """A bone takes the colour of its cortex or trabecular part. Boxes have their own."""
        values = {name: self.rows[name][column] for name in self._parts_for(column)}
        values = {name: value for name, value in values.items() if value is not None}
        kinds = {name.part for name in values}
        for kind in (kind for kind in ("cortical", "trabecular") if kind in kinds):
            return {n._replace(part="whole"): values[n] for n in values if n.part == kind}
        return {n: value for n, value in values.items() if n.part != "whole" or kinds == {"whole"}}

    def notes(self, lines: Iterable[Line]) -> list[str]:
        listed = dict.fromkeys(name for line in lines for name in line.parts.values())
        return grouped_notes({name: (self.rows[name]["note"] or "").split("; ") for name in listed})

    def _having(self, column: str) -> list[Name]:
        return [name for name, row in self.rows.items() if row.get(column) is not None]

    def _parts_for(self, column: str) -> list[Name]:
        """The parts that a protocol derived, if they have this value, and else the whole bones.

        A part that lacks the value is listed too, so that the gap and its reason are seen.
        """
        having = self._having(column)
        regions = {name.region for name in having}
        kinds = {name.part for name in having if name.part != "whole"}
        if not kinds:
            everywhere = column in ("voxels", "volume_mm3", "mean")
            wholes = (name for name in self.rows if name.part == "whole")
            return [name for name in wholes if everywhere or name.region in regions]
        with_parts = {name[:2] for name in self.rows if name.part in kinds}
        bare = (name for name in having if name[:2] not in with_parts)
        return [*(name for name in self.rows if name.part in kinds), *bare]


def grouped_notes(remarks: dict[Name, list[str]]) -> list[str]:
    """Each remark once, with the parts and sides that it is about, the most widespread first."""
    about: dict[str, list[Name]] = defaultdict(list)
    for name, own in remarks.items():
        for remark in dict.fromkeys(filter(None, own)):
            about[remark.rstrip(".")].append(name)
    return [
        f"{remark}." if len(names) == len(remarks) else f"{remark} ({_listed(names)})."
        for remark, names in sorted(about.items(), key=lambda item: -len(item[1]))
    ]


def sentences(text: str | None) -> list[str]:
    return re.split(r"(?<=\.) (?=[A-Z'])", text or "")


def side_words(side: str) -> str:
    return capitalised(_(side))


def _listed(names: list[Name]) -> str:
    sides: dict[Name, list[str]] = defaultdict(list)
    parts = Counter(name[:2] for name in names)
    for name in names:
        part = "whole" if name.part in _COMPARTMENTS or parts[name[:2]] > 1 else name.part
        sides[Name(name.region, "", part)].append(name.side)
    texts = []
    for bone, own in sides.items():
        side = _(" and ").join(sorted(set(filter(None, own)), reverse=True))
        words = name_words(bone._replace(side=side))
        texts.append(words[:1].lower() + words[1:])
    if len(texts) > _MOST_NAMES:
        texts[_MOST_NAMES - 1 :] = [_("{count} more").format(count=len(texts) - _MOST_NAMES + 1)]
    return "; ".join(text.strip() for text in texts)
