"""Find named entities."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import ENT_IOB, ENT_TYPE, IDX, SENT_START
from spacy.tokens import Doc

from .. import units
from ..batch import Batch
from ..extensions import ENTITIES, ENTITY_LABELS
from ..spans import FORBIDDEN, decode, positions
from .base import Head

#: The values of spaCy's ENT_IOB.
IOB_MISSING, IOB_INSIDE, IOB_OUTSIDE, IOB_BEGIN = range(4)


class EntityRecognizer(Head):
    """Sets `doc.ents`. Entities that an earlier component set stay as they are."""

    needs = "entities"

    @property
    def classes(self) -> int:
        return 4 * len(self.labels) + 1

    def find_labels(self, gold: list[Doc]) -> Iterable[str]:
        return (entity.label_ for doc in gold for entity in doc.ents)

    def targets(self, batch: Batch, gold: Sequence[Doc]) -> NDArray[np.bool_]:
        allowed = np.ones((len(batch.view), self.classes), bool)
        offsets = batch.offsets[0, batch.view.index]
        numbers = {self.vocab.strings.add(label): n for n, label in enumerate(self.labels)}
        for (_, part), doc in zip(batch.each(batch.view.index), gold, strict=True):
            starts, iob, types = doc.to_array([IDX, ENT_IOB, ENT_TYPE]).T
            tokens = starts.searchsorted(offsets[part].astype(np.uint64), "right") - 1
            labels = np.array([numbers.get(type_, -1) for type_ in types.tolist()], np.int64)[
                tokens
            ]
            inside = (labels >= 0) & (iob[tokens] % 2 == 1)
            classes = 4 * labels + positions(np.cumsum(iob != IOB_INSIDE)[tokens])
            rows = allowed[part]
            rows[inside] = np.eye(self.classes, dtype=bool)[classes[inside]]
            # Outside the entities of a corpus, the labels that it lacks remain possible.
            annotated = doc.user_data.get(ENTITY_LABELS, self.labels)
            possible = np.repeat([label not in annotated for label in self.labels], 4)
            rows[iob[tokens] == IOB_OUTSIDE] = np.append(possible, True)
        return allowed

    def annotate(self, batch: Batch, scores: NDArray[np.float32]) -> None:
        view = batch.view
        attributes = batch.read([ENT_IOB, ENT_TYPE, SENT_START])
        iob, types, sentence_starts = attributes.T
        preset = iob % 2 == 1
        scores[preset[view.index] | (view.codes <= units.NUMBER), :-1] = FORBIDDEN

        # An entity may hold spaces, but no mark, bracket or sentence boundary.
        barriers = np.cumsum((view.symbols < units.SPACE) | (sentence_starts == 1))[view.index]
        cuts = view.first | (np.diff(barriers, prepend=0) > 0) | np.roll(batch.marks() > 0, 1)
        spans = decode(scores, cuts)

        firsts, lasts = view.index[spans.first], view.index[spans.last]
        lengths = lasts - firsts + 1
        tokens = np.arange(lengths.sum()) + np.repeat(firsts - lengths.cumsum() + lengths, lengths)
        keys = np.array([self.vocab.strings.add(label) for label in self.labels], np.uint64)
        iob[~preset] = IOB_OUTSIDE
        iob[tokens] = IOB_INSIDE
        iob[firsts] = IOB_BEGIN
        types[tokens] = np.repeat(keys[spans.label], lengths)
        batch.write([ENT_IOB, ENT_TYPE], attributes[:, :2])
        batch.store(ENTITIES, firsts, lasts, spans.confidence)
