"""Read plain text: a paragraph to a line, hard-wrapped, or with Kanripo's markup."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import chain, islice

from guji_components.units import MARKS

from .paragraphs import Builder, Paragraph

#: The layout is judged from this many lines.
_HEAD = 300
#: A woodblock's column holds more than a couplet does.
_WIDTHS = range(15, 101)
_LEAST_FULL_LINES = 6
#: A wrapped paragraph is cut at a line's end once it is this long.
_LONGEST = 200_000
_KANRIPO = re.compile(r"\A#\+[A-Z]+:|\A# -\*- mode: mandoku|<pb:[^<>]+>|¶\s*\Z")
_TAG = r"<(?:pb|md|img):[^<>]*>|¶"
_COMMENT = re.compile(r"#|@[a-z]+\b")
_DOUBLE_LINE = re.compile(r"\(([^()/]*)/([^()]*)\)")
_INDENT = re.compile(r"(?:\*+ |\s)*")
_ENDED = re.compile(r"[。？！；：.?!][」』”’）)]*$")


class Layout(StrEnum):
    LINES = "lines"
    WRAPPED = "wrapped"
    KANRIPO = "kanripo"


def _columns(line: str, kanripo: bool) -> str:
    """Return what takes room in a woodblock's column. Two lines of commentary stand abreast."""
    if kanripo:
        line = "" if _COMMENT.match(line) else re.sub(r"&\w+;", "〓", re.sub(_TAG, "", line))
        line = re.sub(
            "[()]", "", _DOUBLE_LINE.sub(lambda found: max(found.groups(), key=len), line)
        )
    return line.rstrip()


def _width(lines: list[str]) -> int:
    """Return the width that the lines were wrapped at, or 0 if nothing shows that they were."""
    lines = [line for line in lines if line.strip()]
    if not lines:
        return 0
    width = Counter(map(len, lines)).most_common(1)[0][0]
    full = [line for line in lines if abs(len(line) - width) <= 1]
    common = len(full) >= max(0.4 * len(lines), _LEAST_FULL_LINES) and width in _WIDTHS
    widest = sum(len(line) > width + 3 for line in lines) <= len(lines) / 50
    return width * (common and widest and sum(map(bool, map(_ENDED.search, full))) < len(full) / 2)


class Reader:
    """Feeds a builder with text, and with the notes and pages that are marked in it."""

    def __init__(self, name: str, layout: Layout, brackets: str) -> None:
        self.builder, self.kanripo = Builder(name), layout == Layout.KANRIPO
        brackets += "()" * self.kanripo
        self._opens, self._closes = set(brackets[::2]), set(brackets[1::2])
        markup = [*map(re.escape, brackets), *[_TAG, "/"] * self.kanripo]
        self._split = re.compile(f"({'|'.join(markup) or '(?!)'})").split

    def feed(self, text: str) -> None:
        builder = self.builder
        for number, part in enumerate(self._split(text)):
            if number % 2 == 0 or (not builder.current and part in ("/", *self._closes)):
                builder.text(part)
                continue
            builder.markup(part)
            if part in self._opens:
                builder.open_note(continues=self.kanripo)
            elif part in self._closes:
                builder.close_note()
            elif part.startswith("<pb:"):
                builder.page(part[4:-1])


def _by_line(lines: Iterable[str], reader: Reader | None) -> Iterator[Paragraph]:
    for number, line in enumerate(lines, 1):
        text = line.rstrip("\r\n")
        if reader:
            reader.feed(text)
            yield reader.builder.finish(number, line[len(text) :])
        else:
            yield Paragraph(text, number, line[len(text) :])


def _joined(lines: Iterable[str], reader: Reader, width: int, spaced: bool) -> Iterator[Paragraph]:
    """A paragraph ends at a blank line, at a short one, and before one that is indented further.

    In `spaced` text, a blank line says nothing.
    """
    builder, first, ending, ended, indent, last = reader.builder, 0, "", False, 0, ""
    for number, line in enumerate(lines, 1):
        text = line.rstrip("\r\n")
        shown = _columns(text, reader.kanripo)
        margin = len(_INDENT.match(shown)[0])  # type: ignore[index]
        blank = not spaced and not text.strip().strip("¶")
        heading = reader.kanripo and text.startswith("*")
        if first and (ended or blank or heading or (shown and margin >= indent + 2)):
            yield builder.finish(first, ending)
            first, ending, last = 0, "", ""
        builder.markup(ending)
        if reader.kanripo and _COMMENT.match(text):
            builder.markup(text)
        else:
            start = len(_INDENT.match(text)[0])  # type: ignore[index]
            body = text[start:].rstrip()
            builder.markup(text[:start])
            # Words in Latin letters need the space that the line break stood for.
            if shown and (last + body[:1]).isascii() and last.isalnum() and body[:1].isalnum():
                builder.text(" ", in_source=False)
            reader.feed(body)
            builder.markup(text[start + len(body) :])
        first, ending = first or number, line[len(text) :]
        header = not shown and not last
        ended = blank or heading or header or 0 < len(shown) < width - 2 or len(builder) > _LONGEST
        if shown:
            indent, last = margin, shown[-1]
    if first:
        yield builder.finish(first, ending)


def read_plain(
    lines: Iterable[str], name: str, layout: Layout | None = None, brackets: str = ""
) -> Iterator[Paragraph]:
    """`lines` have their endings. `brackets` are the pairs that enclose commentary."""
    lines, head, size = iter(lines), [], 0
    for line in islice(lines, _HEAD):
        head.append(line)
        if (size := size + len(line)) > _LONGEST:
            break
    kanripo = layout == Layout.KANRIPO if layout else any(map(_KANRIPO.search, head))
    shown = [_columns(line, kanripo) for line in head]
    width = _width(shown)
    # Kanripo has woodblock columns, and punctuated editions that give a clause to a line.
    in_clauses = sum(line.endswith(tuple(MARKS)) for line in shown) > sum(map(bool, shown)) / 3
    if not width and (layout == Layout.WRAPPED or (kanripo and not in_clauses)):
        lengths = sorted(len(line) for line in shown if line.strip()) or [0]
        width = int(0.9 * lengths[len(lengths) * 2 // 3])
    if width and not (layout or kanripo):
        said = f"is read as wrapped at {width} characters; --layout lines reads each line alone"
        print(name, said, file=sys.stderr)
    layout = layout or (Layout.KANRIPO if kanripo else Layout.WRAPPED if width else Layout.LINES)
    reader, lines = Reader(name, layout, brackets), chain(head, lines)
    if layout == Layout.LINES:
        return _by_line(lines, reader if brackets else None)
    double = sum(not line for line in shown) >= 0.45 * len(shown)
    return _joined(lines, reader, width, bool(width) and (kanripo or double))
