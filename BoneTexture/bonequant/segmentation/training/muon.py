"""Muon, an optimiser that suits a training of few steps. torch's own takes no convolutions."""

from collections.abc import Iterable

import torch

from bonequant.segmentation.devices import has_bfloat16

# These take the singular values of a matrix towards 1 in five Newton-Schulz steps.
QUINTIC = (3.4445, -4.7750, 2.0315)
ADAM_SIZED = 0.2  # the root mean square of a typical Adam step, over the learning rate


class Muon(torch.optim.AdamW):
    """Moves each kernel along its orthogonalised momentum, and all else as AdamW does.

    `kernel_step` is every kernel's spectral step, over the learning rate. Without it, each moves
    about as far as Adam would move it.
    """

    def __init__(
        self,
        parameters: Iterable[torch.Tensor],
        *,
        lr: float = 0.001,
        weight_decay: float = 0.0,
        momentum: float = 0.95,
        kernel_step: float | None = None,
    ) -> None:
        super().__init__(parameters, lr=lr, weight_decay=weight_decay)
        self._momentum, self._kernel_step = momentum, kernel_step

    @torch.no_grad()
    def step(self, closure: None = None) -> None:
        (group,) = self.param_groups
        for kernel in (weights for weights in group["params"] if weights.ndim > 1):
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
            ahead = kernel.grad.lerp(
                momentum.lerp_(kernel.grad, 1 - self._momentum), self._momentum
            )
            direction = orthogonalised(ahead.flatten(1))
            kernel.mul_(1 - group["lr"] * group["weight_decay"])
            size = group["lr"] * (self._kernel_step or ADAM_SIZED * max(direction.shape) ** 0.5)
            kernel.sub_(direction.reshape(kernel.shape), alpha=size)
            kernel.grad = None
        super().step()


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    first, third, fifth = QUINTIC
    matrix = matrix / (matrix.norm() + 1e-12)
    matrix = matrix.bfloat16() if has_bfloat16(matrix.device) else matrix
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, third * gram + fifth * gram @ gram, matrix, beta=first)
    return matrix.float()
