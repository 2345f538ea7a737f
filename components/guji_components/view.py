"""What models see of a batch of texts: content units in paragraphs, and the marks around them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import units

#: A context is `mark + 8 * opener + 32 * closer`: the mark after a unit, the kind of bracket
#: that opens before it (1 quote, 2 title, 3 other) and the kind that closes after it.
CONTEXTS = 128
MARK_BITS = 7


def _bits(*groups: tuple[int, Sequence[int]]) -> NDArray[np.uint8]:
    table = np.zeros(units.FOREIGN, np.uint8)
    for step, symbols in groups:
        table[list(symbols)] = step * np.arange(1, len(symbols) + 1)
    return table


_MARK = _bits((1, range(units.PAUSE, units.EXCLAMATION + 1)))
_OPENER = _bits((8, range(units.OPEN_QUOTE, units.CLOSE_QUOTE)))
_CLOSER = _bits((32, range(units.CLOSE_QUOTE, units.SIGN)))
_CLOSER[units.SIGN] = _CLOSER[units.CLOSE_BRACKET]


@dataclass(frozen=True)
class View:
    """A batch of texts. Arrays from `index` down have one row for each content unit."""

    #: The symbols of all units of all texts.
    symbols: NDArray[np.int32]
    #: Where each text starts in `symbols`, and where the last one ends.
    bounds: NDArray[np.int64]
    #: The place of each content unit in `symbols`.
    index: NDArray[np.int64]
    codes: NDArray[np.int32]
    context: NDArray[np.uint8]
    #: Whether the unit is the first of its paragraph. Each line is a paragraph.
    first: NDArray[np.bool_]

    @classmethod
    def of(cls, texts: Sequence[NDArray[np.int32]]) -> "View":
        """Build the view from the symbols of each text."""
        symbols = np.concatenate(texts)
        bounds = np.cumsum([0, *map(len, texts)])
        content = symbols >= units.FOREIGN
        index, others = np.flatnonzero(content), np.flatnonzero(~content)
        kinds = symbols[others]
        following = others - np.arange(len(others))

        # One spare row takes whatever has no content unit to belong to.
        spare = len(index)
        cuts = np.zeros(len(symbols) + 1, np.int32)
        cuts[bounds] = 1
        cuts[others[kinds == units.NEWLINE]] = 1
        lines = cuts.cumsum(dtype=np.int32)
        line, other_line = np.append(lines[index], np.int32(-1)), lines[others]
        before = np.where(line[following - 1] == other_line, following - 1, spare)
        after = np.where(line[following] == other_line, following, spare)

        parts = np.zeros((3, spare + 1), np.uint8)
        np.maximum.at(parts[0], before, _MARK[kinds])
        np.maximum.at(parts[1], after, _OPENER[kinds])
        np.maximum.at(parts[2], before, _CLOSER[kinds])
        first = np.ones(spare, bool)
        first[1:] = line[1:-1] != line[:-2]
        context = parts.sum(0, dtype=np.uint8)[:-1]
        return cls(symbols, bounds, index, symbols[index], context, first)

    def __len__(self) -> int:
        return len(self.index)

    @property
    def marks(self) -> NDArray[np.uint8]:
        """The strongest mark that the text has after each content unit, or 0."""
        return self.context & np.uint8(MARK_BITS)

    @property
    def last(self) -> NDArray[np.bool_]:
        """Whether each content unit is the last of its paragraph."""
        return np.concatenate((self.first[1:], self.first[:1]))
