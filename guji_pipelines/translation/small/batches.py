"""Batches of pairs of about one length, with slots in place of rare and some other characters."""

import random
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models

from ..pairs import Pair
from ..symbols import END, SLOTS, STAND_INS, UNKNOWN, Symbols

#: Sources and targets, padded with 0.
Batch = tuple[NDArray[np.int64], NDArray[np.int64]]
#: In this share of the pairs, a stretch that both sides have is hidden in slots, as a name may be.
_HIDING = 0.08
#: This many pairs are sorted by length at a time.
_POOL = 30_000


class Batcher:
    def __init__(self, symbols: Symbols, size: int) -> None:
        """A batch has about `size` symbols, on both sides together."""
        self.symbols, self.size = symbols, size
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
        rows = zip(sources, ([*one.ids, end] for one in split), strict=True)
        batches, group = [], list[tuple[list[int], list[int]]]()
        for row in sorted(rows, key=lambda row: (len(row[0]) // 4, len(row[1]))):
            if group and (
                len(group) * sum(map(len, row)) > self.size or len(row[1]) < len(group[-1][1]) - 8
            ):
                batches.append(_padded(group))
                group = []
            group.append(row)
        batches.append(_padded(group))
        rng.shuffle(batches)
        return batches

    def endless(self, pairs: Sequence[Pair], seed: int) -> Iterator[Batch]:
        pools = -(-len(pairs) // _POOL)
        for number in count():
            epoch, part = divmod(number, pools)
            chosen = np.random.default_rng([seed, epoch]).permutation(len(pairs))[part::pools]
            yield from self.of([pairs[n] for n in chosen], random.Random(f"{seed} {number}"))


def _padded(group: list[tuple[list[int], list[int]]]) -> Batch:
    sources, targets = (
        np.array([row + [0] * (longest - len(row)) for row in side])
        for side in zip(*group, strict=True)
        for longest in [max(map(len, side))]
    )
    return sources, targets
