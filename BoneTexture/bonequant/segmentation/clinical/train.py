"""Training `bones` on simulated CT: `python -m bonequant.segmentation.clinical.train FOLDER`."""

import multiprocessing
import os
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from typing import Annotated

import numpy as np
import torch
import typer
from joblib import cpu_count

from bonequant.image import Array
from bonequant.segmentation.clinical.examples import BACKGROUND, BORDER, JOINT, example
from bonequant.segmentation.clinical.network import NETWORK, fold, logits
from bonequant.segmentation.devices import choose_device, has_bfloat16
from bonequant.segmentation.network import build_network, memory_format
from bonequant.segmentation.segmenter import Segmenter, load_segmenter
from bonequant.segmentation.training.muon import Muon
from bonequant.settings.segmenting import SegmenterSpec
from bonequant.settings.units import Units

POOL = 8_000  # examples kept on the device, where new ones replace the oldest
CLASS_WEIGHTS = (1.0, 4.0, 1.5, 5.0)  # background, border, interior, joint space
CREDIT = (
    "Trained on simulated CT only. Its feet derive from the Visible Human Male surfaces of "
    "Andreassen et al., doi:10.56902/COB.vh.2022.0 (CC BY 4.0)."
)
SPEC = SegmenterSpec(
    name="bones",
    kind="clinical",
    network=NETWORK,
    labels=("border", "interior"),
    voxel_mm=(1.0, 1.0, 1.0),
    patch=(64, 64, 64),
    description=f"Every bone of a clinical CT, apart and unnamed. {CREDIT}",
    units=Units.HU,
)
NAMED = {
    "foot": "The tarsals, metatarsals, tibia and fibula of a foot or ankle CT, with their side.",
    "hip": "The femur and hip bone of a pelvic or hip CT, with their side.",
}


def train(
    folder: Path,
    minutes: float = 60.0,
    start_from: Annotated[Path | None, typer.Option(help="Weights to go on from.")] = None,
    seed: int = 0,
    batch: int = 3,
    size: int = SPEC.patch[0],
    rate: float = 0.0083,
) -> None:
    """Train for a set time, and write bones, foot and hip to FOLDER."""
    device = choose_device()
    torch.manual_seed(seed)
    torch.backends.cudnn.benchmark = True
    network = load_segmenter(start_from).trainable(device) if start_from else build_network(NETWORK)
    network = network.to(device, memory_format=memory_format(3))
    optimiser = Muon(network.parameters(), weight_decay=0.06, momentum=0.9, kernel_step=3)
    norms = [module for module in network.modules() if isinstance(module, torch.nn.BatchNorm3d)]
    start, saved, losses = time.monotonic(), 0.0, []
    for step, (hu, classes) in enumerate(_batches(seed, batch, size, device), 1):
        done = (time.monotonic() - start) / (60 * minutes)
        for norm in norms:
            # Small batches have noisy statistics, so the last steps use those of inference.
            norm.momentum, norm.training = max(1 / step, 0.02), done < 0.75 or step < 100
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
            output = logits(network, hu)
        loss = _loss(output.float(), fold(classes).long())
        network.zero_grad()
        loss.backward()
        losses.append(loss.detach())
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.param_groups[0]["lr"] = rate * min(step / 30, 1, max(1.25 * (1 - done), 0.0))
        optimiser.step()
        if done >= min(saved + 0.05, 1):
            saved, loss, losses = done, torch.stack(losses).mean(), []
            print(f"{done:.0%} of the time, step {step}, loss {loss.item():.4f}", flush=True)
            if not loss.isfinite():
                raise RuntimeError("Training diverged. Lower the rate.")
            save(network, folder)
        if done >= 1:
            return


def save(network: torch.nn.Module, folder: Path) -> None:
    """Write `bones`, and the two segmenters that borrow its weights and add names."""
    Segmenter(SPEC, network.state_dict()).halved().save(folder / "bones.safetensors")
    for name, description in NAMED.items():
        extra = {"weights_of": "bones", "anatomy": name}
        spec = replace(SPEC, name=name, description=f"{description} {CREDIT}", extra=extra)
        Segmenter(spec, {}).save(folder / f"{name}.safetensors")


def _loss(output: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
    """Cross-entropy that stresses joints, plus the Dice loss of the border."""
    weights = torch.tensor(CLASS_WEIGHTS).to(output.device, non_blocking=True)[classes]
    truth = torch.where(classes == JOINT, BACKGROUND, classes)
    log_p = output.log_softmax(-2)
    entropy = -(weights * log_p.gather(-2, truth.unsqueeze(-2)).squeeze(-2)).mean()
    found, wanted = log_p[..., BORDER, :].exp(), truth == BORDER
    return entropy + 0.2 * (1 - 2 * (found * wanted).sum() / (found.sum() + wanted.sum() + 1))


def _batches(
    seed: int, batch: int, size: int, device: torch.device
) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """Endless batches from a pool of examples, which the processor's cores keep renewing."""
    capacity = POOL if device.type == "cuda" else 150 * batch
    scans = torch.empty((capacity, size, size, size), dtype=torch.float16, device=device)
    classes = torch.empty_like(scans, dtype=torch.uint8)
    ready: SimpleQueue[tuple[Array, Array] | BaseException] = SimpleQueue()
    seeds, made, rng = count(seed * 10**7), 0, np.random.default_rng(seed)
    cores = max(cpu_count() - 1, 1)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # for the workers
    with multiprocessing.get_context("spawn").Pool(cores) as workers:
        order = partial(workers.apply_async, example, callback=ready.put, error_callback=ready.put)
        for _ in range(4 * cores):
            order((next(seeds), size))
        while True:
            enough = made + max(batch // 2, 1)  # the workers rest if they outrun the training
            while made < batch or (made < enough and not ready.empty()):
                if isinstance(result := ready.get(), BaseException):
                    raise result
                scans[made % capacity], classes[made % capacity] = map(torch.from_numpy, result)
                order((next(seeds), size))
                made += 1
            chosen = torch.randint(min(made, capacity), (batch,), device=device)
            yield _vary(rng, scans[chosen].float(), classes[chosen])


def _vary(
    rng: np.random.Generator, hu: torch.Tensor, classes: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Swap and flip the axes, and change contrast, offset and noise."""
    axes = (0, *(rng.permutation(3) + 1).tolist())
    flips = [axis for axis in (1, 2, 3) if rng.random() < 0.5]
    hu, classes = (volume.permute(axes).flip(flips) for volume in (hu, classes))
    gain, offset, noise = torch.rand((3, len(hu), 1, 1, 1), device=hu.device)
    hu = hu + (hu - 50).clamp(min=0) * (0.55 * gain - 0.3) + 40 * offset - 20
    return hu + 45 * noise**3 * torch.randn_like(hu), classes


if __name__ == "__main__":
    typer.run(train)
