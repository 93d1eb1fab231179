"""Writing files so that a full disk or a kill never damages an existing one."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bonequant.settings.errors import FileInUse, InputError


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a draft path with the same file name, and move it to `path` once it is whole."""
    target = Path(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft_folder(target.parent, ".writing-") as folder:
            draft = folder / target.name
            yield draft
            # A header's data file (.mhd and .raw) goes first, the header last.
            for file in sorted(folder.iterdir(), key=draft.__eq__):
                _move_into_place(file, target.with_name(file.name))
    except OSError as error:
        raise InputError(f"Could not write {target}: {error.strerror or error}.") from error


@contextmanager
def draft_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A new folder for work in progress, which is deleted afterwards if it is still there.

    On Windows, only its owner may read a folder from `tempfile`, or any file moved out of it.
    This one has the permissions of `parent`, as the user's colleagues expect.
    """
    folder = parent / (prefix + secrets.token_hex(4))
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _move_into_place(draft: Path, target: Path) -> None:
    with draft.open("rb+") as written:
        os.fsync(written.fileno())
    try:
        draft.replace(target)
    except PermissionError as error:  # Windows replaces no file that a program has open
        raise FileInUse(
            f"Could not replace {target}: it is open in another program, such as Excel, or is "
            "read-only. Close it and try again."
        ) from error


def file_name(text: str) -> str:
    """A user's text as a name that stays inside its folder on every system."""
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]|^\.', "_", text)
