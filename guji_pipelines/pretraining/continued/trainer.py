"""Train a masked or causal language model further, in one process or several."""

import json
import math
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from numpy.typing import NDArray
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
    sentence_files,
)

from ...files import begin_run, check_output, fingerprint
from ..checkpoints import rate_factor, resume, save_checkpoint
from .corpus import Survey, read_pieces, shuffled_windows, write_pieces
from .objectives import IGNORED, Loss, Task, causal_task, is_masked, masked_task
from .settings import Settings
from .vocabulary import extend, missing_characters

#: The other processes wait this long for the first to tokenise the corpus.
_PATIENCE = timedelta(days=1)
#: No sound model has a mean loss near this.
_DIVERGED = 100
_CHECKPOINT = "checkpoint.pt"
_DECAY, _WEIGHT_DECAY = 0.5, 0.01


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
        self.windows_at_once = max(pieces_at_once // settings.length, 1)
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
        #: The pieces of text in a window.
        self.span = settings.length + (-2 if self.masked else 1)
        self.loss = Loss(self.model)

    def _task(self, windows: NDArray[np.int64], *seed: int) -> Task:
        if not self.masked:
            return causal_task(windows)
        rng = np.random.default_rng(seed)
        return masked_task(windows, self.tokenizer, self.settings.mask, rng)

    def _own_parts(self, task: Task) -> Iterator[list[torch.Tensor]]:
        """Yield this process's share of a batch, in parts that fit the memory."""
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        own = np.arange(rank, len(task[0]), processes)
        for start in range(0, len(own), self.windows_at_once):
            rows = own[start : start + self.windows_at_once]
            yield [torch.from_numpy(array[rows]).to(self.accelerator.device) for array in task]

    def _sum(self, value: float) -> float:
        """Add up a number over all processes."""
        return float(self.accelerator.reduce(torch.tensor(value, device=self.accelerator.device)))

    @torch.no_grad()
    def perplexity(self, pieces: NDArray) -> float:
        """The masks are the same each time."""
        span = min(self.span, len(pieces))
        windows = pieces[: len(pieces) // span * span].reshape(-1, span).astype(np.int64)
        task = self._task(windows, 0)
        self.loss.eval()
        with autocast(self.accelerator.device):
            total = sum((self.loss(*part).item() for part in self._own_parts(task)), 0.0)
        self.loss.train()
        mean = self._sum(total) / max(np.sum(task[1] != IGNORED), 1)
        if not mean < _DIVERGED:
            raise ValueError("training has diverged; start again with a lower --rate")
        return math.exp(mean)

    def _backpropagate(self, shared: torch.nn.Module, windows: NDArray, step: int) -> float:
        """Add a step's gradients, and return this process's share of its mean loss."""
        task = self._task(windows, self.settings.seed, 1, step)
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

    def train(self, folder: Path, stamp: str, minutes: float, report: Callable) -> dict[str, Any]:
        """Train on the pieces in `folder`, saving there every few `minutes`. Return the figures."""
        settings, checkpoint = self.settings, folder / _CHECKPOINT
        pieces, held_out = read_pieces(folder / "train"), read_pieces(folder / "held-out")
        per_step = self.span * settings.batch_size
        steps = settings.steps or math.ceil(settings.epochs * len(pieces) / per_step)
        self.loss.to(self.accelerator.device)
        before = self.perplexity(held_out)
        report(f"{len(pieces):,} pieces, {len(held_out):,} held out; perplexity {before:.2f}")

        weights = list(self.model.parameters())
        groups = [
            {"params": [w for w in weights if w.dim() > 1], "weight_decay": _WEIGHT_DECAY},
            {"params": [w for w in weights if w.dim() <= 1], "weight_decay": 0.0},
        ]
        optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-6, fused=True)
        if done := resume(checkpoint, stamp, self.model, {"all": optimiser}):
            report(f"resuming after step {done}")
        shared = self.accelerator.prepare_model(self.loss)
        batches = shuffled_windows(pieces, self.span, settings.batch_size, settings.seed, done)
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
    torch.set_flush_denormal(True)
    trainer = Trainer(settings, pieces_at_once)
    accelerator, tokenizer, model = trainer.accelerator, trainer.tokenizer, trainer.model
    report = report if accelerator.is_main_process else lambda line: None

    report("reading the text")
    survey = Survey.of(paragraphs())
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

    if accelerator.is_main_process and not (work / "train").exists():
        write_pieces(paragraphs(), survey, tokenizer, work)
    accelerator.wait_for_everyone()

    figures = trainer.train(work, json.dumps(stamp), minutes, report)
    if accelerator.is_main_process:
        model.config.update(trainer.dropouts)
        model.save_pretrained(output)
        tokenizer.save_pretrained(output)
        # A sentence encoder is still pooled as one, so that it compares with its original.
        for name, content in sentence_files(settings.model).items():
            (output / name).parent.mkdir(exist_ok=True)
            (output / name).write_bytes(content)
        record = asdict(settings) | figures | {"masked": trainer.masked, "added_characters": added}
        (output / "pretraining.json").write_text(json.dumps(record, indent=2) + "\n", "utf-8")
        shutil.rmtree(work)
    report(f"wrote {output}; held-out perplexity {figures['perplexity']:.2f}")
    accelerator.end_training()
