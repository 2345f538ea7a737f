"""A paragraph with its Docs, and the views of it that the writers share."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from spacy.attrs import ENT_IOB, ENT_TYPE, IDX, LENGTH, POS, SENT_START, TAG
from spacy.parts_of_speech import NAMES
from spacy.tokens import Doc

from guji_components.batch import IOB_BEGIN, IOB_INSIDE, read_columns
from guji_components.extensions import ENTITIES, Mark, confidences, marks

from .paragraphs import Paragraph


class Entity(NamedTuple):
    start: int
    end: int
    label: str
    confidence: float | None


class Words:
    """The words of a Doc as columns, whitespace left out. Token objects would cost more."""

    def __init__(self, doc: Doc, text: str) -> None:
        table = read_columns(doc, [IDX, LENGTH, TAG, POS, ENT_IOB, ENT_TYPE, SENT_START])
        table[:, 1] += table[:, 0]
        self.sentence_starts: list[int] = table[table[:, -1] == 1, 0].tolist()
        forms = [text[start:end] for start, end in zip(*table.T[:2].tolist(), strict=True)]
        if any(blank := list(map(str.isspace, forms))):
            table = table[[not one for one in blank]]
            forms = [form for form in forms if not form.isspace()]
        self.forms = forms
        self.starts, self.ends, tags, pos, self.iob, types, _ = table.T.tolist()
        names = {key: doc.vocab.strings[key] for key in {*tags, *types}}
        self.tags, self.types = [names[key] for key in tags], [names[key] for key in types]
        self.pos = [NAMES[key] for key in pos]


class Passage:
    """The main text of a paragraph, or one of its notes, as the pipeline read it."""

    def __init__(self, doc: Doc, origin: Paragraph) -> None:
        self.doc, self.origin, self.text = doc, origin, origin.text

    @cached_property
    def words(self) -> Words:
        return Words(self.doc, self.text)

    @cached_property
    def marks(self) -> list[Mark]:
        return marks(self.doc)

    @cached_property
    def entities(self) -> list[Entity]:
        words, found = self.words, list[list]()
        for i, iob in enumerate(words.iob):
            if iob == IOB_BEGIN:
                found.append([words.starts[i], words.ends[i], words.types[i]])
            elif iob == IOB_INSIDE and found:
                found[-1][1] = words.ends[i]
        sure = confidences(self.doc, ENTITIES, [start for start, _, _ in found])
        return [Entity(*one, x) for one, x in zip(found, sure, strict=True)]  # type: ignore[call-arg]


#: The main text, then its notes.
Annotated = list[Passage]


def inline(passage: Passage, notes: Annotated) -> Iterator[tuple[str, object]]:
    """Yield a passage in reading order: `text`, `mark`, `note`, `page`, and `open` and `close`."""
    events: list[tuple[int, int, str, object]] = [(x.offset, 1, "mark", x) for x in passage.marks]
    for entity in passage.entities:
        events += (entity.end, 0, "close", entity), (entity.start, 4, "open", entity)
    events += [(note.origin.at, 2, "note", note) for note in notes]
    if not passage.origin.note:
        events += [(offset, 3, "page", name) for offset, name in passage.origin.pages]
    done = 0
    for offset, _, kind, value in sorted(events, key=lambda event: event[:2]):
        yield "text", passage.text[done:offset]
        yield kind, value
        done = offset
    yield "text", passage.text[done:]
