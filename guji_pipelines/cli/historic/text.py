"""The commands that learn from plain text."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from guji_components.extras import require
from guji_flair.smlm import DEFAULT, Kind, Noise

from ...files import new_folder, refuse_as_input
from ...formats.text import UNICODE
from ..options import Files, Target
from ..transfer import transfer
from .options import AsJson, Encoding, Folder, Seed, lines_of, report

_KINDS = (
    "uniform: the target's characters, all as likely. frequency: as often as it has them. "
    "fraktur: the misreadings of Fraktur print, which needs no target."
)
Like = Annotated[
    list[Path] | None,
    Option(help="The target of the noise: OCR text. May be given more than once."),
]
Keep = Annotated[float, Option(min=0, max=1, help="The share of characters that noise keeps.")]
AsWritten = Annotated[
    bool, Option("--as-written", help="Take the text as it is, not as a tagger reads it.")
]
Texts = Annotated[
    list[Path],
    Argument(metavar="TEXT...", help="Plain text, ALTO or PAGE, or folders of .txt and .xml."),
]


def noise(
    files: Files = None,
    kind: Annotated[Kind, Option(help=_KINDS)] = DEFAULT,
    like: Like = None,
    keep: Keep = 0.9,
    seed: Seed = 1,
    output: Target = None,
    encoding: Encoding = None,
) -> None:
    """Add OCR-like noise to clean text, to see what SMLM trains on.

    Example: guji historic noise wikipedia.txt --like newspaper.txt
    """
    refuse_as_input(output, like or ())
    noise = Noise(kind, lines_of(like, encoding), keep=keep, seed=seed)
    with transfer(files, output, encoding, UNICODE) as (lines, written):
        noisy = noise.stream(line.text + line.ending for line in lines)
        written.writelines(line.encode() for line in noisy)


def lm(
    texts: Texts,
    output: Folder,
    backward: Annotated[bool, Option("--backward", help="Read from the end.")] = False,
    start: Annotated[
        str | None,
        Option(help="Continue this model, ours or Flair's, in its own size and direction."),
    ] = None,
    kind: Annotated[
        Kind | None,
        Option("--noise", help=f"Train with SMLM. {_KINDS}", show_default=f"{DEFAULT} with --like"),
    ] = None,
    like: Like = None,
    keep: Keep = 0.9,
    hidden: Annotated[int, Option(min=1, help="The LSTM's width.")] = 512,
    epochs: Annotated[int, Option(min=1)] = 1,
    limit: Annotated[int | None, Option(min=1, help="Stop after this many characters.")] = None,
    batch: Annotated[int, Option(min=32, help="Characters in a batch.")] = 4096,
    rate: Annotated[float | None, Option(min=0, show_default="0.008; 0.001 with --start")] = None,
    as_written: AsWritten = False,
    seed: Seed = 1,
    encoding: Encoding = None,
) -> None:
    """Train a character language model. Run the same command again to resume it.

    Example: guji historic lm newspapers/ --start guji-de-forward --output forward
    """
    require("historic", "guji historic lm")
    from guji_flair.lm import Training, train_lm
    from guji_flair.sources import open_lm

    first = open_lm(start) if start else None
    if first and backward and first.settings["forward"]:
        raise ValueError(f"{start} reads forward, so it cannot be continued with --backward")
    smlm = None
    if kind or like:
        smlm = Noise(kind or DEFAULT, lines_of(like, encoding), keep=keep, seed=seed)
    elif keep != 0.9:
        raise ValueError("--keep needs --like or --noise")
    sizes = {"hidden": hidden, "epochs": epochs, "batch": batch, "seed": seed}
    training = Training(
        forward=not backward, limit=limit, rate=rate, as_written=as_written, **sizes
    )
    train_lm(lines_of(texts, encoding), output, training, noise=smlm, start=first, report=report)


def perplexity(
    texts: Texts,
    models: Annotated[
        list[str] | None,
        Option(
            "--lm",
            help="A language model, ours or Flair's. May be given more than once.",
            show_default="the shipped pair",
        ),
    ] = None,
    as_written: AsWritten = False,
    as_json: AsJson = False,
    encoding: Encoding = None,
) -> None:
    """Show how well each language model predicts a text. The lowest, which comes first, fits best.

    Example: guji historic perplexity sample.txt --lm guji-de-forward --lm forward
    """
    require("historic", "guji historic perplexity")
    from guji_flair.compute import best_device
    from guji_flair.lm.text import as_tagged, blocks
    from guji_flair.sources import BACKWARD, FORWARD, open_lm

    results = {}
    for name in models or (FORWARD, BACKWARD):
        lines = lines_of(texts, encoding)
        text = blocks(lines if as_written else as_tagged(lines), 2**17)
        results[name] = open_lm(name).to(best_device()).perplexity(text)
    results = dict(sorted(results.items(), key=lambda item: item[1]["perplexity"]))
    if as_json:
        print(json.dumps(results, indent=2))
        return
    print("perplexity  unknown")
    for name, result in results.items():
        print(f"{result['perplexity']:10.3f} {result['unknown']:8.2%}  {name}")


def vectors(
    texts: Texts,
    output: Folder,
    width: Annotated[int, Option(min=1)] = 100,
    epochs: Annotated[int, Option(min=1)] = 5,
    words: Annotated[
        int | None,
        Option(min=1, help="Make it small: keep this many words beside the subwords, in 8 bits."),
    ] = None,
    workers: Annotated[int, Option(min=1, help="With more than one, runs differ.")] = 1,
    seed: Seed = 1,
    encoding: Encoding = None,
) -> None:
    """Train FastText word vectors.

    Example: guji historic vectors newspapers/ --output vectors
    """
    require("historic", "guji historic vectors")
    from guji_flair.features import train_vectors

    with new_folder(output) as folder:
        lines = lines_of(texts, encoding)
        trained = train_vectors(lines, width=width, epochs=epochs, workers=workers, seed=seed)
        (trained.shrunk(words) if words else trained).save(folder)
