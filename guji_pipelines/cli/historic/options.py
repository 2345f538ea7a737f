"""Options that several of the commands take."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

from typer import Option

from guji_components.extras import require
from guji_flair.columns import Passage, read_columns

from ...files import text_files
from ...formats.text import UNICODE, read_lines

Folder = Annotated[Path, Option("--output", "-o", help="The folder to write.")]
Seed = Annotated[int, Option(min=0)]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Encoding = Annotated[
    str | None, Option(help="The files' encoding. By default UTF-8 or UTF-16 is detected.")
]
Column = Annotated[str | None, Option(help="The tags' column: a number from 0, or in HIPE a name.")]
Relabel = Annotated[
    list[str] | None,
    Option(metavar="OLD=NEW", help="Rename a label; OLD=O drops it. May be given more than once."),
]


def report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def lines_of(paths: list[Path] | None, encoding: str | None) -> Iterator[str]:
    for path in text_files(paths or [], (".txt", ".xml")):
        if path.suffix.lower() in (".xml", ".alto"):
            require("historic", "reading XML")
            from ...formats.ocr import read_page

            yield from read_page(path, encoding).text.splitlines(keepends=True)
        else:
            yield from read_lines(path, encoding, detect=UNICODE)


def passages_of(
    paths: Iterable[Path] | None,
    column: str | None,
    relabel: list[str] | None,
    encoding: str | None,
) -> list[Passage]:
    pairs = [pair.split("=") for pair in relabel or ()]
    if wrong := [pair for pair in pairs if len(pair) != 2 or not all(pair)]:
        raise ValueError(f"--relabel takes OLD=NEW, not {'='.join(wrong[0])!r}")
    place = int(column) if column and column.isdecimal() else column
    options = {"column": place, "relabel": dict(pairs)}
    return [one for path in paths or () for one in read_columns(path, encoding=encoding, **options)]
