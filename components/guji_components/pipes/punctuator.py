"""Restore punctuation marks, and find clauses."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc, Span

from .. import units
from ..batch import Batch
from ..breaks import admitted, starts_after
from ..extensions import RESTORED
from ..loss import log_softmax
from ..spans import FORBIDDEN
from ..steering import matches_of
from .base import Head

#: A mark is restored where the chance of some mark passes this.
_THRESHOLD = 0.5
#: Inside a name from the dictionary, the log odds of a mark fall by this much.
_IN_A_NAME = 3
_NEVER_LAST = [units.PAUSE, units.COMMA, units.SEMICOLON]


class Punctuator(Head):
    """Sets `doc._.marks`, `doc._.punctuated` and `doc.spans["clauses"]`."""

    task = "punctuator"
    needs = "marks to restore (`guji corpus convert --format punctuated` makes such data)"

    @property
    def classes(self) -> int:
        return len(units.MARKS) + 1

    def targets(self, batch: Batch, gold: Sequence[Doc]) -> NDArray[np.bool_]:
        unknown = batch.by_row([RESTORED not in doc.user_data for doc in gold])
        return np.eye(self.classes, dtype=bool)[batch.marks(gold)] | unknown[:, None]

    def annotate(self, batch: Batch, scores: NDArray[np.float32]) -> None:
        view = batch.view
        scores[np.flatnonzero(view.last)[:, None], _NEVER_LAST] = FORBIDDEN
        if matches := matches_of(batch, "labels"):
            names = matches.where(matches.kind >= 0)
            scores[names._replace(length=names.length - 1).rows()[0], 0] += _IN_A_NAME
        chances = np.exp(log_softmax(scores, out=scores), out=scores)
        rows = np.flatnonzero(admitted(batch, chances[:, 0] < 1 - _THRESHOLD))
        symbols = (chances[rows, 1:].argmax(1) + 1).astype(np.uint8)
        confidences = self.calibrated(chances[rows, symbols])
        tokens = view.index[rows]
        offsets = batch.offsets[1, self._anchors(batch, tokens, symbols)]
        for doc, part in batch.each(tokens):
            doc.user_data[RESTORED] = offsets[part], symbols[part], confidences[part]

        marks = view.marks
        marks[rows] = symbols
        starts = starts_after(view, marks > units.PAUSE)
        has_content = np.diff(view.index.searchsorted(view.bounds)).tolist()
        for (doc, part), content in zip(batch.each(starts), has_content, strict=True):
            edges = [*(starts[part] - starts[part.start]).tolist(), len(doc)] if content else []
            doc.spans["clauses"] = [Span(doc, start, end) for start, end in pairwise(edges)]

    @staticmethod
    def _anchors(
        batch: Batch, tokens: NDArray[np.int64], symbols: NDArray[np.uint8]
    ) -> NDArray[np.int64]:
        """Find the token that each mark follows: 《詩》，and 「仁」，but 「可。」"""
        every = batch.view.symbols
        brackets = (every == units.CLOSE_TITLE) | (every == units.CLOSE_BRACKET)
        anchors = []
        for skipped in (brackets, brackets | (every == units.CLOSE_QUOTE)):
            stops = np.append(~skipped, True)
            stops[batch.view.bounds] = True
            places = np.flatnonzero(stops)
            anchors.append(places[places.searchsorted(tokens, "right")] - 1)
        return np.where(symbols >= units.STOP, *anchors)
