"""K-Means, and the measures of its result that need no labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from .encoders import Vectors

RESTARTS = 500
#: Restarts and measures work on this many documents at most.
_SAMPLE = 3000
_MOST_TRIED = 15


@dataclass(frozen=True)
class Groups:
    #: Each document's cluster. The largest is 0.
    labels: NDArray[np.int64]
    #: Each document's distance from its cluster's centre.
    distances: Vectors
    silhouette: float
    #: The share of the variance that is left within the clusters.
    wss_tss: float

    def __len__(self) -> int:
        return int(self.labels.max()) + 1

    def members(self, cluster: int) -> NDArray[np.int64]:
        """Return its documents, the most typical first."""
        found = np.flatnonzero(self.labels == cluster)
        return found[self.distances[found].argsort(kind="stable")]


def sample(count: int, size: int, seed: int) -> NDArray[np.int64]:
    return np.sort(np.random.default_rng(seed).permutation(count)[:size])


def _distinct(vectors: Vectors) -> int:
    return len({hash(row.round(4).tobytes()) for row in vectors + 0.0})


def find_groups(vectors: Vectors, count: int, seed: int, restarts: int = RESTARTS) -> Groups:
    some = vectors[sample(len(vectors), max(_SAMPLE, 20 * count), seed)]
    if _distinct(some) < count and (distinct := _distinct(some := vectors)) < count:
        raise ValueError(f"{count} clusters need as many different documents, not {distinct}")
    model = KMeans(count, n_init=restarts, random_state=seed).fit(some)
    if len(some) < len(vectors):
        model = KMeans(count, init=model.cluster_centers_, n_init=1).fit(vectors)
    order = np.argsort(-np.bincount(model.labels_, minlength=count), kind="stable")
    labels = order.argsort()[model.labels_]
    measured = sample(len(vectors), _SAMPLE, seed)
    defined = 1 < len(set(labels[measured])) < len(measured)
    silhouette = silhouette_score(vectors[measured], labels[measured]) if defined else 0
    total = float(vectors.var(0).sum()) * len(vectors)
    share = model.inertia_ / total if total else 1.0
    return Groups(labels, model.transform(vectors).min(1), float(silhouette), float(share))


def elbow(vectors: Vectors, seed: int, count: int = 0) -> list[dict[str, float]]:
    """Measure each number of clusters from 2, with a few restarts."""
    some = vectors[sample(len(vectors), _SAMPLE, seed)]
    most = min(max(_MOST_TRIED, min(count + 2, 30)), _distinct(some), max(len(some) // 2, 2))
    tried = ((number, find_groups(some, number, seed, 4)) for number in range(2, most + 1))
    return [{"clusters": k, "wss_tss": x.wss_tss, "silhouette": x.silhouette} for k, x in tried]


def choose_count(curve: list[dict[str, float]]) -> int:
    """Return the elbow: the point of WSS/TSS that lies furthest below a straight line."""
    if not curve:
        return 1
    slope = (curve[-1]["wss_tss"] - 1) / (curve[-1]["clusters"] - 1)
    return int(min(curve, key=lambda one: one["wss_tss"] - slope * one["clusters"])["clusters"])
