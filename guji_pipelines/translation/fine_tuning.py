"""Fine-tune a GPT on sentence pairs, with the trainer of `guji pretrain`."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count, islice
from math import ceil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from guji_components.conversion.converter import Script, convert
from guji_components.grouping import grouped

from ..files import check_output
from ..pretraining.continued.corpus import Survey
from ..pretraining.continued.objectives import IGNORED, Task
from ..pretraining.continued.settings import Settings
from ..pretraining.continued.trainer import Course, Trainer, fit
from .engines import write_record
from .gpt import encode
from .pairs import Pair, is_aligned

#: The dev pairs that the perplexity is measured on, at most.
_HELD_OUT = 500
#: Pairs are sorted by length within this many batches, so that little of a batch is padding.
_POOL = 50

#: A pair's pieces, and how many of them are the source's.
Row = tuple[NDArray[np.int32], int]


def in_script(pairs: Sequence[Pair], script: Script) -> list[Pair]:
    if script == Script.MIXED:
        return in_script(pairs, Script.TRADITIONAL) + in_script(pairs, Script.SIMPLIFIED)
    sides = (convert("\n".join(side), script).split("\n") for side in zip(*pairs, strict=True))
    return list(map(Pair, *sides))


def _task(rows: Sequence[Row]) -> Task:
    """Only the translation is guessed. No piece looks ahead, so the padding changes nothing."""
    ids = np.zeros((len(rows), max(len(pieces) for pieces, _ in rows)), np.int64)
    labels = np.full_like(ids, IGNORED)
    for number, (pieces, given) in enumerate(rows):
        ids[number, : len(pieces)] = pieces
        labels[number, given : len(pieces)] = pieces[given:]
    return ids[:, :-1], labels[:, 1:]


def _batches(rows: Sequence[Row], size: int, seed: int) -> Iterator[list[Row]]:
    rng = np.random.default_rng(seed)
    stream = (rows[n] for _ in count() for n in rng.permutation(len(rows)).tolist())
    batches = min(_POOL, ceil(len(rows) / size))
    while pool := sorted(islice(stream, batches * size), key=lambda row: len(row[0])):
        yield from (pool[n * size : (n + 1) * size] for n in rng.permutation(batches))


def fine_tune(
    settings: Settings,
    train: Sequence[Pair],
    dev: Sequence[Pair],
    script: Script,
    output: Path,
    *,
    pieces_at_once: int = 2048,
    minutes: float = 15,
    report: Callable[[str], None] = print,
) -> None:
    """Write the model in `output`, or go on with the unfinished run that is there."""
    check_output(output)
    aligned = [list(filter(is_aligned, pairs)) for pairs in (train, dev)]
    if not all(aligned):
        raise ValueError("no pairs are aligned. Each line is a sentence, a tab and its translation")
    left_out = len(train) - len(aligned[0])
    train, dev = in_script(aligned[0], script), aligned[1][:: len(aligned[1]) // _HELD_OUT + 1]
    trainer = Trainer(settings, pieces_at_once)
    if trainer.masked:
        raise ValueError(f"{settings.model} is a BERT, and translation needs a GPT")

    def rows(pairs: Sequence[Pair]) -> list[Row]:
        found = []
        for block in grouped(pairs, lambda pair: 1, 10_000):
            sides = (encode(trainer.tokenizer, side) for side in zip(*block, strict=True))
            found += [(np.array(a + b, np.int32), len(a)) for a, b in zip(*sides, strict=True)]
        if fitting := [row for row in found if len(row[0]) <= settings.length]:
            return fitting
        raise ValueError(f"no pair fits in a --length of {settings.length}")

    def course(work: Path) -> Course:
        own = rows(train)
        return Course(
            f"{len(own):,} pairs; {left_out:,} misaligned, {len(train) - len(own):,} too long",
            len(own) / settings.batch_size,
            _task(rows(in_script(dev, script))),
            lambda done: map(
                _task, islice(_batches(own, settings.batch_size, settings.seed), done, None)
            ),
        )

    def finish(record: dict) -> None:
        write_record(output, **record, script=script)

    fit(trainer, Survey.of(chain.from_iterable(train)), course, output, finish, minutes, report)
