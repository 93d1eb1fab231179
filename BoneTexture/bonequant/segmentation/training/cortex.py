"""Rebuild the built-in `cortex` model from simulated scans alone.

python -m bonequant.segmentation.training.cortex OUTPUT.safetensors
"""

import os
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import typer
from threadpoolctl import threadpool_limits

from bonequant.segmentation.devices import choose_device, has_bfloat16
from bonequant.segmentation.levels import block_means, bone_levels, scaled
from bonequant.segmentation.segmenter import Segmenter
from bonequant.segmentation.training.muon import Muon
from bonequant.segmentation.training.trainer import Trainer, untrained
from bonequant.settings.segmenting import NetworkSettings, SegmenterSpec
from bonequant.simulation.hrpqct import training_block

# It sees 12 slices and labels the middle 4, which quarters the work per slice.
SPEC = SegmenterSpec(
    name="cortex",
    kind="cortex",
    description="Cortical and trabecular bone in HR-pQCT. Trained on simulated scans only.",
    network=NetworkSettings(
        in_channels=12,
        out_channels=12,
        channels=(32, 40, 56, 72, 96, 128),
        strides=(2,) * 5,
        head=16,
    ),
    labels=("cortical", "trabecular"),
    voxel_mm=(0.0705,) * 3,
    tolerance=1.25,
    patch=(12, 352, 352),
)
BLOCK_SHAPE = (18, 352, 352)
PATCHES_PER_BLOCK = 48
FIRST_BLOCKS = 60  # simulated at one a step
POOL = 400  # simulated blocks kept on the device, the oldest making way for the newest


class SimulatedBlocks(torch.utils.data.Dataset):
    def __getitem__(self, seed: int) -> tuple[torch.Tensor, torch.Tensor]:
        scan, classes = training_block(seed, BLOCK_SHAPE)
        levels = bone_levels(block_means(scan))
        # A block may hold less bone than the whole scan that sets the window in use.
        window = (levels.soft, max(levels.dense, 400))
        return torch.from_numpy(scaled(scan, window)).half(), torch.from_numpy(classes)


def rebuild(
    output: Path,
    minutes: float = 55.0,
    batch_size: int = 6,
    side: int = 192,
    learning_rate: float = 0.003,
    seed: int = 0,
) -> None:
    """Train for a fixed time on patches of `side` voxels, while the other cores simulate scans."""
    workers = int(np.clip((os.cpu_count() or 1) - 2, 0, 14))
    seeds = range(seed * 10**7, (seed + 1) * 10**7)
    loader = torch.utils.data.DataLoader(
        SimulatedBlocks(), None, sampler=seeds, num_workers=workers
    )
    with threadpool_limits(1, "blas"):  # the workers inherit this
        blocks = iter(loader)
    trainer = Trainer(untrained(SPEC, seed), choose_device(), learning_rate, settle_at=0.12)
    trainer.optimiser = Muon(trainer.network.parameters(), weight_decay=0.03)
    trainer.bfloat = has_bfloat16(trainer.device)
    torch.backends.cudnn.benchmark = True
    rng = np.random.default_rng(seed)
    pool: deque[list[torch.Tensor]] = deque(maxlen=POOL)
    losses: list[torch.Tensor] = []
    began, steps = time.monotonic(), 0
    while (done := (time.monotonic() - began) / 60 / minutes) < 1:
        if steps % max(PATCHES_PER_BLOCK // batch_size, 1) == 0 or len(pool) < FIRST_BLOCKS:
            pool.append([part.to(trainer.device) for part in next(blocks)])
        losses.append(trainer.step(*_batch(pool, batch_size, side, rng), done))
        steps += 1
        if steps % 200 == 0:
            print(f"{done:4.0%}  step {steps}  loss {torch.stack(losses).mean():.4f}", flush=True)
            losses.clear()
            Segmenter(SPEC, trainer.weights()).halved().save(output)
    Segmenter(SPEC, trainer.weights()).halved().save(output)


def _batch(
    pool: Sequence[list[torch.Tensor]], size: int, side: int, rng: np.random.Generator
) -> tuple[torch.Tensor, torch.Tensor]:
    """Random patches, mirrored at random, each with another gain and offset."""
    patches = [_patch(pool[block], side, rng) for block in rng.integers(len(pool), size=size)]
    flips = [axis for axis in (1, 2, 3) if rng.random() < 0.5]
    images, classes = (torch.stack(parts).flip(flips) for parts in zip(*patches, strict=True))
    if rng.random() < 0.5:
        images, classes = images.mT, classes.mT
    gain, offset = torch.randn(2, size, 1, 1, 1, device=images.device)
    return torch.addcmul(0.025 * offset, images, torch.exp(0.18 * gain)), classes


def _patch(block: list[torch.Tensor], side: int, rng: np.random.Generator) -> list[torch.Tensor]:
    """Of a few places, the one with the most outline."""
    shape = np.array([SPEC.patch[0], side, side])
    starts = rng.integers(BLOCK_SHAPE - shape + 1, size=(rng.integers(1, 5), 3))
    patches = [[part[tuple(map(slice, at, at + shape))] for part in block] for at in starts]
    return max(
        patches, key=lambda patch: sum(patch[1][6].diff(dim=d).count_nonzero() for d in (0, 1))
    )


if __name__ == "__main__":
    typer.run(rebuild)
