"""Choosing the device, with a card that is only made up. test_cuda.py uses a real one."""

import pytest

from bonequant import InputError

pytestmark = pytest.mark.torch


@pytest.fixture
def devices():
    from bonequant.segmentation import devices

    devices._card_fault.cache_clear()
    yield devices
    devices._card_fault.cache_clear()


def test_a_card_that_torch_has_no_code_for_is_passed_over(devices, monkeypatch):
    def no_kernel(*arguments, **keywords):
        raise RuntimeError("CUDA error: no kernel image is available\nMore.")

    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.ones", no_kernel)
    assert devices.choose_device("auto").type == "cpu"
    with pytest.raises(InputError, match=r"no kernel image is available\. Choose"):
        devices.choose_device("cuda")


def test_only_a_full_card_sends_the_work_to_the_processor(devices, monkeypatch):
    import torch

    def failing_on_card(message):
        def work(device):
            if device.type == "cuda":
                raise RuntimeError(message)
            return "on the processor"

        return work

    monkeypatch.setattr(devices, "choose_device", lambda name: torch.device("cuda"))
    assert devices.on_device("auto", failing_on_card("CUDA out of memory.")) == "on the processor"
    with pytest.raises(RuntimeError, match="shapes"):
        devices.on_device("auto", failing_on_card("The shapes differ."))


@pytest.mark.parametrize(("free", "workers"), [(None, None), (1e9, 1), (7e9, 3)])
def test_a_batch_starts_as_many_workers_as_the_card_has_room_for(
    devices, monkeypatch, free, workers
):
    from bonequant.batch.workers import _workers_on_card

    monkeypatch.setattr(devices, "free_card_bytes", lambda name: free)
    assert _workers_on_card("auto") == workers
