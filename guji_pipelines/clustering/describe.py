"""What a reader is shown of the groups: keywords and a map."""

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from .documents import Documents
from .encoders import Vectors
from .groups import Groups, sample

#: The map shows this many documents at most.
MAPPED = 2000


def keywords(documents: Documents, groups: Groups, count: int = 10) -> list[list[str]]:
    """Return the words that many of a cluster's documents have, and few of the others."""
    if not any(documents.words):
        return [[] for _ in range(len(groups))]
    counts, words = documents.counts
    # Repeats count for something, as long documents all have most words once.
    weights = counts.sqrt()
    everywhere, found = np.asarray(weights.sum(0)).ravel(), []
    for cluster in range(len(groups)):
        own = np.asarray(weights[groups.labels == cluster].sum(0)).ravel()
        inside = own / (own.sum() or 1)
        outside = (everywhere - own + 1) / (everywhere.sum() - own.sum() + len(words))
        scores = inside * np.log(np.maximum(inside, 1e-12) / outside) if len(groups) > 1 else inside
        best = np.argsort(-scores, kind="stable")[:count]
        found.append([str(words[place]) for place in best if scores[place] > 0])
    return found


def lay_out(vectors: Vectors, groups: Groups, seed: int) -> tuple[NDArray[np.int64], Vectors]:
    """Return some documents, a few of each cluster among them, and their t-SNE places."""
    typical = [groups.members(cluster)[:3] for cluster in range(len(groups))]
    shown = np.unique(np.concatenate([sample(len(vectors), MAPPED, seed), *typical]))
    some = vectors[shown]
    if min(some.shape) < 3 or not some.var(0).any():
        return shown, np.stack([groups.labels[shown], np.arange(len(shown))], 1).astype(np.float32)
    some = PCA(min(50, *some.shape), random_state=seed).fit_transform(some)
    options = {"perplexity": min(30, (len(some) - 1) / 3), "max_iter": 500, "angle": 0.7}
    return shown, TSNE(random_state=seed, **options).fit_transform(some)
