"""Strict scores: an entity is right only if its first token, its last and its label all are."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..columns import Passage
from .model import Tagger


def _measures(right: int, found: int, gold: int) -> dict[str, Any]:
    return {
        "precision": right / (found or 1),
        "recall": right / (gold or 1),
        "f1": 2 * right / (found + gold or 1),
        "entities": gold,
    }


def check_gold(labels: Sequence[str], passages: Sequence[Passage]) -> None:
    wanted_labels = {entity.label for passage in passages for entity in passage.entities}
    if not wanted_labels & set(labels):
        raise ValueError(
            f"nothing to score: the tagger's labels are {', '.join(labels)}, and the gold "
            f"data has {', '.join(sorted(wanted_labels)) or 'no entities'}. See --relabel."
        )


def evaluate(tagger: Tagger, passages: Sequence[Passage]) -> dict[str, Any]:
    """Return precision, recall and F1 from 0 to 1, over all entities and under `labels`."""
    check_gold(tagger.labels, passages)
    right, found, gold = Counter[str](), Counter[str](), Counter[str]()
    predictions = tagger.predict([passage.tokens for passage in passages])
    for passage, predicted in zip(passages, predictions, strict=True):
        gold.update(entity.label for entity in passage.entities)
        found.update(entity.label for entity in predicted)
        wanted: set[tuple] = set(passage.entities)
        right.update(entity.label for entity in predicted if entity[:3] in wanted)
    labels = {
        name: _measures(right[name], found[name], gold[name]) for name in sorted(gold + found)
    }
    return _measures(right.total(), found.total(), gold.total()) | {"labels": labels}
