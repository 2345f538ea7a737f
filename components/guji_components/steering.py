"""Steer the heads towards a user's dictionary, without letting it overrule a plain reading."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .batch import Batch
from .spans import positions

#: The key in `doc.user_data` of the dictionary's matches, until the merger runs: each one's first
#: row in its Doc, its length and its kind, and then the tag and the entity label of each kind.
MATCHES = "guji.matches"
#: A match that is taken scores this much more than any other class in its rows.
_MARGIN = 6


class Matches(NamedTuple):
    first: NDArray[np.int64]
    length: NDArray[np.int64]
    #: The place of each one's tag or label in `names`, or -1.
    kind: NDArray[np.int64]
    names: list[str]

    def where(self, wanted: NDArray[np.bool_]) -> "Matches":
        return Matches(self.first[wanted], self.length[wanted], self.kind[wanted], self.names)

    def rows(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return every row of every match, and the match that it belongs to."""
        owners = np.repeat(np.arange(len(self.first)), self.length)
        return np.arange(len(owners)) + (self.first - self.length.cumsum() + self.length)[
            owners
        ], owners


def matches_of(batch: Batch, column: str, known: tuple[str, ...] = ()) -> Matches | None:
    """`column` is `tags` or `labels`. The names start with `known`."""
    starts = batch.view.index.searchsorted(batch.view.bounds).tolist()
    numbers, parts = {name: number for number, name in enumerate(known)}, []
    for doc, start in zip(batch.docs, starts, strict=False):
        if (found := doc.user_data.get(MATCHES)) and len(found["first"]):
            own = [numbers.setdefault(x, len(numbers)) if x else -1 for x in found[column]]
            parts.append((found["first"] + start, found["length"], np.take(own, found["kind"])))
    if not parts:
        return None
    first, length, kind = map(np.concatenate, zip(*parts, strict=True))
    return Matches(first, length, kind, list(numbers))


def steer(
    scores: NDArray[np.float32], cuts: NDArray[np.bool_], matches: Matches, bonus: NDArray
) -> None:
    """Make each match a span if the model doubts it by less than its `bonus`.

    Doubt is the log odds of the model's own choice against the match, summed over its rows.
    Of matches that overlap, the one with the most bonus to spare is taken.
    """
    crossed = cuts.cumsum()
    whole = crossed[matches.first] == crossed[matches.first + matches.length - 1]
    matches, bonus = matches.where(whole), bonus[whole]
    rows, owners = matches.rows()
    if not len(rows):
        return
    classes, best = 4 * matches.kind[owners] + positions(owners), scores.max(1)
    spare = bonus - np.bincount(owners, best[rows] - scores[rows, classes])
    order = np.argsort(-spare, kind="stable")[: np.count_nonzero(spare > 0)]
    taken, chosen = bytearray(len(scores)), np.zeros(len(spare), bool)
    columns = order, matches.first[order], matches.length[order]
    for number, first, length in zip(*(column.tolist() for column in columns), strict=True):
        if taken.find(1, first, first + length) < 0:
            taken[first : first + length] = b"\1" * length
            chosen[number] = True
    rows, classes = rows[chosen[owners]], classes[chosen[owners]]
    scores[rows, classes] = np.maximum(scores[rows, classes], best[rows] + _MARGIN)
