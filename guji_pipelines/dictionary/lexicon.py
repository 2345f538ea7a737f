"""Find a dictionary's words in a text, in either script, in a time that its size hardly affects."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from guji_components.conversion.tables import to_codes
from guji_components.folding import as_array, folding_table

from .entries import Kind

#: A longer entry is never found.
LONGEST = 32
FORMAT = 1
_BASE = np.uint64(0x9E3779B97F4A7C15)
_UNREAD = re.compile("[《》〈〉\u200b-\u200f\ufeff\ufe00-\ufe0f\U000e0100-\U000e01ef\n]")


@cache
def _folded() -> NDArray[np.uint64]:
    return as_array(folding_table()).astype(np.uint64)


class Lexicon:
    """A word is known by a 64-bit hash of its folded characters."""

    def __init__(
        self, words: Sequence[str], numbers: NDArray[np.int32], kinds: Sequence[Kind]
    ) -> None:
        """`numbers` gives the place of each word's kind in `kinds`."""
        self.words, self.numbers, self.kinds = words, numbers, kinds
        if _UNREAD.search("".join(words)):
            self.words = words = [_UNREAD.sub("", word) for word in words]
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        starts, codes = lengths.cumsum() - lengths, _folded()[to_codes("".join(words))]
        says = np.array([any(kind) for kind in kinds])[numbers]
        #: For each length, the sorted hashes and their kinds.
        self._tables: dict[int, tuple[NDArray[np.uint64], NDArray[np.int32]]] = {}
        for length in np.unique(lengths[(lengths > 0) & (lengths <= LONGEST)]).tolist():
            # Of a word's entries, the first that has a tag or a label counts.
            own = np.flatnonzero(lengths == length)
            own = own[np.argsort(~says[own], kind="stable")]
            hashes = np.zeros(len(own), np.uint64)
            for place in range(length):
                hashes = hashes * _BASE + codes[starts[own] + place]
            hashes, first = np.unique(hashes, return_index=True)
            self._tables[length] = hashes, numbers[own[first]]

    @classmethod
    def of(cls, words: Sequence[str], kinds: Sequence[Kind]) -> Lexicon:
        places = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
        return cls(words, np.fromiter(map(places.__getitem__, kinds), np.int32), list(places))

    def stored(self) -> dict[str, Any]:
        """Words, not hashes, so that it does not depend on this release's folding."""
        numbers = self.numbers.tolist()
        return {"format": FORMAT, "words": self.words, "numbers": numbers, "kinds": self.kinds}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Lexicon:
        if stored["format"] != FORMAT:
            raise ValueError(
                f"the dictionary has format {stored['format']}; upgrade guji-pipelines"
            )
        return cls(stored["words"], np.array(stored["numbers"], np.int32), stored["kinds"])

    def find(self, codes: NDArray[np.int32]) -> list[NDArray[np.int64]]:
        """Return the start, the length and the kind of every match, by start."""
        folded, found = _folded()[codes], [np.zeros((3, 0), np.int64)]
        hashes = folded
        for length in range(1, min(max(self._tables, default=0), len(codes)) + 1):
            if length > 1:
                hashes = hashes[:-1] * _BASE + folded[length - 1 :]
            if length in self._tables:
                known, kinds = self._tables[length]
                places = known.searchsorted(hashes).clip(max=len(known) - 1)
                starts = np.flatnonzero(known[places] == hashes)
                found.append(
                    np.stack([starts, np.full_like(starts, length), kinds[places[starts]]])
                )
        every = np.hstack(found)
        return list(every[:, every[0].argsort(kind="stable")])
