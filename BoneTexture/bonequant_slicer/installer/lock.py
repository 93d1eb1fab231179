"""Which wheels each system gets. `Packaging/make_locks.py` writes the locks."""

import hashlib
import json
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bonequant.settings.errors import InputError, MissingPackage
from bonequant.settings.presets import check_version

LOCKS = Path(__file__).with_name("locks")
FORMAT_VERSION = 1
# By the first and last words of `sysconfig.get_platform()`, as in macosx-14.0-x86_64.
SYSTEMS = {
    ("linux", "x86_64"): "linux",
    ("win", "amd64"): "windows",
    ("macosx", "x86_64"): "macos",
}

# The locked CUDA builds use CUDA 13, which needs these of the card.
OLDEST_DRIVER = 580
OLDEST_COMPUTE_CAPABILITY = 7.5


@dataclass(frozen=True, kw_only=True)
class Wheel:
    name: str
    version: str
    size: int
    sha256: list[str]  # empty for a wheel of PyTorch's own index
    index: str = ""  # empty for the index that pip is set up with

    @property
    def requirement(self) -> str:
        hashes = (f"--hash=sha256:{digest}" for digest in self.sha256)
        # With two equals signs, 2.13.0 would also match 2.13.0+cpu.
        return " ".join([f"{self.name}==={self.version}", *hashes])


@dataclass(frozen=True)
class Bundle:
    """Wheels that share one folder: "core", or torch and MONAI as "cpu" or "cuda"."""

    name: str
    wheels: tuple[Wheel, ...]

    @property
    def size(self) -> int:
        return sum(wheel.size for wheel in self.wheels)

    @property
    def folder_name(self) -> str:
        """It changes with the lock and the Python version, so an update never mixes packages."""
        text = repr((sys.version_info[:2], [wheel.requirement for wheel in self.wheels]))
        return f"{self.name}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def this_system() -> str:
    """The system that Python was built for. On an ARM computer, Slicer's is still for x86."""
    platform = sysconfig.get_platform()
    words = platform.split("-")
    if (words[0], words[-1]) not in SYSTEMS:
        raise MissingPackage(
            f"BoneQuant has no package list for {platform}. Install its dependencies in a folder "
            "with pip, and name that folder in BONEQUANT_PACKAGES."
        )
    return SYSTEMS[words[0], words[-1]]


@cache
def bundles(system: str) -> dict[str, Bundle]:
    if system not in SYSTEMS.values():
        raise InputError(f"The system must be linux, windows or macos, not {system!r}.")
    path = LOCKS / f"{system}.json"
    lock = json.loads(path.read_text(encoding="utf-8"))
    check_version(lock.get("format_version"), FORMAT_VERSION, path.name)
    return {
        name: Bundle(name, tuple(Wheel(**wheel) for wheel in wheels))
        for name, wheels in lock["bundles"].items()
    }


def torch_bundle(build: str, system: str) -> Bundle:
    """The torch build called `build`. "auto" is CUDA where a card can run it, else the CPU's."""
    known = {name: bundle for name, bundle in bundles(system).items() if name != "core"}
    if build == "auto":
        build = "cuda" if "cuda" in known and has_usable_card() else "cpu"
    if build not in known:
        raise InputError(f"The build must be auto or {' or '.join(known)}, not {build!r}.")
    return known[build]


@cache
def has_usable_card() -> bool:
    tool = shutil.which("nvidia-smi")
    if not tool:
        return False
    try:
        cards = subprocess.run(
            [tool, "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=10,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        driver, capability = cards.stdout.splitlines()[0].split(b",")
        return (
            int(driver.split(b".")[0]) >= OLDEST_DRIVER
            and float(capability) >= OLDEST_COMPUTE_CAPABILITY
        )
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return False  # a driver that is broken, or too old to answer
