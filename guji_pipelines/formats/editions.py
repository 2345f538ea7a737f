"""Open a file of any kind that scholars keep texts in, as paragraphs."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from guji_components.units import MAX_LENGTH

from .docx import read_docx
from .paragraphs import Paragraph
from .plain import Layout, read_plain
from .tables import read_table
from .tei import Tei
from .text import STANDARD_INPUT, name_of, read_lines
from .xml import check_size

_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".jsonl", ".ndjson")
_XML = (".xml", ".tei")
SUFFIXES = (".txt", ".docx", *_XML, *_TABLES)
_UNREADABLE = (".doc", ".xls", ".pdf", ".rtf", ".odt", ".ods", ".epub", ".html", ".htm", ".json")


@dataclass(frozen=True)
class Reading:
    """How the user asks for files to be read."""

    encoding: str | None = None
    layout: Layout | None = None
    #: The pairs of brackets that enclose commentary in plain text.
    notes: str = ""
    column: str = "text"

    def __post_init__(self) -> None:
        if len(self.notes) % 2 or len(set(self.notes)) < len(self.notes):
            raise ValueError(f"--notes is {self.notes!r}, not pairs of brackets such as 〈〉（）")


class Edition(NamedTuple):
    paragraphs: Iterator[Paragraph]
    #: The document itself, if it is TEI.
    tei: Tei | None = None


def printable(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def open_edition(
    path: Path, reading: Reading, progress: Callable[[int], Any] = lambda count: None
) -> Edition:
    """The suffix tells the kind. `progress` is told of the bytes read."""
    suffix, name = path.suffix.lower(), name_of(path)
    if suffix in _UNREADABLE:
        raise ValueError(f"{name} is not read; save it as one of {' '.join(SUFFIXES)}")
    if suffix not in SUFFIXES[1:]:
        lines = read_lines(path, reading.encoding, longest=MAX_LENGTH, progress=progress)
        return Edition(_plain(lines, path, reading))
    check_size(size := path.stat().st_size, name)
    progress(size)
    if suffix == ".docx":
        return Edition(read_docx(path.read_bytes(), name, reading.notes))
    if suffix in _XML:
        tei = Tei(path.read_bytes(), name, reading.encoding)
        return Edition(iter(tei.paragraphs), tei)
    table = read_table(path, reading.column, reading.encoding)
    cells = enumerate(table.column(reading.column), table.first)
    return Edition(_cell(text, number, name, reading) for number, text in cells)


def _plain(lines: Iterator[str], path: Path, reading: Reading) -> Iterator[Paragraph]:
    for paragraph in read_plain(lines, name_of(path), reading.layout, reading.notes):
        if paragraph.number == 1 and re.match(r"\s*<(\?xml|TEI\b)", paragraph.text):
            where = "save it in a file" if path == STANDARD_INPUT else "give it a name"
            raise ValueError(f"{name_of(path)} is XML; {where} that ends in .xml")
        yield paragraph


def _cell(text: str, number: int, name: str, reading: Reading) -> Paragraph:
    """A cell is one paragraph, whatever lines it has."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"{name}, row {number}: longer than {MAX_LENGTH:,} characters")
    (paragraph,) = read_plain([text + "\n"], name, Layout.LINES, reading.notes)
    for passage in paragraph:
        passage.number, passage.ending = number, "\n"
    return paragraph
