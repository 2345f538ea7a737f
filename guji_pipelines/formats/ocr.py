"""Read the text of an OCR file, plain, ALTO or PAGE, and know where each piece of it came from."""

import io
import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

from guji_flair.words import HYPHENS

from .text import STANDARD_INPUT, UNICODE, decode_lines, name_of
from .xml import parse_xml

_XML = re.compile(rb"\W*<(\?xml|!--|!DOCTYPE|(\w+:)?(alto|PcGts|html)\b)")


class Piece(NamedTuple):
    """A line, or in ALTO a String."""

    text: str
    id: str | None = None


#: A block is a list of lines, each a list of pieces.
Block = list[list[Piece]]


@dataclass
class Page:
    text: str = ""
    _starts: list[int] = field(default_factory=list)
    _pieces: list[tuple[int, int, str | None]] = field(default_factory=list)

    def locate(self, start: int, end: int) -> list[dict[str, Any]]:
        """Return each piece that the span touches, with offsets into that piece's own text."""
        parts = []
        first = max(bisect_right(self._starts, start) - 1, 0)
        for number in range(first, bisect_left(self._starts, end)):
            offset, (length, line, name) = self._starts[number], self._pieces[number]
            span = {"start": max(start - offset, 0), "end": min(end - offset, length)}
            if span["start"] < span["end"]:
                parts.append({"line": line, **({"id": name} if name else {}), **span})
        return parts

    def _mark(self, offset: int, piece: Piece, line: int) -> None:
        self._starts.append(offset)
        self._pieces.append((len(piece.text), line, piece.id))


def read_page(path: Path, encoding: str | None = None) -> Page:
    content = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.read_bytes()
    if path.suffix.lower() == ".xml" or _XML.match(content[:400].replace(b"\0", b"")):
        return parse_page(content, name_of(path), encoding)
    lines = list(decode_lines(io.BytesIO(content), name_of(path), encoding, detect=UNICODE))
    page, offset = Page("".join(lines)), 0
    for number, line in enumerate(lines, 1):
        page._mark(offset, Piece(line.rstrip("\r\n")), number)
        offset += len(line)
    return page


def parse_page(content: bytes, name: str, encoding: str | None = None) -> Page:
    root = parse_xml(content, name, encoding)
    kind = etree.QName(root).localname
    if kind not in ("alto", "PcGts"):
        raise ValueError(f"{name} is neither ALTO nor PAGE XML: its root is <{kind}>")
    page, texts, offset, number = Page(), [], 0, 0
    for block in _alto(root) if kind == "alto" else _page(root):
        for line in block:
            number += 1
            for place, piece in enumerate(line):
                if place and not (piece is line[-1] and piece.text in HYPHENS):
                    texts.append(" ")
                    offset += 1
                if piece is not _HYPHEN:
                    page._mark(offset, piece, number)
                texts.append(piece.text)
                offset += len(piece.text)
            # A word may run on into the next column, but otherwise a block ends its sentence.
            ends = line is block[-1] and not (line and line[-1].text.rstrip().endswith(HYPHENS))
            texts.append("\n\n" if ends else "\n")
            offset += len(texts[-1])
    page.text = "".join(texts)
    return page


#: ALTO keeps a line-end hyphen outside its String, or leaves it out.
_HYPHEN = Piece("-")


def _alto(root: Any) -> Iterator[Block]:
    for block in root.iter("{*}TextBlock"):
        lines = []
        for line in block.iter("{*}TextLine"):
            strings = line.findall("{*}String")
            pieces = [Piece(one.get("CONTENT", ""), one.get("ID")) for one in strings]
            if strings and not pieces[-1].text.endswith(HYPHENS):
                broken = strings[-1].get("SUBS_TYPE") == "HypPart1"
                pieces += [_HYPHEN] * (broken or line.find("{*}HYP") is not None)
            lines.append(pieces)
        yield lines


def _index(element: Any) -> int:
    return int(index) if (index := element.get("index", "")).isdecimal() else 0


def _reading_order(group: Any) -> Iterator[str]:
    for member in sorted(group.iterchildren("{*}*"), key=_index):
        if region := member.get("regionRef"):
            yield region
        yield from _reading_order(member)


def _own_text(element: Any) -> str:
    """Of several readings, PAGE's main one has the lowest index."""
    reading = min(element.findall("{*}TextEquiv"), key=_index, default=None)
    return "" if reading is None else reading.findtext("{*}Unicode", "")


def _page(root: Any) -> Iterator[Block]:
    """A region that the reading order leaves out comes last."""
    names = [name for order in root.iter("{*}ReadingOrder") for name in _reading_order(order)]
    ranks = {name: rank for rank, name in enumerate(names)}

    def rank(region: Any) -> int:
        around = (one.get("id") for one in (region, *region.iterancestors()))
        return next((ranks[name] for name in around if name in ranks), len(names))

    for region in sorted(root.iter("{*}TextRegion", "{*}TableCell"), key=rank):
        lines = []
        for line in region.iterchildren("{*}TextLine"):
            parts = [line] if _own_text(line) else line.findall("{*}Word")
            lines.append([Piece(_own_text(part), part.get("id")) for part in parts])
        nested = any(
            _own_text(one)
            for one in region.iterdescendants("{*}TextLine", "{*}Word", "{*}TextRegion")
        )
        yield lines if nested else [[Piece(_own_text(region), region.get("id"))]]
