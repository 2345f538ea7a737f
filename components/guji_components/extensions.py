"""Annotation that spaCy has no field for: restored marks and confidences.

It lives in `doc.user_data` as arrays over character offsets, so it survives merging and DocBin.
The keys have the form of a token extension's at offset 0. `Span.as_doc` and `Doc.from_docs` move
such an offset along with the text, so it says how far the arrays must be shifted.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc, Span, Token

from .units import MARKS, PAUSE, STOP

#: spaCy types the keys of `user_data` as strings, though its own extensions use tuples.
Key = Any

#: (offsets, symbols, confidences) of the restored marks.
RESTORED: Key = ("._.", "guji.marks", 0, None)
#: (start offsets, end offsets, confidences) of words, of their tags and of entities.
WORDS: Key = ("._.", "guji.words", 0, None)
TAGS: Key = ("._.", "guji.tags", 0, None)
ENTITIES: Key = ("._.", "guji.entities", 0, None)
#: In a gold Doc: true when only its tagged tokens are known to be words.
PARTIAL_WORDS = "guji.partial_words"
#: In a gold Doc: the entity labels that its corpus annotates, when that is not all of them.
ENTITY_LABELS = "guji.entity_labels"
#: In a gold Doc whose other annotation is left out: for each task, an array with a row for each
#: content unit, of the classes allowed there or of a teacher's chances.
TARGETS, TAUGHT = "guji.targets", "guji.taught"
#: For the symbol of each mark, that of its counterpart in 句讀.
JUDOU = np.array([0, *[PAUSE] * (STOP - 1), *[STOP] * (len(MARKS) - STOP + 1)], np.uint8)
_THOUSANDTHS = [*(count / 1000 for count in range(1001)), None]


class Mark(NamedTuple):
    """A restored mark, which goes in front of `doc.text[offset:]`."""

    offset: int
    text: str
    confidence: float


def _stored(doc: Doc, key: Key) -> Iterator[tuple[int, tuple]]:
    """Yield each shift that the Doc has for a key, and its arrays. Nearly always that is just 0."""
    if key in doc.user_data:
        yield 0, doc.user_data[key]
    for other, arrays in doc.user_data.items():
        if isinstance(other, tuple) and other[:2] == key[:2] and other != key:
            yield other[2], arrays


def _marks_within(doc: Doc, start: int, end: int) -> list[Mark]:
    """The marks that follow a character of `doc.text[start:end]`, with offsets from `start`."""
    found = []
    for shift, (offsets, symbols, confidences) in _stored(doc, RESTORED):
        limits = np.array([start - shift, end - shift], offsets.dtype)
        part = slice(*offsets.searchsorted(limits, "right"))
        columns = offsets[part] + (shift - start), symbols[part], confidences[part]
        rows = zip(*(column.tolist() for column in columns), strict=True)
        found += [Mark(at, MARKS[symbol - 1], sure) for at, symbol, sure in rows]
    return found


def marks(doc: Doc) -> list[Mark]:
    return _marks_within(doc, 0, doc[-1].idx + len(doc[-1])) if len(doc) else []


def insert_marks(text: str, restored: list[Mark]) -> str:
    pieces: list[str] = []
    done = 0
    for mark in restored:
        pieces += text[done : mark.offset], mark.text
        done = mark.offset
    return "".join(pieces) + text[done:]


def _confidence(doc: Doc, key: Key, start: int, end: int) -> float | None:
    for shift, (starts, ends, confidences) in _stored(doc, key):
        # A Python int would make numpy convert the whole array on every call.
        at = starts.searchsorted(starts.dtype.type(start - shift))
        if at < len(starts) and starts[at] == start - shift and ends[at] == end - shift:
            return float(confidences[at])
    return None


def confidences(doc: Doc, key: Key, starts: list[int]) -> list[float | None]:
    """Look up many confidences at once by sorted start offsets, rounded to three places."""
    if key not in doc.user_data:
        return [None for _ in starts]
    known, _, values = doc.user_data[key]
    thousandths = np.full(max([*known[-1:], *starts[-1:], 0]) + 1, -1, np.int16)
    thousandths[known] = np.rint(values * 1000)
    return [_THOUSANDTHS[count] for count in thousandths[starts].tolist()]


def to_judou(doc: Doc) -> None:
    """Make the restored marks those of 句讀: 。 after a sentence, and 、 at any other pause."""
    if RESTORED in doc.user_data:
        offsets, symbols, confidences = doc.user_data[RESTORED]
        doc.user_data[RESTORED] = offsets, JUDOU[symbols], confidences


def judou(doc: Doc) -> str:
    forms = {mark: MARKS[JUDOU[symbol] - 1] for symbol, mark in enumerate(MARKS, 1)}
    return insert_marks(doc.text, [one._replace(text=forms[one.text]) for one in marks(doc)])


def punctuated(doc: Doc) -> str:
    return insert_marks(doc.text, marks(doc))


def punctuated_span(span: Span) -> str:
    return insert_marks(span.text, _marks_within(span.doc, span.start_char, span.end_char))


def word_confidence(token: Token) -> float | None:
    return _confidence(token.doc, WORDS, token.idx, token.idx + len(token))


def tag_confidence(token: Token) -> float | None:
    return _confidence(token.doc, TAGS, token.idx, token.idx + len(token))


def entity_confidence(span: Span) -> float | None:
    return _confidence(span.doc, ENTITIES, span.start_char, span.end_char)


def register() -> None:
    Doc.set_extension("marks", getter=marks, force=True)
    Doc.set_extension("punctuated", getter=punctuated, force=True)
    Doc.set_extension("judou", getter=judou, force=True)
    Token.set_extension("confidence", getter=word_confidence, force=True)
    Token.set_extension("tag_confidence", getter=tag_confidence, force=True)
    Span.set_extension("punctuated", getter=punctuated_span, force=True)
    Span.set_extension("confidence", getter=entity_confidence, force=True)
