"""Telling formats apart by their file names, and the errors that every reader shares."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from bonequant.io.atomic import file_name
from bonequant.settings.errors import BoneQuantError, InputError

# Scanco's VMS computers append a version number to every name, as in C0001234.AIM;1.
_ENDING = re.compile(
    r"\.(seg\.nrrd|nii\.gz|nii|nrrd|nhdr|mha|mhd|aim|isq|hdr|mgh|mgz|gipl|gipl\.gz|vtk|mnc|mrc)"
    r"(;\d+)?$",
    re.IGNORECASE,
)

NIFTI = ("nii", "nii.gz", "hdr", "mgh", "mgz")  # and what else nibabel reads
SCANCO = ("aim", "isq")


def ending(path: Path) -> str:
    """The volume format that a name promises, such as "nii.gz". Empty for any other name."""
    found = _ENDING.search(path.name)
    return found[1].lower() if found else ""


def stem(path: Path) -> str:
    return _ENDING.sub("", path.name)


def existing(path: str | Path) -> Path:
    found = Path(path).expanduser()
    if not found.exists():
        raise InputError(f"{found} does not exist. Check the path.")
    # Analyze keeps its voxels in a file of their own, which stands for the pair.
    header = found.with_name(re.sub(r"\.img(\.gz)?$", ".hdr", found.name)) if found.name else found
    return header if header.is_file() else found


def visible_files(folder: Path, pattern: str = "*") -> list[Path]:
    """Files in name order, without hidden ones such as the ._ companions that macOS leaves."""
    return sorted(
        path
        for path in folder.glob(pattern)
        if not any(part.startswith(".") for part in path.parts[len(folder.parts) :])
        and path.is_file()
    )


def volume_files(folder: Path) -> list[Path]:
    return list(filter(is_volume, visible_files(folder)))


def is_volume(path: Path) -> bool:
    """Among other files, a .vtk is most likely a surface."""
    return ending(path) not in ("", "vtk")


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path.name} is damaged or incomplete: {cause}. Copy or export it again.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a file library raises on bad bytes into one message that names the file."""
    try:
        yield
    except (BoneQuantError, MemoryError, ImportError):
        raise
    except (PermissionError, FileNotFoundError, IsADirectoryError) as error:
        raise InputError(f"Could not open {path}: {error.strerror}.") from error
    except Exception as error:
        last_line = (str(error).strip() or type(error).__name__).splitlines()[-1]
        raise damaged(path, last_line.rstrip(".")) from error


def file_names(names: Iterable[str]) -> list[str]:
    """Names that every system takes for files, and that differ in more than their case."""
    taken: dict[str, str] = {}
    for name in names:
        plain = file_name(name)[:80] or "_"
        tries = (plain if number == 1 else f"{plain}_{number}" for number in count(1))
        free = next(attempt for attempt in tries if attempt.casefold() not in taken)
        taken[free.casefold()] = free
    return list(taken.values())
