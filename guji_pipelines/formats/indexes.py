"""Write tables for a spreadsheet: an index of names, and where an edition's marks are doubted."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from guji_components.extensions import JUDOU, insert_marks
from guji_components.units import MARKS

from ..afresh import after_character
from .annotated import Annotated, Passage
from .tables import csv_rows

NAMES = [
    "entity",
    "label",
    "before",
    "after",
    "file",
    "page",
    "line",
    "note",
    "start",
    "end",
    "confidence",
]
DIFFERENCES = [
    "edition",
    "model",
    "before",
    "after",
    "file",
    "page",
    "line",
    "note",
    "offset",
    "confidence",
]
#: Where the pipeline keeps what `without_marks` says of the marks that it was not shown.
EDITION = "guji.edition"
_CONTEXT = 15
#: Excel would make a date or a number of a page such as 1-2, 0012 or 3e4.
_MISREAD = re.compile(r"(?![1-9]\d*$)[\d\W]+(?:[eE]\d+| ?[ap])?")


def _around(passage: Passage, start: int, end: int) -> list[str]:
    """Return the punctuated text before and after a range."""
    sides: list[str] = []
    for first, stop in (max(start - _CONTEXT, 0), start), (end, end + _CONTEXT):
        part = (bisect_right(passage.marks, (at, "\uffff")) for at in (first - bool(sides), stop))
        own = [one._replace(offset=one.offset - first) for one in passage.marks[slice(*part)]]
        sides.append(insert_marks(passage.text[first:stop], own))
    return sides


def _where(passage: Passage, offset: int) -> list[object]:
    origin, page = passage.origin, passage.origin.page_at(offset)
    page = f"p. {page}" if _MISREAD.fullmatch(page) else page
    return [origin.file or "", page, origin.number, origin.note or ""]


def names(annotated: Annotated) -> bytes:
    return csv_rows(
        [
            one.text[start:end],
            label,
            *_around(one, start, end),
            *_where(one, start),
            start,
            end,
            sure or "",
        ]
        for one in annotated
        for start, end, label, sure in one.entities
    )


def _differences(passage: Passage) -> Iterator[list[object]]:
    written = passage.doc.user_data.get(EDITION)
    if not written or not written["marks"]:
        return
    original, places = written["text"], written["places"]
    restored = {after_character(passage.text, mark.offset): mark for mark in passage.marks}
    forms = {after_character(passage.text, at): mark for at, mark in written["marks"].items()}
    for offset in sorted(forms.keys() | restored.keys()):
        theirs, ours = forms.get(offset, ""), restored.get(offset)
        if theirs and written["judou"]:
            theirs = MARKS[JUDOU[MARKS.index(theirs) + 1] - 1]
        if theirs != (ours.text if ours else ""):
            at = places[offset - 1] + 1
            around = original[max(at - _CONTEXT, 0) : at], original[at : at + _CONTEXT]
            said = (ours.text, round(ours.confidence, 3)) if ours else ("", "")
            yield [theirs, said[0], *around, *_where(passage, offset - 1), at, said[1]]


def differences(annotated: Annotated) -> bytes:
    return csv_rows(row for passage in annotated for row in _differences(passage))
