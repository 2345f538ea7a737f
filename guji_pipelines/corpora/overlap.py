"""Find passages that two corpora share, whatever their script and punctuation."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from guji_components.folding import as_array, folding_table
from guji_components.units import FOREIGN, read_units

#: Two passages overlap when they share this many characters in a row. A power of two.
RUN = 16


class Passages:
    """Texts, and a hash of every run of `RUN` folded characters in them, read end to end."""

    def __init__(self, texts: Sequence[str]) -> None:
        contents = [symbols[symbols >= FOREIGN] for _, symbols in map(read_units, texts)]
        self._bounds = np.cumsum([0, *map(len, contents)])
        fold = as_array(folding_table()).astype(np.uint64)
        hashes = fold[np.concatenate([np.zeros(0, np.int32), *contents])]
        width = 1
        while width < RUN:
            hashes = (
                hashes[:-width] * np.uint64(pow(0x9E3779B97F4A7C15, width, 2**64)) + hashes[width:]
            )
            width *= 2
        self._hashes = hashes

    @cached_property
    def _sorted(self) -> NDArray[np.uint64]:
        return np.sort(self._hashes)

    def found_in(self, other: "Passages") -> NDArray[np.bool_]:
        """Say for each text whether part of it lies in a run that `other` has too."""
        if not len(other._sorted):
            return np.zeros(len(self._bounds) - 1, bool)
        nearest = other._sorted.take(other._sorted.searchsorted(self._hashes), mode="clip")
        shared = np.flatnonzero(nearest == self._hashes)
        starts, ends = self._bounds[:-1], self._bounds[1:]
        return shared.searchsorted(ends) > shared.searchsorted(starts - RUN + 1)
