"""The optimisers of the compact encoder."""

from typing import Any

import torch
from torch import Tensor, nn

from guji_components.compact.module import CompactEncoder

from .recipe import Stage


class Muon(torch.optim.Optimizer):
    """Momentum, made nearly orthogonal before each step.

    `torch.optim.Muon` always works in bfloat16, which is nine times slower on many CPUs.
    This one does so only under autocast.
    """

    def __init__(self, matrices: list[nn.Parameter], rate: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            update = matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.05), 0.95)
            rows, columns = matrix.shape
            if rows > columns:
                update = _orthogonalise(update.T).T * (rows / columns) ** 0.5
            else:
                update = _orthogonalise(update)
            matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=group["lr"])


def _orthogonalise(wide: Tensor) -> Tensor:
    """Push all singular values towards 1, by Newton-Schulz steps."""
    wide = wide / wide.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = wide @ wide.T
        wide = wide.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), wide, beta=3.4445)
    return wide


def make_optimisers(
    network: nn.Module, encoder: CompactEncoder, stage: Stage
) -> dict[str, torch.optim.Optimizer]:
    """Return the optimisers of `network`, which holds `encoder`."""
    matrices = [p for name, p in encoder.blocks.named_parameters() if name.endswith("weight")]
    matrices = matrices if stage.matrix_rate else []
    apart = {*matrices, encoder.characters.weight, encoder.ngrams.weight}
    groups: list[dict] = [
        {"params": [p for p in network.parameters() if p not in apart]},
        {"params": [encoder.characters.weight], "lr": stage.character_rate},
    ]
    optimisers = {
        "ngrams": torch.optim.Adagrad([encoder.ngrams.weight], stage.ngram_rate, eps=1e-5),
        "rest": torch.optim.AdamW(groups, stage.rate, (0.9, 0.98), weight_decay=0, fused=True),
    }
    if matrices:
        optimisers["matrices"] = Muon(matrices, stage.matrix_rate, stage.weight_decay)
    return optimisers
