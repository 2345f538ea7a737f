"""Train a masked or causal language model further, in one process or several."""

import json
import math
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from tqdm import trange
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

from guji_components.conversion.converter import embedded_converter
from guji_components.devices import autocast
from guji_components.transformer.checkpoints import (
    SCRIPT_KEY,
    fetching,
    load_weights,
    longest_input,
    quiet,
)

from ...files import begin_run, fingerprint
from ..checkpoints import rate_factor, resume, save_checkpoint
from .corpus import Survey
from .objectives import IGNORED, Loss, Task, is_masked
from .settings import Settings
from .vocabulary import extend, missing_characters

#: The other processes wait this long for the first to tokenise the corpus.
_PATIENCE = timedelta(days=1)
#: No sound model has a mean loss near this.
_DIVERGED = 100
_CHECKPOINT = "checkpoint.pt"
_DECAY, _WEIGHT_DECAY = 0.5, 0.01


class Course(NamedTuple):
    """What a model is trained on."""

    description: str
    steps_in_epoch: float
    held_out: Task
    #: Yields the task of each step, from the one that it is given.
    tasks: Callable[[int], Iterator[Task]]


class Trainer:
    """A step's batch depends only on the settings, so any number of processes can resume a run."""

    def __init__(self, settings: Settings, pieces_at_once: int) -> None:
        handlers = [
            InitProcessGroupKwargs(timeout=_PATIENCE),
            DistributedDataParallelKwargs(broadcast_buffers=False),
        ]
        # The precision is ours to choose. A user's fp16 setting would need its loss scaled.
        self.accelerator = Accelerator(
            cpu=not torch.cuda.is_available(), mixed_precision="no", kwargs_handlers=handlers
        )
        if settings.batch_size < self.accelerator.num_processes:
            raise ValueError("--batch-size is shared out, so it needs a window for each process")
        self.settings = settings
        self.pieces_at_once = pieces_at_once
        with fetching(settings.model):
            config = AutoConfig.from_pretrained(settings.model)
        self.masked = is_masked(config)
        torch.manual_seed(settings.seed)
        #: The checkpoint's own rates, which the trained model is saved with.
        self.dropouts = {
            name: rate
            for name, rate in config.to_dict().items()
            if name.endswith(("dropout", "dropout_prob", "pdrop")) and isinstance(rate, float)
        }
        if settings.dropout is not None:
            config.update(dict.fromkeys(self.dropouts, settings.dropout))
        with fetching(settings.model):
            self.tokenizer = AutoTokenizer.from_pretrained(settings.model)
            kind: Any = AutoModelForMaskedLM if self.masked else AutoModelForCausalLM
            self.model = load_weights(kind, settings.model, config=config)
        if settings.length > (longest := longest_input(self.model)):
            raise ValueError(
                f"--length is {settings.length}, but the model reads at most {longest}"
            )
        self.loss = Loss(self.model)

    def _own_parts(self, task: Task) -> Iterator[list[torch.Tensor]]:
        """Yield this process's share of a batch, in parts that fit the memory."""
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        own = np.arange(rank, len(task[0]), processes)
        at_once = max(self.pieces_at_once // task[0].shape[1], 1)
        for start in range(0, len(own), at_once):
            rows = own[start : start + at_once]
            yield [torch.from_numpy(array[rows]).to(self.accelerator.device) for array in task]

    def _sum(self, value: float) -> float:
        """Add up a number over all processes."""
        return float(self.accelerator.reduce(torch.tensor(value, device=self.accelerator.device)))

    @torch.no_grad()
    def perplexity(self, task: Task) -> float:
        self.loss.eval()
        with autocast(self.accelerator.device):
            total = sum((self.loss(*part).item() for part in self._own_parts(task)), 0.0)
        self.loss.train()
        mean = self._sum(total) / max(int(np.sum(task[1] != IGNORED)), 1)
        if not mean < _DIVERGED:
            raise ValueError("training has diverged; start again with a lower --rate")
        return math.exp(mean)

    def _backpropagate(self, shared: torch.nn.Module, task: Task, step: int) -> float:
        """Add a step's gradients, and return this process's share of its mean loss."""
        count, parts = max(np.sum(task[1] != IGNORED), 1), list(self._own_parts(task))
        torch.manual_seed(hash((self.settings.seed, step, self.accelerator.process_index)))
        total = 0.0
        for part in parts:
            with nullcontext() if part is parts[-1] else self.accelerator.no_sync(shared):
                with autocast(self.accelerator.device):
                    loss = shared(*part) / count
                # The processes' gradients get averaged, and their sum is wanted.
                (loss * self.accelerator.num_processes).backward()
            total += loss.item()
        return total

    def train(
        self, course: Course, checkpoint: Path, stamp: str, minutes: float, report: Callable
    ) -> dict[str, Any]:
        """Save `checkpoint` every few `minutes`. Return the figures."""
        settings, held_out = self.settings, course.held_out
        steps = settings.steps or math.ceil(settings.epochs * course.steps_in_epoch)
        self.loss.to(self.accelerator.device)
        before = self.perplexity(held_out)
        report(f"{course.description}; perplexity {before:.2f}")

        weights = list(self.model.parameters())
        groups = [
            {"params": [w for w in weights if w.dim() > 1], "weight_decay": _WEIGHT_DECAY},
            {"params": [w for w in weights if w.dim() <= 1], "weight_decay": 0.0},
        ]
        optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-6, fused=True)
        if done := resume(checkpoint, stamp, self.model, {"all": optimiser}):
            report(f"resuming after step {done}")
        shared = self.accelerator.prepare_model(self.loss)
        batches = course.tasks(done)
        losses, saved = [], time.monotonic()
        hidden = None if self.accelerator.is_main_process else True
        for step in trange(done, steps, initial=done, total=steps, leave=False, disable=hidden):
            losses.append(self._backpropagate(shared, next(batches), step))
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            for group in optimiser.param_groups:
                group["lr"] = settings.rate * rate_factor(step, steps, _DECAY)
            optimiser.step()
            optimiser.zero_grad()
            if self._sum(float(time.monotonic() - saved >= 60 * minutes)) and step + 1 < steps:
                loss, now = self._sum(float(np.mean(losses))), self.perplexity(held_out)
                if self.accelerator.is_main_process:
                    save_checkpoint(checkpoint, stamp, step + 1, self.model, {"all": optimiser})
                report(f"step {step + 1}/{steps}  loss {loss:.3f}  perplexity {now:.2f}")
                losses, saved = [], time.monotonic()
        after = self.perplexity(held_out)
        return {"steps": steps, "perplexity_before": before, "perplexity": after}


def fit(
    trainer: Trainer,
    survey: Survey,
    course: Callable[[Path], Course],
    output: Path,
    finish: Callable[[dict[str, Any]], None],
    minutes: float,
    report: Callable[[str], None],
) -> None:
    """Write the trained model in `output`, or go on with the unfinished run that is there.

    `course` is given a folder to work in, once the vocabulary is whole. `finish` is given the
    run's settings and figures, once the model is saved.
    """
    torch.set_flush_denormal(True)
    settings, accelerator = trainer.settings, trainer.accelerator
    tokenizer, model = trainer.tokenizer, trainer.model
    report = report if accelerator.is_main_process else lambda line: None
    stamp = asdict(settings) | {"model": fingerprint(settings.model), "text": survey.checksum}
    accelerator.wait_for_everyone()
    with accelerator.main_process_first():
        work = begin_run(output, stamp, _CHECKPOINT)
    added = 0
    if settings.extend:
        with quiet():
            added = extend(tokenizer, model, missing_characters(tokenizer, survey.counts))
        report(f"added {added:,} characters to the vocabulary")
    setattr(model.config, SCRIPT_KEY, embedded_converter().script_of(survey.counts).value)

    figures = trainer.train(course(work), work / _CHECKPOINT, json.dumps(stamp), minutes, report)
    if accelerator.is_main_process:
        model.config.update(trainer.dropouts)
        model.save_pretrained(output)
        tokenizer.save_pretrained(output)
        finish(asdict(settings) | figures | {"masked": trainer.masked, "added_characters": added})
        shutil.rmtree(work)
    report(f"wrote {output}; held-out perplexity {figures['perplexity']:.2f}")
    accelerator.end_training()
