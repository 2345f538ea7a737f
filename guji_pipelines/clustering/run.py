"""Group documents with one encoder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sklearn import metrics

from . import Preset
from .describe import keywords, lay_out
from .documents import Documents
from .groups import RESTARTS, Groups, choose_count, elbow, find_groups
from .space import place


@dataclass
class Run:
    encoder: str
    groups: Groups
    keywords: list[list[str]]
    names: list[str]
    elbow: list[dict[str, float]]
    #: Each mapped document, and its two coordinates.
    points: list[tuple[int, float, float]]
    scores: dict[str, Any] = field(default_factory=dict)

    def summary(self) -> dict[str, Any]:
        sizes = (len(self.groups.members(cluster)) for cluster in range(len(self.groups)))
        described = zip(self.names, sizes, self.keywords, strict=True)
        clusters = [{"name": a, "size": b, "keywords": c} for a, b, c in described]
        return {"encoder": self.encoder, **self.scores, "clusters": clusters, "elbow": self.elbow}


def run(
    documents: Documents,
    encoder: str,
    count: int | None,
    *,
    preset: Preset = Preset.DEFAULT,
    labels: Sequence[str] | None = None,
    seed: int = 1,
    restarts: int = RESTARTS,
    report: Callable[[str], object] = lambda message: None,
) -> Run:
    """`labels` has a known group for each row of the input, or nothing where there is none."""
    report(f"Reading {len(documents):,} documents with {encoder}")
    vectors = place(documents, encoder, preset, seed)
    curve = elbow(vectors, seed, count or 0)
    groups = find_groups(vectors, count or choose_count(curve), seed, restarts)
    words = keywords(documents, groups)
    shown, places = lay_out(vectors, groups, seed)
    points = [
        (int(n), round(x, 2), round(y, 2)) for n, (x, y) in zip(shown, places.tolist(), strict=True)
    ]
    scores = {"silhouette": groups.silhouette, "wss_tss": groups.wss_tss}
    own = (labels[row].strip() for row in documents.places) if labels else ()
    if known := [pair for pair in zip(own, groups.labels, strict=False) if pair[0]]:
        gold, found = zip(*known, strict=True)
        scores["nmi"] = float(metrics.normalized_mutual_info_score(gold, found))
        scores["ari"] = float(metrics.adjusted_rand_score(gold, found))
    names = [", ".join(some[:3]) or "(no keywords)" for some in words]
    return Run(encoder, groups, words, names, curve, points, scores)
