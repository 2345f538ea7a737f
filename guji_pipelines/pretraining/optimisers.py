"""The optimisers of the compact encoder and its teacher."""

import torch

from guji_components.compact.module import CompactEncoder
from guji_flair.muon import Muon

from .network import Network
from .recipe import Stage


def step_all(optimisers: dict[str, torch.optim.Optimizer], factor: float) -> None:
    """Take a step at `factor` times each peak rate."""
    for optimiser in optimisers.values():
        for group in optimiser.param_groups:
            group["lr"] = factor * group.setdefault("peak", group["lr"])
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
