"""The locks that ship."""

import os
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from bonequant_slicer.installer import lock

PLATFORMS = {"linux": "linux", "windows": "win32", "macos": "darwin"}
PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


def versions(system, *names):
    wheels = (wheel for name in names for wheel in lock.bundles(system)[name].wheels)
    return {wheel.name: Version(wheel.version) for wheel in wheels}


@pytest.mark.parametrize("system", PLATFORMS)
def test_every_build_meets_the_projects_dependencies(system):
    """If this fails, run `make locks`."""
    for build in lock.bundles(system).keys() - {"core"}:
        locked = versions(system, "core", build)
        for needed in map(Requirement, PROJECT["dependencies"]):
            if not needed.marker or needed.marker.evaluate({"sys_platform": PLATFORMS[system]}):
                assert locked[needed.name] in needed.specifier
        assert not versions(system, "core").keys() & versions(system, build).keys()


@pytest.mark.parametrize("system", PLATFORMS)
def test_the_core_and_the_cpu_build_hold_nothing_for_cuda(system):
    assert "torch" not in versions(system, "core")
    assert not [name for name in versions(system, "core", "cpu") if "nvidia" in name]


@pytest.mark.parametrize("system", PLATFORMS)
def test_each_wheel_has_a_hash_or_comes_from_pytorch_itself(system):
    for bundle in lock.bundles(system).values():
        for wheel in bundle.wheels:
            if wheel.index:
                assert wheel.index.startswith("https://download.pytorch.org/whl/")
            else:
                assert {len(digest) for digest in wheel.sha256} == {64}


def test_intel_macos_gets_the_numpy_that_its_torch_was_built_for():
    locked = versions("macos", "core", "cpu")
    assert (str(locked["torch"]), locked["numpy"].major) == ("2.2.2", 1)


@pytest.mark.parametrize(
    ("built_for", "system"),
    [("win-amd64", "windows"), ("linux-x86_64", "linux"), ("macosx-14.0-x86_64", "macos")],
)
def test_an_arm_computer_gets_the_wheels_that_its_python_was_built_for(
    monkeypatch, built_for, system
):
    monkeypatch.setattr("platform.machine", lambda: "ARM64")
    monkeypatch.setattr("sysconfig.get_platform", lambda: built_for)
    assert lock.this_system() == system


@pytest.mark.parametrize(
    ("answer", "usable"),
    [("580.65.06, 8.6", True), ("550.54, 8.6", False), ("580.65, 6.1", False), ("error", False)],
)
def test_a_card_counts_only_if_it_can_run_the_locked_cuda(tmp_path, monkeypatch, answer, usable):
    tool = tmp_path / "nvidia-smi"
    tool.write_text(f"#!/bin/sh\necho '{answer}'")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert lock.has_usable_card.__wrapped__() is usable
