"""Train a tagger, and keep the epoch that is best on the dev set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import torch

from ..columns import Passage
from ..compute import by_length, rate_at
from ..features import Transformer
from ..muon import Muon, like_adam
from .examples import Example, Reading, to_examples
from .model import Tagger
from .scoring import evaluate
from .variation import Variation


@dataclass(frozen=True, kw_only=True)
class Training:
    #: By default, as `default_epochs` says.
    epochs: int | None = None
    #: Words in a batch.
    batch: int = 512
    #: By default 0.003, or 0.001 for a tagger without an LSTM.
    rate: float | None = None
    #: The rate of a transformer that is fine-tuned.
    encoder_rate: float = 7e-5
    #: The share of the sentences that get other names and misreadings in each epoch. By default
    #: it is half, or none with a frozen transformer, which would have to read them all again.
    varied: float | None = None
    seed: int = 1


def labels_of(passages: Sequence[Passage]) -> list[str]:
    return sorted({entity.label for passage in passages for entity in passage.entities})


def default_epochs(tagger: Tagger, passages: Sequence[Passage]) -> int:
    """A small corpus is read more often than a large one."""
    tokens = sum(len(passage.tokens) for passage in passages)
    if any(isinstance(one, Transformer) and not one.frozen for one in tagger.features):
        return min(max(round(200_000 / tokens), 3), 20)
    return min(max(round(800_000 / tokens), 8), 60)


def train_tagger(
    tagger: Tagger,
    train: Sequence[Passage],
    dev: Sequence[Passage] = (),
    training: Training | None = None,
    *,
    report: Callable[[str], object] = lambda message: None,
) -> None:
    training = training or Training()
    epochs = training.epochs or default_epochs(tagger, train)
    if (varied := training.varied) is None:
        costly = any(isinstance(one, Transformer) and one.frozen for one in tagger.features)
        varied = 0 if costly else 0.5
    if not (examples := list(to_examples(train))):
        raise ValueError("the training data has no visible characters")
    tagger.remember([one.words for one in examples] + [Reading(one.tokens).words for one in dev])
    tagger.standardise([one.words for one in examples[:: len(examples) // 500 + 1]])
    torch.manual_seed(training.seed)
    rng, vary = np.random.default_rng(training.seed), Variation(examples, training.seed)
    optimisers = _optimisers(tagger, training)
    groups = [(group, group["lr"]) for one in optimisers for group in one.param_groups]
    weights = [weight for group, _ in groups for weight in group["params"]]
    best, kept = -1.0, []
    for epoch in range(epochs):
        chosen = rng.random(len(examples)) < varied
        # Only a batch of unchanged sentences can use the remembered features.
        batches = _batches(list(compress(examples, ~chosen)), training.batch, rng)
        batches += _batches(list(map(vary, compress(examples, chosen))), training.batch, rng)
        total = 0.0
        tagger.train()
        for step, place in enumerate(rng.permutation(len(batches))):
            for group, rate in groups:
                group["lr"] = rate * rate_at(
                    (epoch + (step + 0.5) / len(batches)) / epochs, 0.05, 0.9
                )
            loss = tagger.loss(batches[place]) / training.batch
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1)
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
            total += loss.item()
        tagger.eval()
        message = f"epoch {epoch + 1} of {epochs}: loss {total / len(batches):.4f}"
        if dev:
            f1 = evaluate(tagger, dev)["f1"]
            message += f", dev F1 {100 * f1:.2f}"
            if f1 >= best:
                best, kept = f1, [weight.detach().clone() for weight in weights]
        report(message)
    for weight, value in zip(weights, kept, strict=False):
        weight.data.copy_(value)


def _optimisers(tagger: Tagger, training: Training) -> list[torch.optim.Optimizer]:
    """Muon trains the matrices of the tagger's LSTM, and Adam the rest."""
    tuned, matrices, others = (list[torch.nn.Parameter]() for _ in range(3))
    for name, weight in tagger.named_parameters():
        if name.startswith(("narrow.", "rnn.")) and weight.ndim == 2:
            matrices.append(weight)
        elif weight.requires_grad:
            (tuned if ".encoder." in name else others).append(weight)
    rate = training.rate or (0.003 if tagger.hidden else 0.001)
    groups = [{"params": others, "lr": rate}, {"params": tuned, "lr": training.encoder_rate}]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.1, fused=True)
    if not matrices:
        return [adam]
    return [adam, Muon(matrices, rate, 0.2, like_adam)]


def _batches(examples: list[Example], size: int, rng: np.random.Generator) -> list[list[Example]]:
    lengths = rng.uniform(0.9, 1.1, len(examples)) * [len(one.words) for one in examples]
    return [[examples[n] for n in batch] for batch in by_length(lengths.tolist(), size)]
