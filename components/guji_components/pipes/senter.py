"""Find sentence boundaries."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IDX, SENT_START
from spacy.tokens import Doc

from ..batch import Batch
from ..breaks import admitted, starts_after
from ..extensions import RESTORED
from ..units import STOP
from .base import Head


class Senter(Head):
    """Sets `doc.sents`. A sentence ends at 。？！ and at the end of a line.

    After a punctuator, the restored marks decide, so that sentences and marks always agree.
    Without one, this component's own model splits raw text.
    """

    needs = "sentence boundaries"

    @property
    def classes(self) -> int:
        return 2

    def targets(self, batch: Batch, gold: Sequence[Doc]) -> NDArray[np.bool_]:
        allowed = np.ones((len(batch.view), 2), bool)
        offsets = batch.offsets[0, batch.view.index]
        for (_, part), doc in zip(batch.each(batch.view.index), gold, strict=True):
            if len(doc) > 1 and doc.has_annotation(SENT_START):
                starts, flags = doc.to_array([IDX, SENT_START]).astype(np.int64).T
                sentence = starts[flags == 1].searchsorted(offsets[part], "right")
                ends = np.diff(sentence, append=-1) != 0
                allowed[part] = np.stack((~ends, ends), 1)
        return allowed

    def annotate(self, batch: Batch, scores: NDArray[np.float32]) -> None:
        view = batch.view
        ends = batch.marks() >= STOP
        if not all(RESTORED in doc.user_data for doc in batch.docs):
            guessed = admitted(view, scores[:, 1] > scores[:, 0])
            for doc, part in batch.each(view.index):
                ends[part] |= guessed[part] & (RESTORED not in doc.user_data)
        flags = np.full(len(view.symbols), -1, np.int64)
        flags[starts_after(view, ends)] = 1
        # Boundaries that an earlier component set stay, as with spaCy's own senter.
        preset = batch.read([SENT_START])[:, 0]
        batch.write([SENT_START], np.where(preset, preset, flags.view(np.uint64)))
