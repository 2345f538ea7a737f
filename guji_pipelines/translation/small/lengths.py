"""How full a translation is, beside what translators usually write for its characters.

The model is told this in training. A beam favours short answers that copy, so in use the model is
asked for a full one.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..pairs import Pair

_SAMPLE, _ROUNDS = 150_000, 20


def _arrays(pairs: Sequence[Pair]) -> tuple[NDArray, NDArray, NDArray]:
    """Return each source character and the number of its pair, and the targets' lengths."""
    codes = np.frombuffer("".join(pair.source for pair in pairs).encode("utf-32-le"), np.int32)
    owners = np.repeat(np.arange(len(pairs)), [len(pair.source) for pair in pairs])
    return np.minimum(codes, 0xFFFF), owners, np.array([len(pair.target) for pair in pairs])


class Lengths:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        """Learn how many modern characters each classical one comes to."""
        codes, owners, lengths = _arrays(pairs[:: len(pairs) // _SAMPLE + 1])
        self._worth, seen = np.ones(0x10000), np.bincount(codes, minlength=0x10000)
        for _ in range(_ROUNDS):
            excess = lengths / np.bincount(owners, self._worth[codes])
            self._worth *= (np.bincount(codes, excess[owners], 0x10000) + 5) / (seen + 5)

    def fullness(self, pairs: Sequence[Pair]) -> NDArray:
        """From -2 to 2; 0 is the usual length."""
        codes, owners, lengths = _arrays(pairs)
        usual = np.bincount(owners, self._worth[codes])
        return np.clip((lengths - usual) / np.sqrt(usual), -2, 2)
