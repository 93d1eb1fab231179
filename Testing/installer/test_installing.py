import os
import shutil
from types import SimpleNamespace

import psutil
import pytest

from bonequant import Cancelled, InputError, MissingPackage
from bonequant_slicer import installer
from bonequant_slicer.installer import folders, lock
from bonequant_slicer.installer.fetching import download_status, explain


def contents():
    return sorted(path.name.partition("-")[0] for path in folders.location().glob("*"))


def test_measuring_gets_its_packages_without_torch(index):
    fractions = []
    [core] = installer.ensure_packages(progress=lambda fraction, text: fractions.append(fraction))
    assert sorted(path.name for path in core.iterdir()) == [
        "small",
        "small-1.0.dist-info",
        "small_extra.py",
    ]
    assert os.access(core / "small" / "bin" / "tool", os.X_OK)
    assert contents() == ["core"]
    assert fractions == sorted(fractions)
    with pytest.raises(MissingPackage, match=r"ensure_packages\('torch'\)"):
        installer.package_folders("torch")


def test_what_is_installed_is_not_fetched_again(wheels):
    first = installer.ensure_packages(wheels=wheels)
    shutil.rmtree(wheels)
    assert installer.ensure_packages() == first


@pytest.mark.parametrize(("card", "version"), [(False, "1.0+cpu"), (True, "1.0")])
def test_torch_is_the_cpu_build_unless_there_is_a_card(wheels, monkeypatch, card, version):
    monkeypatch.setattr(lock, "has_usable_card", lambda: card)
    _core, torch = installer.ensure_packages("torch", wheels=wheels)
    assert (torch / "torch" / "__init__.py").read_text() == f"VERSION = '{version}'"


def test_a_wheel_folder_gives_the_build_it_holds_and_another_build_replaces_it(wheels, monkeypatch):
    monkeypatch.setattr(lock, "has_usable_card", lambda: True)
    cuda = wheels / "torch-1.0-py3-none-any.whl"
    hidden = cuda.rename(cuda.with_suffix(".hidden"))
    installer.ensure_packages("torch", wheels=wheels)
    assert contents() == ["core", "cpu"]
    hidden.rename(cuda)
    installer.ensure_packages("torch", wheels=wheels, build="cuda")
    assert contents() == ["core", "cuda"]


def test_saved_wheels_install_without_a_network(index, tmp_path, monkeypatch):
    installer.save_wheels(tmp_path / "stick")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    installer.ensure_packages("torch", wheels=tmp_path / "stick")
    assert contents() == ["core", "cpu"]
    assert len(list((tmp_path / "stick").iterdir())) == 2


@pytest.mark.parametrize("when", ["Fetching", "Unpacking"])
def test_a_cancel_leaves_no_file_and_no_process(wheels, when):
    def cancel(fraction, status):
        if status.startswith(when):
            raise Cancelled

    children = set(psutil.Process().children())
    with pytest.raises(Cancelled):
        installer.ensure_packages(wheels=wheels, progress=cancel)
    assert contents() == []
    assert set(psutil.Process().children()) <= children


@pytest.mark.parametrize(
    ("spoil", "remedy"),
    [(lambda path: path.write_bytes(path.read_bytes() + b"!"), "damaged"), (os.remove, "lacks")],
)
def test_a_bad_wheel_folder_installs_nothing_and_says_what_to_do(wheels, spoil, remedy):
    spoil(wheels / "small-1.0-py3-none-any.whl")
    with pytest.raises(MissingPackage, match=remedy):
        installer.ensure_packages(wheels=wheels)
    assert contents() == []


def test_an_index_without_the_wheel_points_to_the_network_and_to_the_wheel_folder(index):
    shutil.rmtree(index / "small")
    with pytest.raises(MissingPackage, match=r"proxy settings.*folder of wheels"):
        installer.ensure_packages()


def test_a_disk_that_is_too_small_is_refused_before_the_download(wheels, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=100_000_000))
    with pytest.raises(MissingPackage, match=r"needs 0\.3 GB .* 0\.1 GB are free"):
        installer.ensure_packages(wheels=wheels)
    assert "disk is full" in explain("OSError: [Errno 28] No space left on device", "")


def test_the_draft_of_a_killed_slicer_is_never_used_and_is_cleared_later(wheels):
    draft = folders.location() / ".new-abcd1234"
    (draft / "s").mkdir(parents=True)
    os.utime(draft, (0, 0))
    assert not installer.is_installed("core")
    installer.ensure_packages(wheels=wheels)
    assert contents() == ["core"]


def test_moving_and_removing_touch_only_the_packages(wheels, tmp_path):
    [before] = installer.ensure_packages(wheels=wheels)
    (tmp_path / "disk" / "core-facility").mkdir(parents=True)

    def cancel(fraction, status):
        raise Cancelled

    with pytest.raises(Cancelled):
        installer.move_packages(tmp_path / "disk", progress=cancel)
    assert installer.package_folders("core") == [before]
    installer.move_packages(tmp_path / "disk")
    assert installer.package_folders("core") == [tmp_path / "disk" / before.name]
    assert (tmp_path / "disk" / before.name / "small_extra.py").is_file()
    assert not before.exists()
    installer.remove_packages()
    assert [path.name for path in (tmp_path / "disk").iterdir()] == ["core-facility"]


def test_a_folder_too_deep_for_the_packages_is_refused(wheels, tmp_path, monkeypatch):
    [core] = installer.ensure_packages(wheels=wheels)
    longest = max(len(str(path)) for path in core.rglob("*"))
    monkeypatch.setattr(folders, "PATH_LIMIT", longest)
    room = len(str(core.parent))
    with pytest.raises(InputError, match=f"at most {room} characters"):
        installer.move_packages(f"{core.parent}2")
    installer.move_packages(str(core.parent)[:-1] + "2")
    monkeypatch.setattr(folders, "PATH_LIMIT", longest - 1)
    with pytest.raises(InputError, match="too long"):
        installer.ensure_packages("torch", wheels=wheels)
    assert contents() == ["core"]


def test_bad_arguments_are_named(wheels, tmp_path):
    with pytest.raises(InputError, match="'gpu'"):
        installer.ensure_packages("torch", build="gpu")
    with pytest.raises(InputError, match="'all'"):
        installer.ensure_packages("all")
    with pytest.raises(InputError, match="holds no wheels"):
        installer.ensure_packages(wheels=tmp_path / "nowhere")


def test_download_progress_adds_up_the_files():
    output = (
        "Progress 0 of 3000000\nProgress 3000000 of 3000000\nProgress 0 of 9\nProgress 1000000 of"
    )
    assert download_status(output, done=1_000_000, total=10_000_000) == (
        0.5,
        "Fetching packages: 5 of 10 MB",
    )
