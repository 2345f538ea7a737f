"""`guji pretrain`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from tqdm import tqdm
from typer import Option, echo

from guji_components.extras import require
from guji_components.transformer.checkpoints import DEFAULT

from ..files import text_files
from ..formats.text import read_paragraphs
from ..pretraining.continued.settings import Settings
from .options import Encoding, Texts

Output = Annotated[
    Path, Option("--output", "-o", help="The folder to write. An unfinished run there resumes.")
]
Epochs = Annotated[float, Option(min=1e-9, help="Passes over the text.")]
Steps = Annotated[int | None, Option(min=1, help="Steps to take, not --epochs.")]
Rate = Annotated[float, Option(min=0, help="The peak learning rate.")]
Seed = Annotated[int, Option(min=0)]
PiecesAtOnce = Annotated[
    int, Option(min=1, help="How much of a step a process holds in memory. Raise it on a GPU.")
]
SaveEvery = Annotated[float, Option(min=0, help="Minutes between checkpoints.")]


def say(line: str) -> None:
    with tqdm.external_write_mode():
        echo(line)


def pretrain(
    texts: Texts,
    output: Output,
    model: Annotated[
        str, Option("--model", "-m", help="The BERT, RoBERTa or GPT: a hub name or a folder.")
    ] = DEFAULT,
    epochs: Epochs = Settings.epochs,
    steps: Steps = None,
    length: Annotated[int, Option(min=8, help="Pieces in a window.")] = Settings.length,
    batch_size: Annotated[
        int, Option(min=1, help="Windows in a step, over all processes.")
    ] = Settings.batch_size,
    rate: Rate = Settings.rate,
    mask: Annotated[
        float, Option(min=0.01, max=0.9, help="The share of pieces that a BERT guesses.")
    ] = Settings.mask,
    dropout: Annotated[
        float | None,
        Option(min=0, max=0.9, help="One pass over a text needs none.", show_default="the model's"),
    ] = None,
    extend: Annotated[
        bool, Option(help="Add the text's missing characters to the vocabulary.")
    ] = Settings.extend,
    seed: Seed = Settings.seed,
    pieces_at_once: PiecesAtOnce = 2048,
    save_every: SaveEvery = 15,
    encoding: Encoding = None,
) -> None:
    """Train a Hugging Face language model further on your own text.

    Downloads the model unless it is a folder. For several processes, use torchrun or Accelerate.

    Example: guji pretrain corpus/ --model SIKU-BERT/sikuroberta --output my-model
    """
    require("transformers", "guji pretrain")
    files = text_files(texts)
    for path in files:
        if not path.is_file():
            raise ValueError(f"{path} is read twice, so it must be a file, not a pipe")
    from ..pretraining.continued.windows import pretrain

    settings = Settings(
        model=model,
        steps=steps,
        epochs=epochs,
        length=length,
        batch_size=batch_size,
        rate=rate,
        mask=mask,
        dropout=dropout,
        extend=extend,
        seed=seed,
    )
    paragraphs = partial(read_paragraphs, files, encoding)
    pretrain(
        settings, paragraphs, output, pieces_at_once=pieces_at_once, minutes=save_every, report=say
    )
