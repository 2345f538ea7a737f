"""The loss that every head trains on, in spaCy and in plain torch."""

import numpy as np
from numpy.typing import NDArray

#: Rows at a time, so that no second array of the whole size is needed.
_ROWS = 16_384


def log_softmax(
    scores: NDArray[np.float32], out: NDArray[np.float32] | None = None
) -> NDArray[np.float32]:
    shifted = np.subtract(scores, scores.max(1, keepdims=True), out=out)
    for start in range(0, len(shifted), _ROWS):
        part = shifted[start : start + _ROWS]
        part -= np.log(np.exp(part).sum(1, keepdims=True))
    return shifted


def log_odds(chances: NDArray) -> NDArray:
    chances = chances.clip(1e-6, 1 - 1e-6)
    return np.log(chances / (1 - chances))


def partial_cross_entropy(
    scores: NDArray[np.float32], allowed: NDArray[np.bool_]
) -> tuple[float, NDArray[np.float32]]:
    """Return the summed loss of putting probability outside `allowed`, and its gradient.

    A row that allows one class is ordinary cross-entropy. A row that allows several says that
    the corpus does not tell them apart, and one that allows all teaches nothing.
    """
    everything = log_softmax(scores)
    within = log_softmax(np.where(allowed, scores, np.float32(-1e9)))
    loss = within.max(1) - np.take_along_axis(everything, within.argmax(1)[:, None], 1)[:, 0]
    return float(loss.sum()), np.exp(everything) - np.exp(within)
