"""Saving results from a panel."""

from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

TABLE_FILES = "Tables (*.csv *.tsv *.txt *.xlsx)"


def ask_where_to_save(parent: Any, name: str, file_filter: str) -> Path | None:
    """The dialog asks before it lets a file be replaced."""
    chosen = qt.QFileDialog.getSaveFileName(parent, _("Save as"), name, file_filter)
    if not chosen:
        return None
    path = Path(chosen)
    if path.suffix:
        return path
    path = path.with_suffix(Path(name).suffix)
    return ask_where_to_save(parent, str(path), file_filter) if path.exists() else path


def saved(path: Path) -> str:
    return _("Saved {name}.").format(name=Path(path).name)


def open_in_browser(path: Path) -> str:
    qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))
    return saved(path)
