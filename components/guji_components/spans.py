"""Spans as per-unit classes: B, I, E and S for each label, then O if units may lie outside."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .loss import log_softmax

BEGIN, INSIDE, END, SINGLE = range(4)
FORBIDDEN = np.float32(-1e4)
#: A repair does not cross a boundary whose two units both have this log probability.
_SURE = np.log(0.9)


class Spans(NamedTuple):
    first: NDArray[np.int64]
    last: NDArray[np.int64]
    label: NDArray[np.int64]
    #: The probability of the span's least certain unit.
    confidence: NDArray[np.float32]


@cache
def grammar(classes: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_], NDArray[np.bool_]]:
    """Which classes may follow a boundary, which may precede one, and which pairs are legal."""
    label, position = np.divmod(np.arange(classes), 4)
    position[classes - classes % 4 :] = SINGLE
    opens, closes = np.isin(position, (BEGIN, SINGLE)), np.isin(position, (END, SINGLE))
    continues = np.outer(~closes, ~opens) & (label[:, None] == label)
    return opens, closes, np.outer(closes, opens) | continues


def positions(spans: NDArray[np.int64]) -> NDArray[np.int64]:
    """Given the number of the span that each unit is in, return BEGIN, INSIDE, END or SINGLE."""
    changes = np.diff(spans, prepend=-2, append=-2) != 0
    return np.array([[INSIDE, END], [BEGIN, SINGLE]])[changes[:-1] * 1, changes[1:] * 1]


def decode(scores: NDArray[np.float32], cuts: NDArray[np.bool_]) -> Spans:
    """Find the likeliest legal spans, none of which runs on into a row marked in `cuts`.

    The best class of each row is nearly always legal as it stands, so Viterbi runs only on the
    few stretches where it is not. `cuts[0]` must be set. `scores` is overwritten.
    """
    opens, closes, legal = grammar(scores.shape[1])
    starts = np.flatnonzero(cuts)
    scores[starts] += FORBIDDEN * ~opens
    scores[starts - 1] += FORBIDDEN * ~closes
    log_softmax(scores, out=scores)
    rows = np.arange(len(scores))
    classes = scores.argmax(1)

    faults = np.flatnonzero(~legal[classes[:-1], classes[1:]])
    if len(faults):
        sure = scores[rows, classes] > _SURE
        safe = np.append(cuts, True)
        safe[1:-1] |= (sure & closes[classes])[:-1] & (sure & opens[classes])[1:]
        bounds = np.flatnonzero(safe)
        for stretch in np.unique(bounds.searchsorted(faults, "right")).tolist():
            part = slice(bounds[stretch - 1], bounds[stretch])
            classes[part] = _viterbi(scores[part])

    first, last = np.flatnonzero(opens[classes]), np.flatnonzero(closes[classes])
    confidence = np.exp(np.minimum.reduceat(scores[rows, classes], first))
    label = classes[first] // 4
    kept = label < scores.shape[1] // 4
    return Spans(first[kept], last[kept], label[kept], confidence[kept])


def _viterbi(scores: NDArray[np.float32]) -> list[int]:
    opens, closes, legal = grammar(scores.shape[1])
    costs = np.where(legal.T, 0, -np.inf)
    best = np.where(opens, scores[0], -np.inf)
    sources = np.empty(scores.shape, np.int16)
    every = np.arange(len(best))
    for row in range(1, len(scores)):
        paths = costs + best
        sources[row] = source = paths.argmax(1)
        best = paths[every, source] + scores[row]
    path = [int(np.where(closes, best, -np.inf).argmax())]
    for row in range(len(scores) - 1, 0, -1):
        path.append(sources[row, path[-1]])
    return path[::-1]
