"""The optimisers of the compact encoder and its teacher."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from guji_components.compact.module import CompactEncoder
from guji_components.devices import autocast

from .network import Network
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
        # Matrices of one shape go together, as a GPU would otherwise wait for Python.
        alike = defaultdict(list)
        for matrix in group["params"]:
            alike[matrix.shape].append(matrix)
        for (rows, columns), matrices in alike.items():
            gradients, state = torch.stack([x.grad for x in matrices]), self.state[matrices[0]]
            momentum = state.setdefault("momentum", torch.zeros_like(gradients))
            updates = gradients.lerp(momentum.lerp_(gradients, 0.05), 0.95)
            if rows > columns:
                updates = _orthogonalise(updates.mT).mT * (rows / columns) ** 0.5
            else:
                updates = _orthogonalise(updates)
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_sub_(matrices, updates.float().contiguous().unbind(), alpha=group["lr"])


def _orthogonalise(wide: Tensor) -> Tensor:
    """Push all singular values of each matrix towards 1, by Newton-Schulz steps."""
    wide = wide / wide.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = wide @ wide.mT
        wide = wide.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), wide, beta=3.4445)
    return wide


def step_all(
    optimisers: dict[str, torch.optim.Optimizer], factor: float, device: torch.device
) -> None:
    """Take a step at `factor` times each peak rate."""
    for optimiser in optimisers.values():
        for group in optimiser.param_groups:
            group["lr"] = factor * group.setdefault("peak", group["lr"])
        with autocast(device):
            optimiser.step()
        optimiser.zero_grad()


def make_optimisers(network: Network, stage: Stage) -> dict[str, torch.optim.Optimizer]:
    encoder, optimisers = network.encoder, dict[str, torch.optim.Optimizer]()
    matrices = [p for name, p in encoder.blocks.named_parameters() if name.endswith("weight")]
    apart = {encoder.characters.weight}
    if stage.matrix_rate:
        optimisers["matrices"] = Muon(matrices, stage.matrix_rate, stage.weight_decay)
        apart.update(matrices)
    if isinstance(encoder, CompactEncoder):
        # This damps an n-gram's first few gradients, which are smaller in a larger batch.
        damping = min(1e-5, 0.2 / sum(source.places for source in stage.sources))
        table = encoder.ngrams.weight
        optimisers["ngrams"] = torch.optim.Adagrad([table], stage.ngram_rate, eps=damping)
        apart.add(table)
    groups: list[dict] = [
        {"params": [p for p in network.parameters() if p not in apart]},
        {"params": [encoder.characters.weight], "lr": stage.character_rate},
    ]
    rest = torch.optim.AdamW(groups, stage.rate, (0.9, 0.98), weight_decay=0, fused=True)
    return optimisers | {"rest": rest}
