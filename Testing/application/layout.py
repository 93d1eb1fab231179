"""Finding text that is cut, overprinted or spelled as code, in the widgets that are shown."""

import re
from itertools import combinations

import qt

SNAKE_CASE = re.compile(r"\b[a-z]+(_[a-z0-9]+)+\b")
# Names that the checks gave to their own scans, cases and files are shown as they are.
OWN_NAMES = re.compile(r"simulated_\w+|\S*[/\\]\S*|\S+\.(nrrd|csv|aim|html|bqmodel|safetensors)")
INSIDE = ("QComboBox", "QTableWidget", "QListWidget", "QTabBar", "QLineEdit", "QTabWidget")


def layout_faults(root):
    faults = []
    area = root.parentWidget()
    while area and not area.inherits("QScrollArea"):
        area = area.parentWidget()
    if area and area.horizontalScrollBar().maximum:
        faults.append(f"The panel is {area.horizontalScrollBar().maximum} pixels too wide.")
    for widget in _shown(root):
        for text, fits in _texts(widget):
            if not fits:
                faults.append(f"'{text}' is cut in a {widget.className()}.")
            if found := SNAKE_CASE.search(OWN_NAMES.sub("", text)):
                faults.append(f"'{found[0]}' is code, in '{text}'.")
        faults += _overlaps(widget)
    return faults


def widest_widgets(root):
    """What keeps a panel wide: the innermost of the widgets that need most room."""
    needs = {widget: widget.minimumSizeHint.width() for widget in _shown(root)}
    wide = [widget for widget, width in needs.items() if width > 250]
    return [(_name(w), needs[w]) for w in wide if not any(c in wide for c in _children(w))]


def _children(widget):
    if any(map(widget.inherits, INSIDE)):
        return []
    own = (child for child in widget.children() if child.isWidgetType())
    return [child for child in own if child.visible and child.height and not child.isWindow()]


def _shown(widget):
    yield widget
    for child in _children(widget):
        yield from _shown(child)


def _overlaps(widget):
    children = _children(widget)
    for first, second in combinations(children, 2):
        if first.geometry.intersects(second.geometry):
            yield f"{_name(first)} overlaps {_name(second)}."
    for child in children:
        if not widget.rect.contains(child.geometry):
            yield f"{_name(child)} reaches out of {_name(widget)}."


def _name(widget):
    return f"A {widget.className()} '{getattr(widget, 'text', '')}'"


def _texts(widget):
    """Each text of a widget, and whether it has room."""
    measure = widget.fontMetrics().horizontalAdvance
    if widget.inherits("QLabel") and widget.text:
        if widget.wordWrap:
            yield widget.text, widget.heightForWidth(widget.width) <= widget.height
        else:
            yield widget.text, widget.sizeHint.width() <= widget.width
    elif widget.inherits("QAbstractButton") and widget.text:
        marked = not (widget.inherits("QPushButton") or widget.inherits("QToolButton"))
        yield widget.text, measure(widget.text) + (22 if marked else 6) <= widget.width
    elif widget.inherits("QComboBox"):
        own = widget.parentWidget().inherits("qMRMLNodeComboBox")  # a node's name may be any length
        if not own or not widget.parentWidget().currentNode():
            yield widget.currentText, measure(widget.currentText) + 26 <= widget.width
    elif widget.inherits("QLineEdit") and not widget.text:
        yield widget.placeholderText, measure(widget.placeholderText) + 8 <= widget.width
    elif widget.inherits("QTabBar"):
        yield "the last tab", widget.tabRect(widget.count - 1).right() <= widget.width
        for tab in range(widget.count):
            yield (
                widget.tabText(tab),
                measure(widget.tabText(tab)) + 8 <= widget.tabRect(tab).width(),
            )
    elif widget.inherits("QTableWidget"):
        yield from _cells(widget)


def _cells(table):
    header = table.horizontalHeader()
    yield "the last column", header.length() <= table.viewport().width
    for column in range(table.columnCount):
        title = table.horizontalHeaderItem(column).text()
        yield title, not title or header.sectionSizeHint(column) <= table.columnWidth(column)
        for item in filter(None, (table.item(row, column) for row in range(table.rowCount))):
            cell = table.visualItemRect(item)
            room = qt.QRect(0, 0, cell.width() - 6, 10_000)
            metrics = qt.QFontMetrics(item.font() if item.font().bold() else table.font)
            needed = metrics.boundingRect(room, qt.Qt.TextWordWrap, item.text())
            yield item.text(), needed.width() <= room.width() and needed.height() <= cell.height()
