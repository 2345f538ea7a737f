"""Train the small model. It runs without spaCy, and uses a GPU if there is one."""

import json
import math
import random
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from itertools import chain, islice
from pathlib import Path

import torch

from guji_components.devices import autocast, best_device

from ...files import begin_run, fingerprint
from ...pretraining.checkpoints import rate_factor, resume, save_checkpoint
from ...pretraining.optimisers import step_all
from ..pairs import Pair, read_pairs
from ..symbols import FILE, Symbols
from .batches import Batch, Batcher
from .lengths import Lengths
from .loss import Loss
from .network import Shape, build, make_optimisers

_CHECKPOINT = "checkpoint.pt"
#: The last share of the steps in which the rate falls, and that which sees the histories alone.
_DECAY, _HISTORIES = 0.7, 0.4
#: Batches in a step. Each has pairs of one length.
_BATCHES = 8


@dataclass(frozen=True, kw_only=True)
class Settings:
    steps: int
    shape: Shape = field(default_factory=Shape)
    #: Symbols in a step, on both sides together.
    step_size: int = 16_000
    rate: float = 0.008
    seed: int = 1


def _mean_loss(summed: Loss, batches: Sequence[Batch]) -> float:
    """Return the loss of a target symbol, and add its gradients if they are being kept."""
    count, total = sum(int((targets != 0).sum()) for *_, targets in batches), 0.0
    device = summed.network.t5.device
    # Under one autocast, the weights are cast once for all the batches.
    with nullcontext() if summed.in_int8 else autocast(device):
        for batch in batches:
            loss = summed(*(torch.from_numpy(x).to(device) for x in batch)) / count
            if loss.requires_grad:
                loss.backward()
            total += loss.item()
    return total


def _course(
    pairs: Sequence[Pair], corpus: Path, batcher: Batcher, settings: Settings
) -> Iterator[Batch]:
    """Yield every batch of the run: first from all the books, and then from the histories."""
    general = round(settings.steps * (1 - _HISTORIES)) * _BATCHES
    everything = batcher.endless(pairs, settings.seed)
    histories = batcher.endless(read_pairs(corpus / "train-histories.tsv"), settings.seed + 1)
    return chain(islice(everything, general), histories)


def train(
    corpus: Path,
    output: Path,
    settings: Settings,
    minutes: float,
    report: Callable[[str], object],
    compiled: bool = False,
) -> None:
    """Write the model in `output`, or go on with the unfinished run that is there."""
    stamp = asdict(settings) | {"pairs": fingerprint(corpus / "train.tsv")}
    work, shape = begin_run(output, stamp, _CHECKPOINT), settings.shape
    pairs, device = read_pairs(corpus / "train.tsv"), best_device()
    if not (work / _CHECKPOINT).exists():
        Symbols.learn(pairs, shape.characters, shape.words, shape.bigrams).save(work)
    symbols = Symbols.load(work)
    torch.manual_seed(settings.seed)
    torch.set_flush_denormal(True)
    model = build(symbols, shape).to(device)
    quick, exact = Loss(model, compiled), Loss(model)
    optimisers = make_optimisers(model, settings.rate)
    done = resume(work / _CHECKPOINT, json.dumps(stamp), model, optimisers)

    batcher = Batcher(symbols, Lengths(pairs), settings.step_size // _BATCHES)
    dev = batcher.of(read_pairs(corpus / "dev.tsv")[::5], random.Random(0))
    batches = islice(_course(pairs, corpus, batcher, settings), done * _BATCHES, None)
    losses, saved = [], time.monotonic()
    for step in range(done, settings.steps):
        losses.append(_mean_loss(quick, list(islice(batches, _BATCHES))))
        if not math.isfinite(losses[-1]):
            raise ValueError("training has diverged; start again with a lower --rate")
        torch.nn.utils.clip_grad_norm_(model.t5.parameters(), 1.0)
        step_all(optimisers, rate_factor(step, settings.steps, _DECAY))
        if time.monotonic() - saved >= 60 * minutes or step + 1 == settings.steps:
            save_checkpoint(work / _CHECKPOINT, json.dumps(stamp), step + 1, model, optimisers)
            with torch.no_grad():
                scores = f"loss {sum(losses) / len(losses):.3f}  dev {_mean_loss(exact, dev):.3f}"
            report(f"step {step + 1}/{settings.steps}  {scores}")
            losses, saved = [], time.monotonic()
    model.save(output)
    shutil.copy(work / FILE, output)
    (output / "training.json").write_text(json.dumps(stamp, indent=2) + "\n", "utf-8")
    shutil.rmtree(work)
