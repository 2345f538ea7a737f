"""What the segmenter and the tagger share: a class for each tag and position in a word.

Knowing the tag helps to find a word's edges, and knowing the edges helps to find the tag.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import ENT_IOB, SENT_START, TAG
from spacy.tokens import Doc

from ..batch import IOB_BEGIN, IOB_INSIDE, Batch
from ..extensions import PARTIAL_WORDS
from ..spans import grammar, positions
from ..tagset import WHITESPACE
from .base import Head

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
    fixed = (iob == IOB_BEGIN) | (sentence_starts == 1)
    fixed[1:] |= (iob[:-1] & 1 == 1) & (iob[1:] != IOB_INSIDE)
    return fixed


class WordHead(Head):
    task = "words"

    @property
    def classes(self) -> int:
        return 4 * max(len(self.labels), 1)

    def find_labels(self, gold: list[Doc]) -> Iterable[str]:
        tags = {token.tag_ for doc in gold for token in doc if not token.is_punct}
        return tags - {"", "w", WHITESPACE}

    def targets(self, batch: Batch, gold: Sequence[Doc]) -> NDArray[np.bool_]:
        tokens, (tags, iob, sentence_starts) = batch.align(gold, [TAG, ENT_IOB, SENT_START])
        partial = batch.by_row([bool(doc.user_data.get(PARTIAL_WORDS)) for doc in gold])
        position, unknown = positions(tokens), partial & (tags[tokens] == 0)
        places = (position[:, None] == np.arange(4)) | unknown[:, None]
        opens, closes, _ = grammar(4)
        edges = fixed_boundaries(iob, sentence_starts)[tokens] & opens[position]
        places[edges] &= opens
        places[np.roll(edges, -1)] &= closes

        number = self.number(tags[tokens])[:, None]
        labels = (number == np.arange(self.classes // 4)) | (number < 0)
        return (labels[:, :, None] & places[:, None]).reshape(len(tokens), -1)

    @staticmethod
    def odds(scores: NDArray[np.float32]) -> NDArray[np.float32]:
        """Turn scores into positive, relative chances by row, tag and position."""
        shifted = np.maximum(scores - scores.max(1, keepdims=True), -60)
        return np.exp(shifted, out=shifted).reshape(len(scores), scores.shape[1] // 4, 4)
