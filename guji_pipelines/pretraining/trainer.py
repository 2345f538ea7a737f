"""Train the compact encoder and its heads on any mix of corpora."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from guji_components.compact.module import CompactEncoder
from guji_components.compact.vocabulary import BIGRAM_BEFORE, CONTEXT, Vocabulary
from guji_components.loss import partial_cross_entropy

from ..files import replace_whole
from .batches import Batch, Sampler
from .dataset import Dataset
from .recipe import Recipe, Stage

#: How many of the most frequent characters the guesser chooses from.
_GUESSED = 6144
_WARM_UP_STEPS = 50
_STEPS_PER_CHECKPOINT = 500


class Network(nn.Module):
    """The encoder, a linear head for each task, and a head that guesses masked characters."""

    def __init__(self, recipe: Recipe, vocabulary: Vocabulary, classes: dict[str, int]) -> None:
        super().__init__()
        self.encoder = CompactEncoder(recipe.shape, vocabulary, sparse=True)
        width = recipe.shape.output
        self.heads = nn.ModuleDict({name: nn.Linear(width, n) for name, n in classes.items()})
        self.guesser = nn.Linear(recipe.shape.width, min(vocabulary.character_rows, _GUESSED))
        # Ids go by frequency, so Zipf's law gives the guesser its prior.
        self.guesser.bias.data = -1.5 * torch.log(torch.arange(self.guesser.out_features) + 100.0)


def load_vocabulary(corpus: Path) -> Vocabulary:
    with np.load(corpus / "vocabulary.npz") as arrays:
        return Vocabulary(**arrays)


def load_checkpoint(path: Path) -> dict:
    return torch.load(path, map_location="cpu", weights_only=True)


def make_samplers(
    recipe: Recipe, stage: str, corpus: Path, vocabulary: Vocabulary
) -> list[Sampler]:
    if stage not in recipe.stages:
        raise ValueError(f"no stage {stage!r}; the recipe has {', '.join(recipe.stages)}")
    return [
        Sampler(
            Dataset.load(corpus / f"{source.name}.npz"),
            source,
            vocabulary,
            gap=recipe.shape.gap,
            seed=[recipe.seed, number, *stage.encode()],
        )
        for number, source in enumerate(recipe.stages[stage].sources)
    ]


def train(
    recipe: Recipe,
    stage_name: str,
    corpus: Path,
    output: Path,
    *,
    start: Path | None = None,
    compiled: bool = False,
    report: Callable[[str], None] = print,
) -> None:
    """Run one stage of a recipe, saving to `output` as it goes and resuming from there.

    `start` is the checkpoint of an earlier stage. Heads that it lacks start afresh.
    """
    vocabulary = load_vocabulary(corpus)
    samplers = make_samplers(recipe, stage_name, corpus, vocabulary)
    stage = recipe.stages[stage_name]
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.set_flush_denormal(True)
    classes = {head: n for sampler in samplers for head, n in sampler.classes().items()}
    torch.manual_seed(recipe.seed)
    network = Network(recipe, vocabulary, classes).to(device)
    network.encoder.dropout = stage.dropout
    optimisers = _optimisers(network, stage)
    settings = json.dumps([recipe.seed, asdict(recipe.shape), asdict(stage)])

    done = 0
    if output.exists():
        saved = load_checkpoint(output)
        if saved["settings"] != settings:
            raise ValueError(
                f"{output} was trained with other settings; move it away to start again"
            )
        network.load_state_dict(saved["network"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        done = saved["step"]
        for sampler in samplers:
            for _ in range(done):
                sampler.take()
    elif start:
        network.load_state_dict(load_checkpoint(start)["network"], strict=False)

    mix = torch.compile(network.encoder.mix, dynamic=False) if compiled else network.encoder.mix
    totals: dict[str, list[float]] = defaultdict(list)
    began = time.monotonic()
    for step in range(done, stage.steps):
        torch.manual_seed(recipe.seed * stage.steps + step)
        batches = [sampler.batch(step) for sampler in samplers]
        for name, loss in _backpropagate(network, mix, batches, stage, device).items():
            totals[name].append(loss)
        factor = min((step + 1) / _WARM_UP_STEPS, 1, (1 - step / stage.steps) / stage.decay)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = factor * group.setdefault("peak", group["lr"])
            optimiser.step()
            optimiser.zero_grad()

        if (step + 1) % _STEPS_PER_CHECKPOINT == 0 or step + 1 == stage.steps:
            state = {"settings": settings, "step": step + 1, "network": network.state_dict()}
            with replace_whole(output) as file:
                torch.save(state | {"optimisers": [one.state_dict() for one in optimisers]}, file)
            losses = "  ".join(f"{name} {np.mean(values):.4f}" for name, values in totals.items())
            report(f"step {step + 1}/{stage.steps}  {time.monotonic() - began:.0f} s  {losses}")
            totals.clear()


def _optimisers(network: Network, stage: Stage) -> list[torch.optim.Optimizer]:
    encoder = network.encoder
    matrices = [p for p in encoder.blocks.parameters() if p.ndim == 2 and min(p.shape) > 15]
    apart = {*matrices, encoder.characters.weight, encoder.ngrams.weight}
    groups = [
        {"params": [p for p in network.parameters() if p not in apart]},
        {"params": [encoder.characters.weight], "lr": stage.character_rate},
    ]
    return [
        torch.optim.Muon(matrices, lr=stage.matrix_rate, weight_decay=stage.weight_decay),
        torch.optim.Adagrad([encoder.ngrams.weight], lr=stage.ngram_rate, eps=1e-5),
        torch.optim.AdamW(groups, lr=stage.rate, betas=(0.9, 0.98), weight_decay=0, fused=True),
    ]


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported()
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _backpropagate(
    network: Network,
    mix: Callable[..., Tensor],
    batches: list[Batch],
    stage: Stage,
    device: torch.device,
) -> dict[str, float]:
    """Add one step's gradients to the network; return the mean loss of each corpus and head."""
    features = torch.from_numpy(np.concatenate([batch.features for batch in batches])).to(device)
    ngrams = features[:, BIGRAM_BEFORE:CONTEXT]
    ngrams *= torch.rand(ngrams.shape, device=device) >= stage.ngram_dropout
    autocast = torch.autocast(device.type, torch.bfloat16, enabled=_has_fast_bfloat16(device))
    with autocast:
        hidden = mix(*network.encoder.embed(features))

    losses, terms = {}, []
    parts = hidden.split([len(batch.features) for batch in batches])
    for source, batch, part in zip(stage.sources, batches, parts, strict=True):
        weight = source.weight / len(features)
        vectors = network.encoder.output(part)[batch.places]
        for head, allowed in batch.targets.items():
            scores = network.heads[head](vectors)
            loss, gradient = partial_cross_entropy(scores.detach().cpu().numpy(), allowed)
            terms.append((scores * torch.from_numpy(gradient).to(device)).sum() * weight)
            losses[f"{source.name}/{head}"] = loss / len(allowed)
        guessed = batch.masked & (batch.ids < network.guesser.out_features)
        if stage.mask_weight and guessed.any():
            with autocast:
                guesses = network.guesser(part[batch.places[guessed]])
            truth = torch.from_numpy(batch.ids[guessed].astype(np.int64)).to(device)
            mean = F.cross_entropy(guesses.float(), truth)
            terms.append(mean * (len(truth) * stage.mask_weight * weight))
            losses[f"{source.name}/masked"] = mean.item()
    torch.stack(terms).sum().backward()
    return losses
