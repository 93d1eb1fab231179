"""The training step that the built-in cortex model and users' own models share."""

import math

import torch
from monai.losses import DiceCELoss

from bonequant.segmentation.devices import has_bfloat16
from bonequant.segmentation.network import build_network, class_scores
from bonequant.segmentation.segmenter import Segmenter, Weights
from bonequant.settings.segmenting import SegmenterSpec

WARM_UP = 0.03  # of the whole training


def untrained(spec: SegmenterSpec, seed: int) -> Segmenter:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return Segmenter(spec, build_network(spec.network).state_dict())


class Trainer:
    """AdamW on Dice plus cross-entropy. Batches are scan, slice, row, column."""

    def __init__(
        self, start: Segmenter, device: torch.device, learning_rate: float, settle_at: float
    ) -> None:
        """From the share `settle_at` of the training on, batch norms keep their statistics.

        A small batch's own statistics are noisy, and are not the ones that will be used.
        """
        self.spec = start.spec
        self.device = device
        self.network = start.trainable(device)
        self.optimiser = torch.optim.AdamW(self.network.parameters(), learning_rate)
        self._learning_rate = learning_rate
        self._settle_at = settle_at
        self._criterion = DiceCELoss(to_onehot_y=True, softmax=True, batch=True)
        self.bfloat = device.type == "cuda" and has_bfloat16(device)

    def step(self, images: torch.Tensor, classes: torch.Tensor, done: float) -> torch.Tensor:
        """Learn from one batch. The rate warms up, then follows a cosine as `done` goes to 1."""
        share = min(0.1 + done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)
        self.optimiser.param_groups[0]["lr"] = self._learning_rate * share
        self.network.train(done < self._settle_at)
        loss = self._loss(images, classes)
        self.optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.optimiser.step()
        return loss.detach()

    def validate(self, images: torch.Tensor, classes: torch.Tensor) -> float:
        self.network.eval()
        with torch.no_grad():
            return float(self._loss(images, classes))

    def weights(self) -> Weights:
        return {key: w.detach().cpu().clone() for key, w in self.network.state_dict().items()}

    def _loss(self, images: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat):
            scores = class_scores(self.network, self.spec, images.to(self.device)[:, None])
        unlabelled = (classes.shape[1] - scores.shape[2]) // 2
        truth = classes[:, None, unlabelled : unlabelled + scores.shape[2]].to(self.device)
        return self._criterion(scores.float().contiguous(), truth.long())
