"""Where a network runs: on a CUDA card that suits it, or else on the processor."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import torch

from bonequant.settings.errors import InputError

T = TypeVar("T")

# What torch, cuBLAS and cuDNN say when the card is full. Only torch's own has a class for it.
_FULL_CARD = ("out of memory", "ALLOC_FAILED", "ALLOCATION_FAILED", "unable to find an engine")


def choose_device(name: str = "auto") -> torch.device:
    """The card if this torch can use it, unless "cpu" is asked for."""
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f"The device must be auto, cpu or cuda, not {name!r}.")
    if name != "cpu" and not _card_fault():
        return torch.device("cuda")
    if name == "cuda":
        raise InputError(
            f"No CUDA graphics card can be used here: {_card_fault()}. "
            "Choose the device cpu or auto."
        )
    return torch.device("cpu")


def on_device(name: str, work: Callable[[torch.device], T]) -> T:
    """Do `work` on the chosen device. If the card's memory runs out, do it on the processor."""
    device = choose_device(name)
    try:
        return work(device)
    except RuntimeError as error:
        if device.type != "cuda" or not any(sign in str(error) for sign in _FULL_CARD):
            raise
    torch.cuda.empty_cache()  # only now is the traceback gone, which held the tensors
    return work(torch.device("cpu"))


def free_card_bytes(name: str) -> int | None:
    """The free memory of the chosen device, or None if that is the processor."""
    return torch.cuda.mem_get_info()[0] if choose_device(name).type == "cuda" else None


def has_bfloat16(device: torch.device) -> bool:
    """Where it is emulated, training in bfloat16 is many times slower, not faster."""
    if device.type == "cuda":
        return bool(torch.cuda.get_device_capability(device)[0] >= 8)
    return bool(torch.backends.cpu.get_cpu_capability() == "AVX512")


@cache
def _card_fault() -> str:
    """Why there is no card to use, if so.

    torch also calls a card available that it has no code for, so a small convolution is tried.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            if not torch.cuda.is_available():
                return "torch finds none"
            ones = torch.ones((1, 1, 3, 3, 3), device="cuda")
            torch.nn.functional.conv3d(ones, ones).item()
    except RuntimeError as error:
        return str(error).strip().partition("\n")[0]
    return ""
