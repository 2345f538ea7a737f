"""Annotation that spaCy has no field for: restored marks and confidences.

It lives in `doc.user_data` as arrays over character offsets, so it survives merging and DocBin.
"""

from collections.abc import Iterable
from typing import NamedTuple

from spacy.tokens import Doc, Span, Token

from .units import MARKS

#: (offsets, symbols, confidences) of the restored marks.
RESTORED = "guji.marks"
#: (start offsets, end offsets, confidences) of words, of their tags and of entities.
WORDS, TAGS, ENTITIES = "guji.words", "guji.tags", "guji.entities"
#: In a gold Doc: true when only its tagged tokens are known to be words.
PARTIAL_WORDS = "guji.partial_words"
#: In a gold Doc: the entity labels that its corpus annotates, when that is not all of them.
ENTITY_LABELS = "guji.entity_labels"


class Mark(NamedTuple):
    """A restored mark, which goes in front of `doc.text[offset:]`."""

    offset: int
    text: str
    confidence: float


def marks(doc: Doc) -> list[Mark]:
    columns = (column.tolist() for column in doc.user_data.get(RESTORED, ()))
    return [Mark(at, MARKS[symbol - 1], sure) for at, symbol, sure in zip(*columns, strict=True)]


def insert_marks(text: str, restored: list[Mark]) -> str:
    pieces: list[str] = []
    done = 0
    for mark in restored:
        pieces += text[done : mark.offset], mark.text
        done = mark.offset
    return "".join(pieces) + text[done:]


def _confidence(doc: Doc, key: str, start: int, end: int) -> float | None:
    if key not in doc.user_data:
        return None
    starts, ends, confidences = doc.user_data[key]
    # A Python int would make numpy convert the whole array on every call.
    at = starts.searchsorted(starts.dtype.type(start))
    found = at < len(starts) and starts[at] == start and ends[at] == end
    return float(confidences[at]) if found else None


def confidences(doc: Doc, key: str, starts: Iterable[int]) -> list[float | None]:
    """Look up many confidences at once by start offset, rounded to three places."""
    if key not in doc.user_data:
        return [None for _ in starts]
    known, _, values = doc.user_data[key]
    by_start = dict(zip(known.tolist(), values.astype(float).round(3).tolist(), strict=True))
    return list(map(by_start.get, starts))


def punctuated(doc: Doc) -> str:
    return insert_marks(doc.text, marks(doc))


def word_confidence(token: Token) -> float | None:
    return _confidence(token.doc, WORDS, token.idx, token.idx + len(token))


def tag_confidence(token: Token) -> float | None:
    return _confidence(token.doc, TAGS, token.idx, token.idx + len(token))


def entity_confidence(span: Span) -> float | None:
    return _confidence(span.doc, ENTITIES, span.start_char, span.end_char)


def register() -> None:
    Doc.set_extension("marks", getter=marks, force=True)
    Doc.set_extension("punctuated", getter=punctuated, force=True)
    Token.set_extension("confidence", getter=word_confidence, force=True)
    Token.set_extension("tag_confidence", getter=tag_confidence, force=True)
    Span.set_extension("confidence", getter=entity_confidence, force=True)
