"""Filling the private folder, whole or not at all."""

import logging
import shutil
import time
from pathlib import Path
from zipfile import ZipFile

from bonequant.io.atomic import draft_folder
from bonequant.settings.errors import BoneQuantError, InputError, MissingPackage
from bonequant.settings.progress import Progress, silent
from bonequant_slicer.installer import folders
from bonequant_slicer.installer.fetching import downloading, unpacking
from bonequant_slicer.installer.lock import Bundle, bundles, this_system, torch_bundle
from bonequant_slicer.installer.steps import within
from bonequant_slicer.tasks import Task, run

# Disk used at the peak, per byte fetched: the wheels, and what they unpack to.
DISK_PER_BYTE = {"core": 6, "cpu": 7, "cuda": 3}
# A draft this old belongs to no running install: Slicer was killed.
ABANDONED_AFTER_S = 6 * 3600
COMPILING_SHARE = 0.4


def ensure_packages(
    part: str = "core",
    *,
    wheels: str | Path | None = None,
    build: str = "auto",
    progress: Progress = silent,
) -> list[Path]:
    """Install what is missing, with no dialog, and return the folders.

    `part` is "core" (measuring and classifying) or "torch" (that and the U-Nets). `wheels` names
    a folder to install from, with no network. `build` is "auto", "cpu" or "cuda".
    """
    run(installing(missing(part, build, wheels), wheels), progress)
    return folders.package_folders(part)


def missing(part: str, build: str = "auto", wheels: str | Path | None = None) -> list[Bundle]:
    """The bundles that `ensure_packages` would install."""
    if folders.is_installed(part) and (build == "auto" or folders.ready_made()):
        return []
    system = this_system()
    wanted = [bundles(system)["core"]]
    if part == "torch":
        wanted.append(torch_bundle(_build_on_offer(build, wheels), system))
    return [bundle for bundle in wanted if not folders.folder_of(bundle).is_dir()]


def _build_on_offer(build: str, wheels: str | Path | None) -> str:
    """With a folder of wheels, "auto" means the one build that the folder holds."""
    if build != "auto" or not wheels:
        return build
    held = {
        bundle.name
        for bundle in bundles(this_system()).values()
        for wheel in bundle.wheels
        if wheel.name == "torch" and any(Path(wheels).glob(f"torch-{wheel.version}-*.whl"))
    }
    return held.pop() if len(held) == 1 else build


def installing(wanted: list[Bundle], wheels: str | Path | None = None) -> Task[None]:
    if not wanted:
        return
    source = Path(wheels).expanduser().resolve() if wheels else None
    if source and not any(source.glob("*.whl")):
        raise InputError(f"{source} holds no wheels. Choose a folder made by 'Save wheels'.")
    root = folders.location()
    try:
        _prepare(root, wanted)
        start, total = 0.0, sum(bundle.size for bundle in wanted)
        for bundle in wanted:
            end = start + (1 - COMPILING_SHARE) * bundle.size / total
            yield from within(_installing_bundle(bundle, source), start, end)
            start = end
    except OSError as error:
        raise MissingPackage(
            f"The packages could not be installed in {root}: {error.strerror or error}. "
            "Move the package folder under 'Python packages', and try again."
        ) from error
    yield from within(_compiling(wanted), start, 1)


def _prepare(root: Path, wanted: list[Bundle]) -> None:
    root.mkdir(parents=True, exist_ok=True)
    for draft in folders.own_folders():
        abandoned = time.time() - draft.stat().st_mtime > ABANDONED_AFTER_S
        if draft.name.startswith(folders.DRAFT_PREFIX) and abandoned:
            shutil.rmtree(draft, ignore_errors=True)
    needed = sum(bundle.size * DISK_PER_BYTE[bundle.name] for bundle in wanted)
    free = shutil.disk_usage(root).free
    if free < needed:
        raise MissingPackage(
            f"Installing needs {needed / 1e9:.1f} GB in {root}, where {free / 1e9:.1f} GB are "
            "free. Free some space, or move the package folder under 'Python packages'."
        )


def _installing_bundle(bundle: Bundle, wheels: Path | None) -> Task[None]:
    target = folders.folder_of(bundle)
    with (
        draft_folder(target.parent, folders.DRAFT_PREFIX) as scratch,
        draft_folder(target.parent, folders.DRAFT_PREFIX) as draft,
    ):
        yield from within(downloading(bundle, scratch, wheels=wheels), 0, 0.6)
        for wheel in scratch.glob("wheels/*.whl"):
            with ZipFile(wheel) as archive:
                folders.check_path_length(target.parent, list(map(Path, archive.namelist())))
        yield from within(unpacking(scratch, draft), 0.6, 1)
        if not target.is_dir():  # another Slicer may have been quicker
            draft.rename(target)
    other_build = folders.installed().get({"cpu": "cuda", "cuda": "cpu"}.get(bundle.name, ""))
    if other_build:
        folders.discard(other_build)


def _compiling(wanted: list[Bundle]) -> Task[None]:
    """Compile the kernels. If that fails the packages stay, and the first job compiles them."""
    from bonequant_slicer.worker import call  # which imports this package

    for number, bundle in enumerate(wanted):
        torch = bundle.name != "core"
        task = call("warmup.warm_up_segmenting" if torch else "warmup.warm_up", torch=torch)
        try:
            yield from within(task, number / len(wanted), (number + 1) / len(wanted))
        except BoneQuantError:
            logging.exception("BoneQuant could not compile its kernels ahead")


def save_wheels(
    folder: str | Path,
    *,
    system: str | None = None,
    build: str = "cpu",
    progress: Progress = silent,
) -> None:
    """Fetch all that Slicer on `system` (linux, windows, macos) needs to install offline."""
    run(saving(Path(folder), system or this_system(), build), progress)


def saving(folder: Path, system: str, build: str) -> Task[None]:
    wheels = bundles(system)["core"].wheels + torch_bundle(build, system).wheels
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with draft_folder(folder.resolve(), folders.DRAFT_PREFIX) as scratch:
            yield from downloading(Bundle("all", wheels), scratch, system=system)
            for wheel in scratch.glob("wheels/*.whl"):
                wheel.replace(folder / wheel.name)
    except OSError as error:
        raise InputError(f"Could not write to {folder}: {error.strerror or error}.") from error
