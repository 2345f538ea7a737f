"""Continued pretraining: a course of windows cut from running text."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from guji_components.transformer.checkpoints import sentence_files

from ...files import check_output
from .corpus import Survey, read_pieces, shuffled_windows, write_pieces
from .objectives import Task, causal_task, masked_task
from .settings import Settings
from .trainer import Course, Trainer, fit


def course_of(trainer: Trainer, pieces: NDArray, held_out: NDArray) -> Course:
    settings = trainer.settings
    span = settings.length + (-2 if trainer.masked else 1)

    def task(windows: NDArray[np.int64], *seed: int) -> Task:
        if not trainer.masked:
            return causal_task(windows)
        return masked_task(windows, trainer.tokenizer, settings.mask, np.random.default_rng(seed))

    def tasks(done: int) -> Iterator[Task]:
        batches = shuffled_windows(pieces, span, settings.batch_size, settings.seed, done)
        return (task(one, settings.seed, 1, step) for step, one in enumerate(batches, done))

    width = min(span, len(held_out))
    windows = held_out[: len(held_out) // width * width].reshape(-1, width).astype(np.int64)
    description = f"{len(pieces):,} pieces, {len(held_out):,} held out"
    return Course(description, len(pieces) / (span * settings.batch_size), task(windows, 0), tasks)


def pretrain(
    settings: Settings,
    paragraphs: Callable[[], Iterable[str]],
    output: Path,
    *,
    pieces_at_once: int = 2048,
    minutes: float = 15,
    report: Callable[[str], None] = print,
) -> None:
    """Write the trained model in `output`, or go on with the unfinished run that is there."""
    check_output(output)
    trainer = Trainer(settings, pieces_at_once)
    if trainer.accelerator.is_main_process:
        report("reading the text")
    survey = Survey.of(paragraphs())

    def course(work: Path) -> Course:
        if trainer.accelerator.is_main_process and not (work / "train").exists():
            write_pieces(paragraphs(), survey, trainer.tokenizer, work)
        trainer.accelerator.wait_for_everyone()
        return course_of(trainer, read_pieces(work / "train"), read_pieces(work / "held-out"))

    def finish(record: dict[str, Any]) -> None:
        # A sentence encoder is still pooled as one, so that it compares with its original.
        for name, content in sentence_files(settings.model).items():
            (output / name).parent.mkdir(exist_ok=True)
            (output / name).write_bytes(content)
        (output / "pretraining.json").write_text(json.dumps(record, indent=2) + "\n", "utf-8")

    fit(trainer, survey, course, output, finish, minutes, report)
