"""Find words."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import ENT_IOB, SENT_START
from spacy.language import Language
from spacy.training import Example

from .. import units
from ..batch import Batch
from ..extensions import PARTIAL_WORDS, WORDS
from ..spans import SINGLE, decode
from ..steering import matches_of, steer
from .base import Condenser
from .words import WORD_STARTS, WordHead, fixed_boundaries

#: What a word from the dictionary gains, in log odds for each of its characters.
_BONUS = 4


class Segmenter(WordHead):
    """Decides which characters form words. The merger then makes those words the tokens."""

    needs = "words"

    def can_learn(self, examples: Sequence[Example]) -> bool:
        return not all(example.reference.user_data.get(PARTIAL_WORDS) for example in examples)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        single_bias: float = 0.0,
    ) -> None:
        """`single_bias` is added to the score of a character's being a word by itself."""
        super().initialize(get_examples, nlp=nlp, labels=labels)
        self.cfg["single_bias"] = single_bias

    def condenser(self, batch: Batch) -> Condenser:
        bias = np.float32(self.cfg.get("single_bias", 0)) * (np.arange(4) == SINGLE)
        return lambda scores, rows: np.log(np.einsum("rtp->rp", self.odds(scores))) + bias

    def annotate(self, batch: Batch, scores: NDArray[np.float32]) -> None:
        view = batch.view
        # Only Chinese characters join into words, and never across anything else.
        alone = view.symbols <= units.NUMBER
        alone[1:] |= alone[:-1].copy()
        fixed = alone | fixed_boundaries(*batch.read([ENT_IOB, SENT_START]).T)
        cuts = view.first | fixed[view.index] | np.roll(batch.marks() > 0, 1)
        if matches := matches_of(batch, "tags"):
            words = matches._replace(kind=np.zeros_like(matches.kind)).where(matches.length > 1)
            steer(scores, cuts, words, _BONUS * words.length)
        spans = decode(scores, cuts)

        starts = view.symbols < units.FOREIGN
        starts[view.index[spans.first]] = True
        confidence = np.ones(len(starts), np.float32)
        confidence[view.index[spans.first]] = self.calibrated(spans.confidence)
        firsts = np.flatnonzero(starts)
        batch.store(WORDS, firsts, np.flatnonzero(np.roll(starts, -1)), confidence[firsts])
        for doc, part in batch.each():
            doc.user_data[WORD_STARTS] = starts[part]
