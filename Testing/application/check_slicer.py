"""Install the zip in a Slicer application, and use every part of it there by script.

BoneQuant replaces any earlier copy in that Slicer, and stays installed. Its Python packages and
the pictures of the window go under build/. Any Python exception in Slicer's log fails the check.
"""

import argparse
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OUTPUT = ROOT / "build" / "check-slicer"
EXCEPTION = re.compile(r"Traceback \(most recent call last\)|^(\[Python\] )?\w+Error: ", re.M)


def run_slicer(slicer, step, *arguments):
    command = [slicer, "--no-splash", "--ignore-slicerrc", "--python-script"]
    command += [Path(__file__).with_name("inside.py"), step, *arguments]
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        command = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1366x768x24", *command]
    environment = {"BONEQUANT_HOME": str(ROOT / "build" / "slicer-packages"), **os.environ}
    environment["BROWSER"] = "true"  # reports are written, and opened in nothing
    environment.pop("PYTHONPATH", None)
    log = OUTPUT / f"{step}.log"
    with log.open("w") as file:
        ended = subprocess.run(command, env=environment, stdout=file, stderr=subprocess.STDOUT)
    text = log.read_text(errors="replace")
    print(*re.findall(r"^check: (.*)", text, re.M), sep="\n")
    if ended.returncode or EXCEPTION.search(text) or "check: finished" not in text:
        sys.exit(f"The step '{step}' failed, or Python raised an exception. See {log}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slicer", help="the Slicer executable")
    parser.add_argument("checks", nargs="*", help="words of the checks to run; by default all")
    parser.add_argument("--torch", choices=["cpu", "cuda"], default="cpu", help="build to install")
    arguments = parser.parse_args()
    shutil.rmtree(OUTPUT, ignore_errors=True)
    sys.path.append(str(ROOT / "BoneTexture"))
    archive = runpy.run_path(str(ROOT / "Packaging" / "make_archive.py"))["build"](OUTPUT)
    run_slicer(arguments.slicer, "uninstall")
    run_slicer(arguments.slicer, "install", archive)
    run_slicer(arguments.slicer, "check", OUTPUT, arguments.torch, *arguments.checks)


if __name__ == "__main__":
    main()
