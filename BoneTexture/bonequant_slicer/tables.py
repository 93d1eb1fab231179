"""Table nodes to and from the engine's data frames."""

import base64
import re
import zlib
from collections.abc import Mapping
from math import isnan
from typing import Any

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _
from vtk.util import numpy_support

from bonequant.image import Array
from bonequant.settings.columns import describe_column
from bonequant.worker.wire import Table
from bonequant_slicer.volumes import require

DIGITS = "BoneQuant.Digits"  # every number in full, since Slicer's table files keep six digits

# Slicer's table files cannot hold these characters: a cell loses all before its last quotation
# mark, a row ends at a number sign, and so on. Cells hold look-alikes, which `read_table` undoes.
_LOOK_ALIKES = {'"': "＂", "#": "＃", "\n": "␊", "\r": "␍", "\t": "␉"}
# This invisible character marks what follows it as meant: a real look-alike, or a space or an
# empty cell at the start of a row, which Slicer would skip.
_AS_IT_IS = "\N{WORD JOINER}"
_TO_SAFE = str.maketrans(
    _LOOK_ALIKES | {mark: _AS_IT_IS + mark for mark in (*_LOOK_ALIKES.values(), _AS_IT_IS)}
)
_FROM_SAFE = {alike: real for real, alike in _LOOK_ALIKES.items()}
_SAFE_MARKS = re.compile(f"{_AS_IT_IS}(.?)|[{''.join(_FROM_SAFE)}]")


def add_table(
    table: Table, name: str, node: Any = None, units: Mapping[str, str] | None = None
) -> Any:
    """Put a table into a new node, or into `node`. `units` gives the unit of some columns."""
    columns = vtk.vtkTable()
    for title, cells in table.columns.items():
        starts_row = not columns.GetNumberOfColumns()
        column = _column(cells, starts_row)
        column.SetName(_safe(title, starts_row))
        columns.AddColumn(column)
    if node is None:
        unique = slicer.mrmlScene.GenerateUniqueName(name)
        node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTableNode", unique)
    with slicer.util.NodeModify(node):
        node.SetAndObserveSchema(vtk.vtkTable())
        node.SetAndObserveTable(columns)
        node.SetUseColumnTitleAsColumnHeader(True)
        node.SetLocked(True)  # a slip of the keyboard must not change a measurement
        for title, column in zip(table.columns, _columns(node), strict=True):
            if unit := (units or {}).get(title):
                node.SetColumnUnitLabel(column.GetName(), unit)
            if column.IsA("vtkDoubleArray"):
                node.SetColumnNullValue(column.GetName(), "nan")
        exact = b"".join(values.tobytes() for values in _numbers(node))
        node.SetAttribute(DIGITS, base64.b64encode(zlib.compress(exact, 1)).decode())
    return node


def column_units(table: Table) -> dict[str, str]:
    """The unit of each column of a feature table that has one."""
    stated = set(table.columns.get("units", ()))
    grey = stated.pop() if len(stated) == 1 else None
    return {name: describe_column(name, grey).unit for name in table.columns}


def restore_digits(node: Any) -> None:
    """Give a table from a saved scene the digits that its file lost.

    A number that has been edited since, in Slicer or in the file, stays as it is.
    """
    exact = np.frombuffer(zlib.decompress(base64.b64decode(node.GetAttribute(DIGITS))))
    columns = _numbers(node)
    if exact.size and exact.size == sum(values.size for values in columns):
        for values, full in zip(columns, exact.reshape(len(columns), -1), strict=True):
            rounded = np.array([float(f"{number:.6g}") for number in full])
            np.copyto(values, full, where=(values == rounded) | np.isinf(full))


def read_table(node: Any) -> Table:
    require(node, ("vtkMRMLTableNode",), _("a table"))
    return Table({_real(column.GetName()): _cells(column) for column in _columns(node)})


def show_table(node: Any) -> None:
    """Show a table beside the slice views."""
    if manager := slicer.app.layoutManager():
        manager.setLayout(slicer.modules.tables.logic().GetLayoutWithTable(manager.layout))
    slicer.app.applicationLogic().GetSelectionNode().SetActiveTableID(node.GetID())
    slicer.app.applicationLogic().PropagateTableSelection()


def _columns(node: Any) -> list[Any]:
    table = node.GetTable()
    return [table.GetColumn(number) for number in range(table.GetNumberOfColumns())]


def _numbers(node: Any) -> list[Array]:
    """A view of each column of decimal numbers."""
    return [numpy_support.vtk_to_numpy(c) for c in _columns(node) if c.IsA("vtkDoubleArray")]


def _safe(text: str, starts_row: bool) -> str:
    skipped = starts_row and not text[:1].strip(" \v\f")
    return _AS_IT_IS * skipped + text.translate(_TO_SAFE)


def _real(text: str) -> str:
    return _SAFE_MARKS.sub(lambda found: _FROM_SAFE.get(found[0], found[1]), text)


def _column(cells: list[Any], starts_row: bool) -> Any:
    values: list[Any]
    kinds = {type(cell) for cell in cells}
    if kinds == {bool}:
        column, values = vtk.vtkBitArray(), [int(cell) for cell in cells]
    elif kinds == {int} and max(map(abs, cells)) < 2**31:
        column, values = vtk.vtkIntArray(), cells
    elif kinds <= {int, float, type(None)}:
        return numpy_support.numpy_to_vtk(np.array(cells, float), deep=True)  # None becomes NaN
    else:
        column = vtk.vtkStringArray()
        values = [_safe("" if cell is None else str(cell), starts_row) for cell in cells]
    column.SetNumberOfValues(len(values))
    for row, value in enumerate(values):
        column.SetValue(row, value)
    return column


def _cells(column: Any) -> list[Any]:
    if column.IsA("vtkDoubleArray"):
        numbers = numpy_support.vtk_to_numpy(column)
        return np.where(np.isnan(numbers), np.array(None), numbers).tolist()
    values = [column.GetValue(row) for row in range(column.GetNumberOfTuples())]
    if column.IsA("vtkBitArray"):
        return [bool(value) for value in values]
    if column.IsA("vtkVariantArray"):
        values = [value.ToString() for value in values]
    if values and isinstance(values[0], str):
        return [_real(value) or None for value in values]
    return [None if isnan(value) else value for value in values]
