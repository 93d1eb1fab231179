"""Stamps of what files hold, so that a result belongs to a scan and not to its name."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bonequant.io.formats import ending, visible_files, volume_files


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:20]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_of(path: Path) -> list[Path]:
    """A volume file with its data file, or a folder's masks."""
    files = volume_files(path) or visible_files(path) if path.is_dir() else [path]
    headers = [file for file in files if ending(file) in ("mhd", "nhdr") and file.is_file()]
    files += [
        voxels
        for file in files
        if ending(file) == "hdr"
        for voxels in file.parent.glob(f"{file.stem}.img*")
    ]
    if headers:
        from bonequant.io.itk import data_file

        files += map(data_file, headers)
    return files


class Contents:
    """Reads each set of files once. `known` may come from an earlier run, and names no path."""

    def __init__(self, known: dict[str, str] | None = None) -> None:
        self.known = dict(known or {})

    def of_files(self, files: Iterable[Path]) -> str:
        """Empty if they cannot be read. Their names and order do not count."""
        try:
            stats = {path: path.stat() for path in files}
            # Renaming or overwriting a file changes one of these, even if its date is set back.
            state = digest(
                [
                    (str(p), s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns)
                    for p, s in stats.items()
                ]
            )
            if state not in self.known:
                self.known[state] = digest(sorted(map(checksum, stats)))
        except OSError:
            return ""
        return self.known[state]

    def of_regions(self, path: Path | None) -> str:
        """In a folder of masks, the files' names are the segments'."""
        if path is None:
            return ""
        if not path.is_dir():
            return self.of_files(files_of(path))
        return digest([(file.name, self.of_files([file])) for file in files_of(path)])


def stamp_of_format_1(files: Iterable[Path], *more: str) -> str:
    """How a batch folder of version 1 knew a scan: by its files' names, sizes and dates."""
    stats = ((path.name, path.stat()) for path in files if path.is_file())
    return digest([(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats], *more)
