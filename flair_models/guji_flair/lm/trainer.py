"""Train a character language model, or go on with one that was stopped."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import torch

from ..compute import best_device, rate_at
from ..muon import Muon, like_adam
from ..smlm import Noise
from ..storage import Location, read_tensors, write_tensors
from .model import CharacterLM
from .text import Text, as_tagged

#: The state of an unfinished run, and what it was begun with.
PROGRESS, BEGUN = "unfinished.safetensors", "unfinished.json"
#: A round reads this many blocks, and then the state is saved.
_ROUND = 512
_STEPS = 32
#: One block in this many is held out, but no more than `_MOST_HELD`.
_HELD, _MOST_HELD = 20, 100
_MOST_CHARACTERS = 8000


@dataclass(frozen=True, kw_only=True)
class Training:
    forward: bool = True
    hidden: int = 512
    epochs: int = 1
    #: Stop sooner, after about this many characters.
    limit: int | None = None
    #: Characters in a batch.
    batch: int = 4096
    #: By default 0.008, or 0.001 for a model that is continued.
    rate: float | None = None
    #: Train on the text as it is, and not mostly on the words that a tagger makes of it.
    as_written: bool = False
    seed: int = 1


def train_lm(
    lines: Iterable[str],
    output: Location,
    training: Training | None = None,
    *,
    noise: Noise | None = None,
    start: CharacterLM | None = None,
    report: Callable[[str], object] = lambda message: None,
) -> CharacterLM:
    """Save the model in `output`. Called again after a stop, it goes on where it was.

    With `noise` this is SMLM. `start` is a model to continue, in its own size and direction.
    """
    training, output = training or Training(), Path(output)
    rate = (0.001 if start else 0.008) if training.rate is None else training.rate
    if output.exists() and any(output.iterdir()) and not (output / BEGUN).exists():
        raise ValueError(f"{output} already exists; move it away, or choose another folder")
    with TemporaryFile() as file:
        text = Text(lines if training.as_written else as_tagged(lines, keep_some=True), file)
        if len(text) < 2:
            raise ValueError(f"a language model needs more than {Text.BLOCK:,} characters of text")
        torch.manual_seed(training.seed)
        model = _model_for(text, training, noise, start).to(best_device())
        begun = {"text": text.digest, "noise": noise and noise.settings, **asdict(training)}
        _begin(output, begun | {"model": model.settings})
        _train(model, text, training, rate, noise, output / PROGRESS, report)
    model.save(output)
    (output / BEGUN).unlink()
    (output / PROGRESS).unlink()
    return CharacterLM.load(output)


def _model_for(
    text: Text, training: Training, noise: Noise | None, start: CharacterLM | None
) -> CharacterLM:
    counts = text.counts
    if noise:
        sample = (text[number] for number in range(0, len(text), len(text) // 2000 + 1))
        counts = counts + Counter(chain.from_iterable(noise.stream(sample)))
    # The rarest characters stay out, so that the model learns to meet an unknown one.
    least = max(2, counts.total() // 5_000_000)
    common = [one for one, count in counts.most_common(_MOST_CHARACTERS) if count >= least]
    characters = sorted({*common, "\n", " ", *([*noise.characters, noise.mask] if noise else [])})
    spaced = text.counts[" "] > 0.05 * text.counts.total()
    if start:
        return start.with_characters(characters, spaced=spaced)
    return CharacterLM(
        "".join(characters), forward=training.forward, spaced=spaced, hidden=training.hidden
    )


def _begin(output: Path, settings: dict) -> None:
    settings = json.loads(json.dumps(settings))
    if (output / PROGRESS).exists():
        earlier = json.loads((output / BEGUN).read_bytes())
        if changed := [name for name, value in settings.items() if earlier.get(name) != value]:
            raise ValueError(
                f"{output} was begun with another {changed[0]}, as {output / BEGUN} shows. "
                "Give the same to resume, or choose another folder."
            )
    else:
        output.mkdir(parents=True, exist_ok=True)
        (output / BEGUN).write_text(json.dumps(settings))


def _train(
    model: CharacterLM,
    text: Text,
    training: Training,
    peak: float,
    noise: Noise | None,
    progress: Path,
    report: Callable[[str], object],
) -> None:
    held = np.arange(len(text))[:: max(_HELD, len(text) // _MOST_HELD)]
    rest = np.setdiff1d(np.arange(len(text)), held)
    rng = np.random.default_rng(training.seed)
    order = np.concatenate([rng.permutation(rest) for _ in range(training.epochs)])
    order = order[: training.limit and math.ceil(training.limit / Text.BLOCK)]
    rounds = np.array_split(order, math.ceil(len(order) / _ROUND))
    optimisers = _optimisers(model, peak)
    for number in range(_restore(progress, model, optimisers), len(rounds)):
        read = map(text.__getitem__, rounds[number].tolist())
        ids = model.encode("".join(noise.stream(read, number) if noise else read))
        done = 0
        for losses in model.losses(ids, max(training.batch // _STEPS, 1), _STEPS):
            rate = peak * rate_at((number + done / len(ids)) / len(rounds), 0.02, 0.7)
            done += len(losses)
            losses.mean().backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = rate
                optimiser.step()
                optimiser.zero_grad()
        _keep(progress, number + 1, model, optimisers)
        measured = model.perplexity(["".join(map(text.__getitem__, held.tolist()))])
        report(
            f"{(number + 1) / len(rounds):.0%}: held-out perplexity {measured['perplexity']:.3f}"
        )


def _optimisers(model: CharacterLM, rate: float) -> list[torch.optim.Optimizer]:
    """Muon trains the LSTM's matrices, and Adam the rest."""
    matrices = {n: one for n, one in model.named_parameters() if n.startswith("rnn.weight")}
    others = [one for name, one in model.named_parameters() if name not in matrices]
    return [
        Muon(list(matrices.values()), rate, 0.02, like_adam),
        torch.optim.AdamW(others, rate, betas=(0.9, 0.99), weight_decay=0, fused=True),
    ]


def _keep(
    path: Path, done: int, model: CharacterLM, optimisers: list[torch.optim.Optimizer]
) -> None:
    tensors = {"done": torch.tensor(done), **model.state_dict()}
    for name, weight in model.named_parameters():
        for optimiser in optimisers:
            tensors |= {f"{name}/{key}": x for key, x in optimiser.state.get(weight, {}).items()}
    write_tensors(path, tensors)


def _restore(path: Path, model: CharacterLM, optimisers: list[torch.optim.Optimizer]) -> int:
    """Return the number of rounds done."""
    if not path.exists():
        return 0
    tensors = read_tensors(path)
    model.load_state_dict({name: tensors[name] for name in model.state_dict()})
    names = {weight: f"{name}/" for name, weight in model.named_parameters()}
    for optimiser in optimisers:
        for weight in optimiser.param_groups[0]["params"]:
            optimiser.state[weight] = {
                key.removeprefix(names[weight]): value.to(weight.device)
                for key, value in tensors.items()
                if key.startswith(names[weight])
            }
    return int(tensors["done"])
