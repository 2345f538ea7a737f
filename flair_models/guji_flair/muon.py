"""Muon: momentum, made nearly orthogonal before each step.

`torch.optim.Muon` always works in bfloat16, which is many times slower on a CPU that lacks it.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from .compute import autocast

_MOMENTUM = 0.95


def by_shape(rows: int, columns: int) -> float:
    return max(rows / columns, 1) ** 0.5


def like_adam(rows: int, columns: int) -> float:
    """Make a step about as large as Adam's at the same rate."""
    return 0.2 * max(rows, columns) ** 0.5


class Muon(torch.optim.Optimizer):
    def __init__(
        self,
        matrices: list[nn.Parameter],
        rate: float,
        weight_decay: float,
        scale: Callable[[int, int], float] = by_shape,
    ) -> None:
        super().__init__(matrices, {"lr": rate, "weight_decay": weight_decay})
        self.scale = scale

    def _momentum(self, matrix: Tensor) -> Tensor:
        if "momentum_buffer" not in (state := self.state[matrix]):
            state["momentum_buffer"] = torch.zeros_like(matrix)
        return state["momentum_buffer"]

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        # Matrices of one shape go together, as a GPU would otherwise wait for Python.
        alike = defaultdict(list)
        for matrix in group["params"]:
            alike[matrix.shape].append(matrix)
        for (rows, columns), matrices in alike.items():
            gradients, momenta = [x.grad for x in matrices], list(map(self._momentum, matrices))
            torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
            updates = torch.stack(torch._foreach_lerp(gradients, momenta, _MOMENTUM))
            with autocast(updates.device):
                tall = rows > columns
                updates = _orthogonalise(updates.mT).mT if tall else _orthogonalise(updates)
            size = group["lr"] * self.scale(rows, columns)
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_sub_(matrices, updates.float().contiguous().unbind(), alpha=size)


def _orthogonalise(wide: Tensor) -> Tensor:
    """Push all singular values of each matrix towards 1, by Newton-Schulz steps."""
    wide = wide / wide.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = wide @ wide.mT
        wide = wide.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), wide, beta=3.4445)
    return wide
