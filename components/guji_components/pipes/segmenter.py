"""Find words."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import ENT_IOB, IDX, SENT_START, TAG
from spacy.tokens import Doc

from .. import units
from ..batch import Batch
from ..extensions import PARTIAL_WORDS, WORDS
from ..spans import decode, grammar, positions
from .base import Head
from .ner import IOB_BEGIN, IOB_INSIDE

#: The key in `doc.user_data` that says which tokens start a word, until the merger runs.
WORD_STARTS = "guji.word_starts"


def word_starts(doc: Doc) -> NDArray[np.bool_]:
    """Which tokens start a word. Without a segmenter, all do."""
    starts = doc.user_data.get(WORD_STARTS)
    return np.ones(len(doc), bool) if starts is None else starts


def fixed_boundaries(
    iob: NDArray[np.uint64], sentence_starts: NDArray[np.uint64]
) -> NDArray[np.bool_]:
    """Which tokens must start a word, because a sentence starts or an entity starts or ends."""
    after_entity = np.roll(iob % 2 == 1, 1) & (iob != IOB_INSIDE)
    return (iob == IOB_BEGIN) | after_entity | (sentence_starts == 1)


class Segmenter(Head):
    """Decides which characters form words. The merger then makes those words the tokens."""

    needs = "words"

    @property
    def classes(self) -> int:
        return 4

    def targets(self, batch: Batch, gold: Sequence[Doc]) -> NDArray[np.bool_]:
        allowed = np.ones((len(batch.view), self.classes), bool)
        offsets = batch.offsets[0, batch.view.index]
        opens, closes, _ = grammar(self.classes)
        for (_, part), doc in zip(batch.each(batch.view.index), gold, strict=True):
            starts, tags, iob, sentences = doc.to_array([IDX, TAG, ENT_IOB, SENT_START]).T
            tokens = starts.searchsorted(offsets[part].astype(np.uint64), "right") - 1
            known = (tags[tokens] != 0) | (not doc.user_data.get(PARTIAL_WORDS))
            position, rows = positions(tokens), allowed[part]
            rows[known] = np.eye(self.classes, dtype=bool)[position[known]]
            edges = fixed_boundaries(iob, sentences)[tokens] & opens[position]
            rows[edges] &= opens
            rows[np.roll(edges, -1)] &= closes
        return allowed

    def annotate(self, batch: Batch, scores: NDArray[np.float32]) -> None:
        view = batch.view
        # Only Chinese characters join into words, and never across anything else.
        alone = view.symbols <= units.NUMBER
        alone[1:] |= alone[:-1].copy()
        fixed = alone | fixed_boundaries(*batch.read([ENT_IOB, SENT_START]).T)
        spans = decode(scores, view.first | fixed[view.index] | np.roll(batch.marks() > 0, 1))

        starts = view.symbols < units.FOREIGN
        starts[view.index[spans.first]] = True
        confidence = np.ones(len(starts), np.float32)
        confidence[view.index[spans.first]] = spans.confidence
        firsts = np.flatnonzero(starts)
        batch.store(WORDS, firsts, np.flatnonzero(np.roll(starts, -1)), confidence[firsts])
        for doc, part in batch.each():
            doc.user_data[WORD_STARTS] = starts[part]
