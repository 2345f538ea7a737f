"""The loss that every head trains on, in spaCy and in plain torch."""

import numpy as np
from numpy.typing import NDArray


def log_softmax(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    shifted = scores - scores.max(1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(1, keepdims=True))
    return shifted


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
