"""`guji annotate` and `guji punctuate`."""

from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from .options import EMBEDDED, Encoding, Files, Model, Target
from .transfer import transfer


class Output(StrEnum):
    JSONL = "jsonl"
    CONLLU = "conllu"
    EVAHAN = "evahan"


Workers = Annotated[
    int | None, Option("--workers", "-j", min=1, help="Processes to use.", show_default="all cores")
]


def annotate(
    files: Files = None,
    format_: Annotated[
        Output,
        Option(
            "--format",
            "-f",
            help="jsonl: everything, with offsets and confidences, a record to a line of input. "
            "conllu: a word to a row. evahan: word/tag.",
        ),
    ] = Output.JSONL,
    output: Target = None,
    encoding: Encoding = None,
    model: Model = EMBEDDED,
    workers: Workers = None,
) -> None:
    """Find sentences, marks, words, parts of speech and entities.

    Example: guji annotate book.txt --format conllu --output book.conllu
    """
    _run(files, format_, output, encoding, model, workers)


def punctuate(
    files: Files = None,
    output: Target = None,
    encoding: Encoding = None,
    model: Model = EMBEDDED,
    workers: Workers = None,
) -> None:
    """Restore the punctuation of raw text.

    Marks that the text has stay, and a punctuated paragraph gains none. The output is UTF-8.

    Example: guji punctuate book.txt --output punctuated.txt
    """
    _run(files, "punctuated", output, encoding, model, workers)


def _run(
    files: list[Path] | None,
    format_: str,
    output: Path | None,
    encoding: str | None,
    model: str,
    workers: int | None,
) -> None:
    with transfer(files, output, encoding) as (lines, target):
        from .. import streaming

        pieces = streaming.annotate(lines, model, format_, workers or streaming.available_cores())
        with closing(pieces):
            target.writelines(pieces)
