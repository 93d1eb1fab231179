"""Run the installer, the worker and the engine's tests on Windows' Python and wheels, under Wine.

It needs micromamba, and Debian's wine, wine64 and gcc-mingw-w64-x86-64. Everything runs in a
folder whose name is not ASCII. Arguments go to pytest.
"""

import os
import shutil
import sys
from importlib.metadata import version

from environments import BUILD, ROOT, core_pins, pip_install, run, tests_in_the_host

import bonequant
from bonequant_slicer.installer import save_wheels

HOME = BUILD / "windows"
PYTHON = HOME / "python" / "python.exe"
WHEELS, USER = HOME / "wheels", HOME / "prefix" / "drive_c" / "Müller 骨"
READ_BY_SLICER = "Testing/cli/test_measure_command.py::test_markups_survive_their_files"
# Wine 8 lacks the function that Rust's standard library takes its random numbers from.
RANDOM_BYTES = """
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE to, SIZE_T count)
{ return SystemFunction036(to, count); }
"""


def windows_path(path):
    return f"Z:{path}".replace("/", "\\")


def wine(*command, **variables):
    settings = {
        "WINEPREFIX": HOME / "prefix",
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "ucrtbase,msvcp140=n;mscoree=;mshtml=",
        "WINEPATH": windows_path(PYTHON.parent / "Library" / "bin"),
        "LC_ALL": "C.UTF-8",
        "KMP_AFFINITY": "disabled",
        "BONEQUANT_HOME": r"C:\Müller 骨\BoneQuant",
        "BONEQUANT_PACKAGES": "",
    }
    unset = [f"--unset={name}" for name in os.environ if name.startswith("PIP_")]
    piped = (
        "bash",
        "-c",
        'set -o pipefail; : | "$@" 2>&1 | cat',
        "-",
    )  # Wine takes no file as a stream
    run(*piped, "env", *unset, "wine", *command, **settings | variables)


def make_windows():
    """A Python with what Slicer's has of use to us, numpy and pip, and with the test tools."""
    create = ["micromamba", "create", "-qy", "-p", PYTHON.parent, "--platform", "win-64"]
    run(*create, "-c", "conda-forge", "python=3.12", CONDA_OVERRIDE_WIN="10")
    site = PYTHON.parent / "Lib" / "site-packages"
    numpy = next(pin for pin in core_pins("windows") if pin.startswith("numpy"))
    tools = [f"{name}=={version(name)}" for name in ("pip", "pytest", "pytest-xdist", "hypothesis")]
    windows = ["--platform=win_amd64", "--python-version=3.12", "--only-binary=:all:"]
    pip_install(sys.executable, *windows, "--upgrade", "--target", site, numpy, "colorama", *tools)
    # Wine 8 crashes Python when `platform` asks WMI, and when `shutil` calls CopyFile2.
    (site / "wine.pth").write_text(
        "import sys, _winapi; sys.modules['_wmi'] = None; del _winapi.CopyFile2\n"
    )
    (HOME / "random.c").write_text(RANDOM_BYTES)
    library = PYTHON.with_name("bcryptprimitives.dll")
    run("x86_64-w64-mingw32-gcc", "-shared", "-o", library, HOME / "random.c", "-ladvapi32")
    wine("winecfg", "-v", "win10", WINEDLLOVERRIDES="mscoree=;mshtml=")


def first_use():
    """Windows must give the table that this system gives."""
    shutil.rmtree(USER, ignore_errors=True)
    save_wheels(WHEELS, system="windows")
    scan, _truth = bonequant.simulate("foot")
    bonequant.write_image(scan, USER / "scan.nrrd")
    bones = bonequant.segment(scan, model="foot", device="cpu")
    table = bonequant.measure(USER / "scan.nrrd", bones, protocol="foot-ct")
    bonequant.write_table(table, USER / "expected.csv")
    script = ROOT / "Testing" / "extension" / "windows_first_use.py"
    wine(PYTHON, script, windows_path(WHEELS), PYTHONPATH=windows_path(ROOT / "BoneTexture"))


def engine_tests(arguments):
    packages = [rf"C:\Müller 骨\moved\{path.name}" for path in (USER / "moved").iterdir()]
    ignored = [*tests_in_the_host(), ROOT / "Testing" / "extension"]
    options = [f"--ignore={path.relative_to(ROOT)}" for path in ignored]
    # These two need VTK and Slicer's libraries, which are not installed here.
    options += ["--ignore=Testing/anatomy/test_femur.py", f"--deselect={READ_BY_SLICER}"]
    options += ["-q", "-pno:cacheprovider", r"--basetemp=C:\Müller 骨\tests"]
    options += arguments or ["--numprocesses=2", "--dist=loadfile"]
    paths = ";".join([windows_path(ROOT / "BoneTexture"), *packages])
    wine(PYTHON, "-m", "pytest", *options, PYTHONPATH=paths)


if __name__ == "__main__":
    if not (HOME / "prefix").is_dir():
        make_windows()
    if not sys.argv[1:] or not (USER / "moved").is_dir():
        first_use()
    engine_tests(sys.argv[1:])
