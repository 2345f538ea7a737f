"""Annotation as plain data, in sections short enough to show and to save one at a time."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE, POS, SENT_START, TAG
from spacy.parts_of_speech import IDS
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from guji_components import units
from guji_components.batch import IOB_BEGIN, IOB_INSIDE, IOB_OUTSIDE, Batch
from guji_components.breaks import starts_after
from guji_components.extensions import ENTITIES, RESTORED, TAGS, WORDS, confidences
from guji_components.language import UnitTokenizer
from guji_components.pipes.merger import merge_words
from guji_components.pipes.words import WORD_STARTS
from guji_components.tagset import UNIVERSAL, WHITESPACE

from ..formats.annotated import Annotated, Passage

#: A section ends at the first sentence end past this many characters, or at a word past twice that.
_LENGTH = 200


@dataclass
class Section:
    """Offsets count from the section's start. Only what a user set has a confidence of 1."""

    id: int
    #: The paragraph's number, from 0, and that of the note in it, or 0 for its main text.
    paragraph: int
    note: int
    #: Its offset in that passage.
    start: int
    text: str
    page: str = ""
    #: [offset, mark, confidence], [start, end, label, confidence],
    #: and [start, end, tag, confidence, the tag's confidence].
    marks: list[list] = field(default_factory=list)
    entities: list[list] = field(default_factory=list)
    words: list[list] = field(default_factory=list)
    #: Whether a user has read it through. Only such sections are learnt from.
    reviewed: bool = False


def _moved(rows: Sequence[Sequence], shift: int, offsets: int) -> list[list]:
    return [[*(x + shift for x in row[:offsets]), *row[offsets:]] for row in rows]


def _cuts(passage: Passage, notes: Sequence[int]) -> list[int]:
    """Cut where a note stands, and where a section is long enough, never inside a word or name."""
    inside = {at for one in passage.entities for at in range(one.start + 1, one.end)}
    edges = [at for at in passage.words.starts if at and at not in inside] + [len(passage.text)]
    wanted = {edges[bisect_left(edges, at)] for at in notes if at}
    sentences, cuts = set(passage.words.sentence_starts), [0]
    for at in edges[:-1]:
        if at in wanted or at - cuts[-1] >= _LENGTH * (1 if at in sentences else 2):
            cuts.append(at)
    return [*cuts, len(passage.text)]


def _split(passage: Passage, number: int, notes: Sequence[int] = ()) -> Iterator[Section]:
    def below_1(rows: Iterable[Sequence], first: int) -> list[tuple]:
        return [(*x[:first], *(y and min(round(y, 3), 0.999) for y in x[first:])) for x in rows]

    own = passage.words
    sure = (confidences(passage.doc, key, own.starts) for key in (WORDS, TAGS))
    words = below_1(zip(own.starts, own.ends, own.tags, *sure, strict=True), 3)
    marks, entities = below_1(passage.marks, 2), below_1(passage.entities, 3)

    def part(rows: Sequence, first: int, stop: int) -> Sequence:
        return rows[bisect_left(rows, (first,)) : bisect_left(rows, (stop,))]

    for start, end in pairwise(_cuts(passage, notes) if passage.text else ()):
        yield Section(
            *(0, number, passage.origin.note, start, passage.text[start:end]),
            passage.origin.page_at(start),
            _moved(part(marks, start + 1, end + 1), -start, 1),
            _moved(part(entities, start, end), -start, 2),
            _moved(part(words, start, end), -start, 2),
        )


def sections_of(annotated: Annotated, number: int) -> list[Section]:
    """Return a paragraph's sections in reading order, each note after the word that it follows."""
    main, *notes = annotated
    placed = [(one.start, 1, one) for one in _split(main, number, [x.origin.at for x in notes])]
    placed += [(note.origin.at, 0, one) for note in notes for one in _split(note, number)]
    return [section for *_, section in sorted(placed, key=lambda row: row[:2])]


def doc_of(vocab: Vocab, sections: Sequence[Section]) -> Doc:
    """Make the Doc that the pipeline would have made of these adjoining sections."""
    shifts = [0, *accumulate(len(one.text) for one in sections)]
    marks, entities, words = (
        [
            row
            for one, by in zip(sections, shifts, strict=False)
            for row in _moved(getattr(one, kind), by, offsets)
        ]
        for kind, offsets in (("marks", 1), ("entities", 2), ("words", 2))
    )
    doc = UnitTokenizer(vocab)("".join(one.text for one in sections))
    if not len(doc):
        return merge_words(doc)

    def column(rows: list[list], place: int, kind: type = np.int32) -> np.ndarray:
        return np.array([1 if row[place] is None else row[place] for row in rows], kind)

    symbols = np.array([units.MARKS.index(mark) + 1 for _, mark, _ in marks], np.uint8)
    doc.user_data[RESTORED] = column(marks, 0), symbols, column(marks, 2, np.float32)
    for key, rows, place in (ENTITIES, entities, 3), (WORDS, words, 3), (TAGS, words, 4):
        doc.user_data[key] = column(rows, 0), column(rows, 1), column(rows, place, np.float32)

    batch = Batch([doc])
    offsets, view = batch.offsets[0], batch.view
    starts, values = np.ones(len(doc), bool), np.zeros((len(doc), 5), np.uint64)
    values[:] = IOB_OUTSIDE, 0, vocab.strings.add(WHITESPACE), IDS["SPACE"], np.iinfo(np.uint64).max
    tokens = [
        offsets.searchsorted([row[:2] for row in rows]).tolist() for rows in (entities, words)
    ]
    for (first, stop), (_, _, label, _) in zip(tokens[0], entities, strict=True):
        values[first:stop, :2] = IOB_INSIDE, vocab.strings.add(label)
        values[first, 0] = IOB_BEGIN
    for (first, stop), (_, _, tag, *_) in zip(tokens[1], words, strict=True):
        starts[first + 1 : stop] = False
        values[first:stop, 2:4] = (
            vocab.strings.add(tag),
            IDS[UNIVERSAL.get(tag, "X") if tag else ""],
        )
    every = batch.marks()
    values[starts_after(view, every >= units.STOP), 4] = 1
    batch.write([ENT_IOB, ENT_TYPE, TAG, POS, SENT_START], values)
    edges = [*starts_after(view, every > units.PAUSE).tolist(), len(doc)] if len(view) else []
    doc.spans["clauses"] = [Span(doc, start, end) for start, end in pairwise(edges)]
    doc.user_data[WORD_STARTS] = starts
    return merge_words(doc)
