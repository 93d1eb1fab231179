"""A feature table at a glance: its headline values by side, and the notes on them."""

from typing import Any

from slicer.i18n import tr as _

from bonequant.names import Name
from bonequant_slicer.legends import MAP
from bonequant_slicer.tables import read_table
from bonequant_slicer.widgets.inputs import bullets, choice_box, note_label, show_text
from bonequant_slicer.widgets.listing import Cell, Listing, number_cells
from BoneTextureLib.actions import showing
from BoneTextureLib.actions.headlines import Headlines, Line, side_words

_MOST_NOTES = 4


class FeatureSummary:
    def __init__(self, form: Any) -> None:
        self.listing = Listing()
        self.feature = choice_box([], _("The value to list, and to colour the bones by."))
        self.map = choice_box([], _("A map to show over the scan."))
        self.notes = note_label()
        form.addRow(self.listing.widget)
        form.addRow(self.notes)
        form.addRow(_("Colour by:"), self.feature)
        form.addRow(_("Map:"), self.map)
        self._map_label = form.labelForField(self.map)
        self._table: Any = None
        self._maps: list[Any] = []
        self._lines: list[Line | None] = []  # for each row of the listing; a heading has none
        self.feature.connect("activated(int)", self._change_feature)
        self.map.connect("activated(int)", self._change_map)
        self.listing.on_click(self._go_to)

    @property
    def column(self) -> str:
        return str(self.feature.currentData)

    def show(self, table: Any, maps: list[Any]) -> None:
        """The choice of a value outlasts an update of the same table."""
        self._headlines = headlines = Headlines(read_table(table))
        kept = self.column if table is self._table else headlines.leading
        self._table, self._maps = table, maps
        self.feature.clear()
        for column in headlines.features:
            self.feature.addItem(headlines.describe(column).label, column)
        self.feature.setCurrentIndex(max(self.feature.findData(kept), 0))
        self.map.clear()
        self.map.addItems([_("None"), *(node.GetAttribute(MAP) for node in maps)])
        for widget in (self.map, self._map_label):
            widget.setVisible(bool(maps))
        self._list()

    def _list(self) -> None:
        headlines = self._headlines
        rows: list[list[Cell]] = []
        self._lines = []
        for heading, lines in headlines.sections(self.column).items():
            rows += [[Cell(heading, bold=True)], *self._cells(lines)]
            self._lines += [None, *lines]
        self.listing.show(["", *map(side_words, headlines.sides)], rows)
        notes = headlines.notes(filter(None, self._lines))
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES - 1 :] = [_("Point at a value for its other notes.")]
        if headlines.unlisted:
            unnamed = _("Bones without a name are in the full table: {count}.")
            notes.append(unnamed.format(count=headlines.unlisted))
        show_text(self.notes, bullets(notes))

    def _cells(self, lines: list[Line]) -> list[list[Cell]]:
        headlines = self._headlines
        is_slab = all(row["cut_by_edge"] for row in headlines.rows.values())  # as in HR-pQCT
        texts: dict[tuple[str, Name], str] = {}
        for column in {line.column for line in lines}:
            names = [n for line in lines if line.column == column for n in line.parts.values()]
            values = [headlines.rows[name][column] for name in names]
            cells = number_cells(values, headlines.describe(column).decimals)
            texts |= {(column, name): cell.text for name, cell in zip(names, cells, strict=True)}

        def cell(line: Line, side: str) -> Cell:
            if side not in line.parts:
                return Cell("")
            row = headlines.rows[line.parts[side]]
            text = texts[line.column, line.parts[side]]
            # A protocol's own outcomes, such as an angle, allow for a bone that runs out of view.
            cut = row["cut_by_edge"] and not (is_slab or headlines.describe(line.column).headline)
            unfit = row[line.column] is not None and (cut or row["metal"] or row.get("misplaced"))
            return Cell(f"({text})" if unfit else text, number=True, tip=row["note"] or "")

        return [[Cell(line.label), *(cell(line, s) for s in headlines.sides)] for line in lines]

    def _chosen_map(self) -> Any:
        node = self._maps[self.map.currentIndex - 1] if self.map.currentIndex > 0 else None
        return node if node and node.GetScene() else None

    def _change_feature(self) -> None:
        self._list()
        self.map.setCurrentIndex(0)
        showing.show_measurement(self._table, self.column, look=False)

    def _change_map(self) -> None:
        showing.show_sources(self._table, self._chosen_map())

    def _go_to(self, row: int, column: int) -> None:
        if line := self._lines[row]:
            side = self._headlines.sides[max(column - 1, 0)]
            name: Name = line.parts.get(side) or next(iter(line.parts.values()))
            showing.go_to_part(self._table, name, self._chosen_map())
