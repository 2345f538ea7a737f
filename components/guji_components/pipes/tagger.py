"""Tag words with parts of speech."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import POS, TAG
from spacy.language import Language
from spacy.parts_of_speech import IDS
from spacy.training import Example

from .. import units
from ..batch import Batch
from ..extensions import TAGS
from ..loss import log_softmax
from ..spans import positions
from ..steering import matches_of
from ..tagset import UNIVERSAL, WHITESPACE
from .base import Condenser
from .words import WORD_STARTS, WordHead, word_starts

#: The tags of everything but Chinese characters, by symbol.
_BY_RULE = ["w"] * units.CONTROL + ["x", WHITESPACE, WHITESPACE, "x", "m"]


class Tagger(WordHead):
    """Sets `token.tag_` and `token.pos_`. A word gets the tag that its characters score highest."""

    needs = "tags"

    def can_learn(self, examples: Sequence[Example]) -> bool:
        return bool(self.labels)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
    ) -> None:
        super().initialize(get_examples, nlp=nlp, labels=labels)
        # Data with a tag set of its own may also say what each tag is in Universal POS.
        pairs = Counter((t.tag_, t.pos_) for one in get_examples() for t in one.reference if t.pos)
        self.cfg["pos"] = dict(pair for pair, _ in reversed(pairs.most_common()))

    def condenser(self, batch: Batch) -> Condenser:
        """Keep a score for each tag: that at the character's position, if the words are known."""
        if not all(WORD_STARTS in doc.user_data for doc in batch.docs):
            return lambda scores, rows: np.log(self.odds(scores).sum(2))
        starts = np.concatenate([word_starts(doc) for doc in batch.docs])
        places = positions(starts[batch.view.index].cumsum())
        columns = np.arange(0, self.classes, 4)
        return lambda scores, rows: np.take_along_axis(scores, columns + places[rows, None], 1)

    def annotate(self, batch: Batch, scores: NDArray[np.float32]) -> None:
        view = batch.view
        starts = np.concatenate([word_starts(doc) for doc in batch.docs])
        rows = np.flatnonzero(starts[view.index])
        means = np.add.reduceat(scores, rows)
        means /= np.diff(rows, append=len(view)).astype(np.float32)[:, None]
        means = log_softmax(means, out=means)
        best, labels = means.argmax(1), list(self.labels or ["x"])
        sure = self.calibrated(np.exp(means[np.arange(len(rows)), best]))
        if matches := matches_of(batch, "tags", tuple(labels)):
            word = rows.searchsorted(matches.first, "right") - 1
            lengths = np.diff(rows, append=len(view))[word]
            same = (rows[word] == matches.first) & (lengths == matches.length) & (matches.kind >= 0)
            best[word[same]], sure[word[same]], labels = matches.kind[same], 1, matches.names

        firsts = np.flatnonzero(starts)
        symbols = view.symbols[firsts]
        by_model = view.codes[rows] > units.NUMBER
        tags, confidence = symbols.copy(), np.ones(len(firsts), np.float32)
        tags[symbols > units.NUMBER] = len(_BY_RULE) + best[by_model]
        confidence[symbols > units.NUMBER] = sure[by_model]

        universal = UNIVERSAL | {WHITESPACE: "SPACE"} | self.cfg.get("pos", {})
        names = [*_BY_RULE, *labels]
        keys = [(self.vocab.strings.add(name), IDS[universal.get(name, "X")]) for name in names]
        batch.write([TAG, POS], np.array(keys, np.uint64)[tags[starts.cumsum() - 1]])
        batch.store(TAGS, firsts, np.flatnonzero(np.roll(starts, -1)), confidence)
