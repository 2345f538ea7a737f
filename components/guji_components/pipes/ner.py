"""Find named entities."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import ENT_IOB, ENT_TYPE, SENT_START
from spacy.tokens import Doc

from .. import units
from ..batch import IOB_BEGIN, IOB_INSIDE, IOB_OUTSIDE, Batch
from ..extensions import ENTITIES, ENTITY_LABELS
from ..spans import FORBIDDEN, decode, positions
from ..steering import matches_of, steer
from .base import Head

#: What a name from the dictionary gains, in log odds for each of its characters.
_BONUS, _SINGLE_BONUS = 4, 2
#: A label that only the dictionary has is this far below a row's best class, outside its matches.
_NEW = 100


class EntityRecognizer(Head):
    """Sets `doc.ents`. Entities that an earlier component set stay as they are."""

    task = "ner"
    needs = "entities"

    @property
    def classes(self) -> int:
        return 4 * len(self.labels) + 1

    def find_labels(self, gold: list[Doc]) -> Iterable[str]:
        return (entity.label_ for doc in gold for entity in doc.ents)

    def targets(self, batch: Batch, gold: Sequence[Doc]) -> NDArray[np.bool_]:
        tokens, (iob, types) = batch.align(gold, [ENT_IOB, ENT_TYPE])
        labels = self.number(types[tokens])
        classes = 4 * labels + positions(np.cumsum(iob != IOB_INSIDE)[tokens])
        allowed = (classes[:, None] == np.arange(self.classes)) | (labels < 0)[:, None]
        # Outside the entities of a corpus, the labels that it lacks remain possible.
        annotated = [doc.user_data.get(ENTITY_LABELS, self.labels) for doc in gold]
        possible = [[*np.repeat([x not in own for x in self.labels], 4), True] for own in annotated]
        outside = iob[tokens] == IOB_OUTSIDE
        allowed[outside] = batch.by_row(possible)[outside]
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
        labels = list(self.labels)
        if matches := matches_of(batch, "labels", self.labels):
            names, labels = matches.where(matches.kind >= 0), matches.names
            # The model has no view on a label that it lacks, so only the dictionary gives it.
            at = [scores.shape[1] - 1] * (4 * (len(labels) - len(self.labels)))
            unknown = np.where(scores[:, :1] == FORBIDDEN, FORBIDDEN, scores.max(1)[:, None] - _NEW)
            scores = np.insert(scores, at, unknown, 1) if at else scores
            bonus = np.where(names.length > 1, _BONUS, _SINGLE_BONUS)
            bonus = np.where(names.kind < len(self.labels), bonus, _NEW + _BONUS)
            steer(scores, cuts, names, bonus * names.length)
        spans = decode(scores, cuts)

        firsts, lasts = view.index[spans.first], view.index[spans.last]
        lengths = lasts - firsts + 1
        tokens = np.arange(lengths.sum()) + np.repeat(firsts - lengths.cumsum() + lengths, lengths)
        keys = np.array([self.vocab.strings.add(label) for label in labels], np.uint64)
        iob[~preset] = IOB_OUTSIDE
        iob[tokens] = IOB_INSIDE
        iob[firsts] = IOB_BEGIN
        types[tokens] = np.repeat(keys[spans.label], lengths)
        batch.write([ENT_IOB, ENT_TYPE], attributes[:, :2])
        batch.store(ENTITIES, firsts, lasts, self.calibrated(spans.confidence))
