"""`guji translate`, and `guji translation`, which builds its models."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from guji_components.conversion.converter import Script
from guji_components.extras import require

from ..corpora.sources import MANIFEST, Sources
from ..files import new_folder, replace_whole
from ..formats.editions import Reading
from ..pretraining.continued.settings import Settings
from ..task import Task, Translating
from . import options, pretrain
from .options import EMBEDDED, Assets, Encoding, Manifest, absolute
from .running import run

app = Typer(help="Train and score translation models.", no_args_is_help=True)


class Written(StrEnum):
    TRADITIONAL = "traditional"
    SIMPLIFIED = "simplified"


Model = Annotated[
    Path | None,
    Option("--model", "-m", help="A folder from `guji translation`.", show_default="the package's"),
]
Beam = Annotated[int | None, Option(min=1, max=32, help="1 is quickest.", show_default="4")]
Pipeline = Annotated[str, Option(help="The pipeline that finds marks, sentences and names.")]
Pairs = Annotated[Path, Argument(help="The folder that has train.tsv and dev.tsv.")]


def translate(
    files: options.Editions = None,
    side_by_side: Annotated[
        bool, Option("--side-by-side", help="A line for each sentence: it, a tab, its translation.")
    ] = False,
    script: Annotated[Written | None, Option(show_default="that of the input")] = None,
    output: options.FileOrFolder = None,
    dictionary: options.Dictionary = None,
    layout: options.TextLayout = None,
    notes: options.Notes = "",
    column: options.Column = "text",
    encoding: Encoding = None,
    model: Model = None,
    beam: Beam = None,
    pipeline: Pipeline = EMBEDDED,
    workers: options.Workers = None,
) -> None:
    """Translate into modern Chinese, a line for each line. It is a reading aid, and makes errors.

    Example: guji translate chapter.txt --side-by-side
    """
    translating = Translating(absolute(model), beam, script and script.value)
    task = Task(
        pipeline,
        "side-by-side" if side_by_side else "translated",
        absolute(dictionary),
        translating=translating,
    )
    run(files, output, task, Reading(encoding, layout, notes, column), workers)


@app.command()
def prepare(
    output: Annotated[Path, Argument(help="The folder to write.")],
    assets: Assets = Path("assets"),
    manifest: Manifest = MANIFEST,
) -> None:
    """Filter the public sentence pairs, and split them by chapter."""
    from ..translation.pairs import read_chapters, split_pairs, write_pairs

    files = Sources(assets, manifest).archive("classical-modern/parallel")
    for name, pairs in split_pairs(read_chapters(files)).items():
        write_pairs(output / f"{name}.tsv", pairs)
        print(f"{len(pairs):9,}  {name}.tsv")


@app.command()
def train(
    pairs: Pairs,
    output: pretrain.Output,
    model: Annotated[
        str, Option("--model", "-m", help="The GPT: a hub name or a folder.")
    ] = "hsc748NLP/GujiGPT_jian_fan",
    script: Annotated[Script, Option(help="The script to train in; mixed is both.")] = Script.MIXED,
    epochs: pretrain.Epochs = 5,
    steps: pretrain.Steps = None,
    length: Annotated[int, Option(min=8, help="A pair of more pieces is left out.")] = 264,
    batch_size: Annotated[int, Option(min=1, help="Pairs in a step, over all processes.")] = 32,
    rate: pretrain.Rate = Settings.rate,
    seed: pretrain.Seed = Settings.seed,
    pieces_at_once: pretrain.PiecesAtOnce = 2048,
    save_every: pretrain.SaveEvery = 15,
) -> None:
    """Fine-tune a GPT on sentence pairs. Downloads the model unless it is a folder."""
    require("transformers", "guji translation train")
    from ..translation.fine_tuning import fine_tune
    from ..translation.pairs import read_pairs

    sizes = {"length": length, "batch_size": batch_size, "seed": seed}
    settings = Settings(model=model, steps=steps, epochs=epochs, rate=rate, **sizes)  # type: ignore[arg-type]
    own, dev = (read_pairs(pairs / f"{name}.tsv") for name in ("train", "dev"))
    fine_tune(
        settings,
        own,
        dev,
        script,
        output,
        pieces_at_once=pieces_at_once,
        minutes=save_every,
        report=pretrain.say,
    )


@app.command()
def train_small(
    pairs: Annotated[Path, Argument(help="The folder that `guji translation prepare` wrote.")],
    output: pretrain.Output,
    steps: Annotated[int, Option(min=1)] = 4500,
    step_size: Annotated[int, Option(min=100, help="Symbols in a step.")] = 16_000,
    width: Annotated[int, Option(min=64, help="A multiple of 64.")] = 256,
    encoder_layers: Annotated[int, Option(min=1)] = 4,
    decoder_layers: Annotated[int, Option(min=1)] = 2,
    rate: pretrain.Rate = 0.008,
    save_every: pretrain.SaveEvery = 5,
    compiled: options.Compiled = False,
) -> None:
    """Train a small encoder-decoder from nothing, as the package's was."""
    require("transformers", "guji translation train-small")
    from ..translation.small import network, trainer

    layers = {"encoder_layers": encoder_layers, "decoder_layers": decoder_layers}
    shape = network.Shape(width=width, heads=width // 64, **layers)
    settings = trainer.Settings(steps=steps, shape=shape, step_size=step_size, rate=rate)
    trainer.train(pairs, output, settings, save_every, pretrain.say, compiled)


@app.command()
def export(
    trained: Annotated[Path, Argument(help="The folder that `train-small` wrote.")],
    output: Annotated[Path, Argument(help="The folder to write, for `guji translate --model`.")],
    fullness: Annotated[
        float, Option(min=-2, max=2, help="0 asks for the usual length, and more for fuller prose.")
    ] = 0,
) -> None:
    """Make a small model an int8 one, which runs without torch."""
    require("transformers", "guji translation export")
    from ..translation.small.export import export

    with new_folder(output) as folder:
        export(trained, folder, fullness, **json.loads((trained / "training.json").read_bytes()))


@app.command()
def evaluate(
    files: Annotated[list[Path], Argument(help="Lines of a sentence, a tab and its translation.")],
    model: Model = None,
    beam: Beam = None,
    pipeline: Pipeline = EMBEDDED,
    output: Annotated[Path | None, Option("--output", "-o", help="Also write JSON here.")] = None,
) -> None:
    """Print BLEU, chrF and the share of names kept, beside the score of copying the source."""
    require("scores", "guji translation evaluate")
    from ..translation.pairs import read_pairs
    from ..translation.scoring import evaluate

    sets = {str(path): read_pairs(path) for path in files}
    nlp = Task(pipeline, translating=Translating(absolute(model), beam)).load()
    results = {}
    for name, pairs in sets.items():
        results[name] = found = evaluate(nlp, pairs)
        print(f"{name}: {len(pairs):,} pairs\n{'':30}{'model':>9}{'copying':>9}")
        for measure in found["model"]:
            places = 3 if measure.startswith("BLEU") else 2
            cells = (f"{one[measure]:9.{places}f}" for one in found.values() if measure in one)
            print(f"{measure:30}{''.join(cells)}")
    if output:
        with replace_whole(output) as file:
            file.write(json.dumps(results, indent=2).encode() + b"\n")
