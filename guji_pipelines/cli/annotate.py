"""`guji annotate` and `guji punctuate`."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..files import replace_whole
from .options import EMBEDDED, Encoding, Model

if TYPE_CHECKING:
    from ..formats.writers import Line


class Output(StrEnum):
    JSONL = "jsonl"
    CONLLU = "conllu"
    EVAHAN = "evahan"


Files = Annotated[
    list[Path] | None,
    Argument(help="Text files, a paragraph to a line. None, or -, reads standard input."),
]
Target = Annotated[
    Path | None,
    Option("--output", "-o", help="Write this file, whole or not at all, not standard output."),
]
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
    from ..formats.text import STANDARD_INPUT

    files = files or [STANDARD_INPUT]
    named = [path for path in files if path != STANDARD_INPUT]
    output = None if output == STANDARD_INPUT else output
    size = sum(path.stat().st_size for path in named)
    for path in named:
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, "is a folder; name the files in it", path)
        if output and output.is_file() and output.samefile(path):
            raise ValueError(f"{output} is also an input; choose another output file")

    from tqdm import tqdm

    from .. import streaming

    # The bar appears after a second, on a terminal that the output is not also written to.
    quiet = not sys.stderr.isatty() or (output is None and sys.stdout.isatty())
    total = size if named == files else None
    with (
        replace_whole(output) if output else nullcontext(sys.stdout.buffer) as target,
        tqdm(total=total, unit="B", unit_scale=True, delay=1, leave=False, disable=quiet) as bar,
    ):
        lines = _lines(files, encoding, bar.update)
        pieces = streaming.annotate(lines, model, format_, workers or streaming.available_cores())
        with closing(pieces):
            target.writelines(pieces)
        target.flush()


def _lines(
    files: list[Path], encoding: str | None, progress: Callable[[int], Any]
) -> Iterator["Line"]:
    from guji_components.language import MAX_LENGTH

    from ..formats.text import read_lines
    from ..formats.writers import Line

    for file_number, path in enumerate(files, 1):
        name = os.fsencode(path).decode(errors="replace") if len(files) > 1 else None
        # Without a line break, a file's last line would run into the next file's first.
        between = "\n" if file_number < len(files) else ""
        lines = read_lines(path, encoding, longest=MAX_LENGTH, progress=progress)
        for number, line in enumerate(lines, 1):
            text = line.rstrip("\r\n")
            yield Line(text, line[len(text) :] or between, number, name, file_number)
