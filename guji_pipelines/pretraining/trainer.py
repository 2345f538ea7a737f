"""Train the compact encoder or its teacher, with their heads, on any mix of corpora."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from guji_components.compact.module import CompactEncoder
from guji_components.compact.vocabulary import Vocabulary
from guji_components.devices import best_device

from .batches import Sampler
from .checkpoints import load_checkpoint, rate_factor, resume, save_checkpoint
from .dataset import Dataset
from .feeding import feed
from .network import Network
from .optimisers import make_optimisers, step_all
from .recipe import Recipe
from .teacher import Teacher
from .teachers import Teachers

STEPS_PER_CHECKPOINT = 250


def load_vocabulary(corpus: Path) -> Vocabulary:
    with np.load(corpus / "vocabulary.npz") as arrays:
        return Vocabulary(**arrays)


def make_samplers(recipe: Recipe, stage: str, corpus: Path) -> list[Sampler]:
    if stage not in recipe.stages:
        raise ValueError(f"no stage {stage!r}; the recipe has {', '.join(recipe.stages)}")
    return [
        Sampler(
            Dataset.load(corpus / f"{source.name}.npz"),
            source,
            gap=recipe.shape_of(stage).gap,
            seed=[recipe.seed, number, *stage.encode()],
        )
        for number, source in enumerate(recipe.stages[stage].sources)
    ]


def _taught(sampler: Sampler, teachers: Teachers) -> dict[str, Tensor]:
    """Labels by a model stay on the training device: for all the raw text they are many GB."""
    if not sampler.source.taught:
        return {x: torch.from_numpy(y).to(teachers.device) for x, y in sampler.data.taught.items()}
    if len(teachers.networks) < 2:
        raise ValueError("this stage needs --teacher for the pretrained teacher, then a tuned one")
    return teachers.label(sampler.data)


def train(
    recipe: Recipe,
    stage_name: str,
    corpus: Path,
    output: Path,
    *,
    start: Path | None = None,
    teachers: Sequence[Path] = (),
    compiled: bool = False,
    report: Callable[[str], None] = print,
) -> None:
    """Run one stage of a recipe, saving to `output` as it goes and resuming from there.

    `start` is the checkpoint of an earlier stage.
    """
    vocabulary = load_vocabulary(corpus)
    samplers = make_samplers(recipe, stage_name, corpus)
    stage, device = recipe.stages[stage_name], best_device()
    torch.set_flush_denormal(True)
    # Adagrad warns unless this is said.
    torch.sparse.check_sparse_tensor_invariants.disable()
    torch.backends.cuda.matmul.allow_tf32 = True
    labelling = Teachers(recipe, vocabulary, teachers, compiled)
    taught = [_taught(sampler, labelling) for sampler in samplers]
    classes = {head: n for sampler in samplers for head, n in sampler.classes().items()}
    classes |= {head: chances.shape[1] for own in taught for head, chances in own.items()}

    torch.manual_seed(recipe.seed)
    encoder: CompactEncoder | Teacher
    if stage.teacher:
        vocabulary = replace(vocabulary, ngrams=vocabulary.ngrams[:0])
        encoder = Teacher(recipe.section("teacher"), vocabulary)
    else:
        encoder = CompactEncoder(recipe.shape, vocabulary, sparse=device.type == "cpu")
    encoder.dropout = stage.dropout
    network = Network(encoder, classes).to(device)
    optimisers = make_optimisers(network, stage)
    settings = json.dumps([recipe.seed, asdict(encoder.shape), asdict(stage)])

    step = resume(output, settings, network, optimisers)
    if start and not step:
        saved = load_checkpoint(start)
        fresh = ("encoder.output.", "heads.") if stage.fresh_heads else ()
        kept = {name: w for name, w in saved["network"].items() if not name.startswith(fresh)}
        network.load_state_dict(kept, strict=False)
        # Adagrad would otherwise take a full step the first time that it met each n-gram again.
        if "ngrams" in optimisers.keys() & saved.get("optimisers", ()):
            (state,) = optimisers["ngrams"].state.values()
            state["sum"].copy_(saved["optimisers"]["ngrams"]["state"][0]["sum"])
    if compiled:
        network.speed_up()

    totals: dict[str, list[Tensor]] = defaultdict(list)
    began = time.monotonic()
    with closing(feed(samplers, vocabulary, step, device)) as batches:
        while step < stage.steps:
            torch.manual_seed(recipe.seed * 2**32 + step)
            for name, loss in network.backpropagate(next(batches), taught, stage).items():
                totals[name].append(loss)
            step_all(optimisers, rate_factor(step, stage.steps, stage.decay))
            step += 1
            if step % STEPS_PER_CHECKPOINT == 0 or step == stage.steps:
                save_checkpoint(output, settings, step, network, optimisers)
                losses = (f"{name} {torch.stack(own).mean():.4f}" for name, own in totals.items())
                seconds = time.monotonic() - began
                report(f"step {step}/{stage.steps}  {seconds:.0f} s  {'  '.join(losses)}")
                totals.clear()
