"""Where the private packages lie, and moving and removing them."""

import os
import re
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

from bonequant.io.atomic import draft_folder, replacing
from bonequant.settings.errors import InputError, MissingPackage
from bonequant.settings.progress import Progress, silent
from bonequant_slicer.installer.lock import Bundle, bundles, this_system
from bonequant_slicer.process import stop_workers
from bonequant_slicer.tasks import Status, Task, run

# Each part needs one bundle of each group. The first that is installed is used.
NEEDS = {"core": [["core"]], "torch": [["core"], ["cuda", "cpu"]]}
# With its 8 digits, a draft's name is as long as "core-" with its hash, so what fits one fits both.
DRAFT_PREFIX = ".new-"
# The most characters in a file's path. Windows loads no library from a longer one.
PATH_LIMIT = 259 if sys.platform == "win32" else 1023
# The user may pick a folder that holds other things, so only these names are ever deleted.
OURS = re.compile(r"(core|cpu|cuda)-[0-9a-f]{8}|\.new-\w{8}")


def home() -> Path:
    """The user's local data folder for BoneQuant. Short, as torch nears Windows' path limit."""
    if chosen := os.environ.get("BONEQUANT_HOME"):
        return Path(chosen)
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "BoneQuant")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / "BoneQuant"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share", "BoneQuant")


def location() -> Path:
    """The private folder: `home()`, unless the user has moved it."""
    pointer = home() / "location.txt"
    moved_to = pointer.read_text(encoding="utf-8-sig").strip() if pointer.is_file() else ""
    return Path(moved_to or home())


def ready_made() -> list[Path]:
    """Folders that an administrator has filled, which take the private folder's place."""
    names = os.environ.get("BONEQUANT_PACKAGES", "").split(os.pathsep)
    return [Path(name) for name in names if name]


def folder_of(bundle: Bundle) -> Path:
    return location() / bundle.folder_name


def installed() -> dict[str, Path]:
    """The folders of the bundles that are there. A folder gets its name only once it is whole."""
    folders = {name: folder_of(bundle) for name, bundle in bundles(this_system()).items()}
    return {name: folder for name, folder in folders.items() if folder.is_dir()}


def package_folders(part: str) -> list[Path]:
    """The folders that a worker imports from, for the part "core" or "torch"."""
    if part not in NEEDS:
        raise InputError(f"The part must be 'core' or 'torch', not {part!r}.")
    if ready_made():
        return ready_made()
    present = installed()
    found = [[present[name] for name in group if name in present] for group in NEEDS[part]]
    if not all(found):
        raise MissingPackage(
            "BoneQuant's Python packages for this step are not installed. Install them under "
            "'Python packages' in its panel, or run: from bonequant_slicer.installer import "
            f"ensure_packages; ensure_packages({part!r})"
        )
    return [group[0] for group in found]


def is_installed(part: str) -> bool:
    try:
        package_folders(part)
    except MissingPackage:
        return False
    return True


def own_folders() -> list[Path]:
    """Everything of ours in the private folder, earlier releases' packages included."""
    return sorted(path for path in location().glob("*") if OURS.fullmatch(path.name))


def discard(folder: Path) -> None:
    """Rename first, so that a folder that is only partly deleted never passes for whole."""
    stop_workers()  # Windows locks the libraries that they have loaded
    with draft_folder(folder.parent, DRAFT_PREFIX) as waste:
        try:
            waste.rmdir()  # only its name is wanted: inside it, the paths could grow too long
            folder.rename(waste)
        except OSError as error:
            raise InputError(
                f"Could not remove {folder}: {error.strerror}. Close other Slicer windows that "
                "use BoneQuant, and try again."
            ) from error


def remove_packages() -> None:
    """Delete the private packages. The next job offers to install them again."""
    for folder in own_folders():
        discard(folder)


def move_packages(target: str | Path, *, progress: Progress = silent) -> None:
    """Keep the private packages in the folder `target` from now on."""
    run(moving(Path(target)), progress)


def moving(target: Path) -> Task[None]:
    """Copy, switch over and only then delete, so that one whole set exists at every moment."""
    target = target.expanduser().resolve()
    if target == location().resolve():
        return
    old = own_folders()
    if any(target.is_relative_to(folder.resolve()) for folder in old):
        raise InputError(f"{target} lies inside the packages. Choose another folder.")
    new = [folder for folder in installed().values() if not (target / folder.name).is_dir()]
    files = {folder: _files_in(folder) for folder in new}
    check_path_length(target, [file for held in files.values() for file in held])
    try:
        target.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            drafts = {f: stack.enter_context(draft_folder(target, DRAFT_PREFIX)) for f in new}
            yield from _copying([(f / name, drafts[f] / name) for f in new for name in files[f]])
            for folder, draft in drafts.items():
                draft.rename(target / folder.name)
    except OSError as error:
        raise InputError(
            f"Could not move the packages to {target}: {error.strerror or error}. "
            "They stay where they were."
        ) from error
    with replacing(home() / "location.txt") as pointer:
        pointer.write_text(str(target), encoding="utf-8")
    for folder in old:
        discard(folder)


def check_path_length(root: Path, files: list[Path]) -> None:
    """Refuse a private folder that is too deep for these files, given from their bundle's top."""
    bundle = root / f"{DRAFT_PREFIX}12345678"
    excess = max((len(str(bundle / file)) for file in files), default=0) - PATH_LIMIT
    if excess > 0:
        raise InputError(
            f"The path of {root} is too long for the packages' own file names. Under 'Python "
            f"packages', move them to a folder whose path has at most {len(str(root)) - excess} "
            "characters."
        )


def _files_in(folder: Path) -> list[Path]:
    """Without Python's caches, which have the longest names and are made again as needed."""
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return [file for file in files if "__pycache__" not in file.parts]


def _copying(pairs: list[tuple[Path, Path]]) -> Task[None]:
    for done, (file, copy) in enumerate(pairs):
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, copy)
        yield None if done % 50 else Status(done / len(pairs), "Moving the packages")
