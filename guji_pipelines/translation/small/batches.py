"""Batches of pairs of about one length, with slots in place of rare and some other characters."""

import random
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models

from ..pairs import Pair
from ..symbols import END, SLOTS, STAND_INS, UNKNOWN, Symbols, bigrams_of
from .lengths import Lengths

#: The fields of its rows, padded with 0.
Batch = tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float32], NDArray[np.int64]]
#: In this share of the pairs, a stretch that both sides have is hidden in slots, as a name may be.
_HIDING = 0.08
#: This many pairs are sorted by length at a time.
_POOL = 30_000


class _Row(NamedTuple):
    source: list[int]
    bigrams: list[int]
    fullness: float
    target: list[int]


class Batcher:
    def __init__(self, symbols: Symbols, lengths: Lengths, size: int) -> None:
        """A batch has about `size` symbols, on both sides together."""
        self.symbols, self.lengths, self.size = symbols, lengths, size
        self.bigrams = {bigram: id_ for id_, bigram in enumerate(symbols.bigrams)}
        names = dict(zip(SLOTS, STAND_INS, strict=True))
        self.ids = {names.get(symbol, symbol): id_ for id_, symbol in enumerate(symbols.all)}
        self.splitter = Tokenizer(models.BPE(self.ids, symbols.merges, unk_token=UNKNOWN))

    def _with_slots(self, pair: Pair, rng: random.Random) -> Pair:
        hidden = ""
        while rng.random() < (_HIDING if not hidden else 0.5) and len(hidden) < 9:
            start = rng.randrange(len(pair.source))
            part = pair.source[start : start + rng.choice((2, 2, 3))]
            hidden += part if part.isalpha() and part in pair.target else " "
        # A rare character that the translator replaced is unknown, so that slots are always copied.
        special = (
            x for x in dict.fromkeys(pair.source) if x not in self.symbols.known or x in hidden
        )
        needed = [one for one in special if one in pair.target][: len(SLOTS)]
        table = dict(zip(map(ord, needed), rng.sample(STAND_INS, len(needed)), strict=True))
        return Pair(pair.source.translate(table), pair.target.translate(table)) if table else pair

    def of(self, pairs: Sequence[Pair], rng: random.Random) -> list[Batch]:
        slotted = [self._with_slots(pair, rng) for pair in pairs]
        end, unknown = self.ids[END], self.ids[UNKNOWN]
        sources = ([*(self.ids.get(x, unknown) for x in pair.source), end] for pair in slotted)
        split = self.splitter.encode_batch_fast([pair.target for pair in slotted])
        bigrams = ([self.bigrams.get(x, 0) for x in bigrams_of(pair.source)] for pair in slotted)
        targets = ([*one.ids, end] for one in split)
        rows = map(_Row, sources, bigrams, self.lengths.fullness(pairs).tolist(), targets)
        batches, group = [], list[_Row]()
        for row in sorted(rows, key=lambda row: (len(row.source) // 4, len(row.target))):
            full = len(group) * (len(row.source) + len(row.target)) > self.size
            if group and (full or len(row.target) < len(group[-1].target) - 8):
                batches.append(_batch(group))
                group = []
            group.append(row)
        batches.append(_batch(group))
        rng.shuffle(batches)
        return batches

    def endless(self, pairs: Sequence[Pair], seed: int) -> Iterator[Batch]:
        pools = -(-len(pairs) // _POOL)
        for number in count():
            epoch, part = divmod(number, pools)
            chosen = np.random.default_rng([seed, epoch]).permutation(len(pairs))[part::pools]
            yield from self.of(
                [pairs[n] for n in chosen.tolist()], random.Random(f"{seed} {number}")
            )


def _padded(rows: Sequence[list[int]]) -> NDArray[np.int64]:
    longest = max(map(len, rows))
    return np.array([row + [0] * (longest - len(row)) for row in rows])


def _batch(group: list[_Row]) -> Batch:
    sources, bigrams, fullness, targets = zip(*group, strict=True)
    return _padded(sources), _padded(bigrams), np.array(fullness, np.float32), _padded(targets)
