"""Measure whether confidences mean what they say, and fit the curve that makes them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language
from spacy.tokens import Doc

from guji_components.extensions import ENTITY_LABELS, PARTIAL_WORDS, RESTORED, marks
from guji_components.loss import log_odds

#: The component behind each kind of confidence.
HEADS = {"marks": "punctuator", "entities": "ner", "words": "segmenter", "tags": "tagger"}
_BINS = 10


def decisions(nlp: Language, gold: Iterable[Doc]) -> dict[str, NDArray[np.float64]]:
    """For each kind, give rows of a confidence and whether the decision was right.

    Punctuation is left out of the words, and a tag counts only on a word whose edges are right.
    """
    found: dict[str, list[tuple[Any, bool]]] = {kind: [] for kind in HEADS}
    for doc, truth in nlp.pipe(((doc.text, doc) for doc in gold), as_tuples=True):
        if RESTORED in truth.user_data:
            right = {mark[:2] for mark in marks(truth)}
            inner = (mark for mark in marks(doc) if mark.offset < len(doc.text))
            found["marks"] += [(mark.confidence, mark[:2] in right) for mark in inner]
        labels = truth.user_data.get(ENTITY_LABELS, ())
        names = {(one.start_char, one.end_char, one.label_) for one in truth.ents}
        for one in (one for one in doc.ents if one.label_ in labels):
            found["entities"].append(
                (one._.confidence, (one.start_char, one.end_char, one.label_) in names)
            )
        if not truth.user_data.get(PARTIAL_WORDS):
            tags = {(token.idx, len(token)): token.tag_ for token in truth}
            for token in (token for token in doc if token.tag_ not in ("w", "_SP")):
                tag = tags.get((token.idx, len(token)))
                found["words"].append((token._.confidence, tag is not None))
                found["tags"] += [(token._.tag_confidence, tag == token.tag_)] if tag else []
    known = {kind: [row for row in rows if row[0] is not None] for kind, rows in found.items()}
    return {kind: np.array(rows, float) for kind, rows in known.items() if rows}


def measure(rows: NDArray[np.float64]) -> dict[str, float]:
    """The calibration error, over ten bins of equal width, and where the errors lie."""
    sure, right = rows.T
    bins = np.minimum(sure * _BINS, _BINS - 1).astype(int)
    least = right[np.argsort(sure, kind="stable")[: len(rows) // 10]]
    return {
        "decisions": len(rows),
        "accuracy": float(right.mean()),
        "calibration_error": float(np.abs(np.bincount(bins, sure - right)).sum() / len(rows)),
        "errors_in_least_certain_tenth": float((1 - least).sum() / max((1 - right).sum(), 1)),
    }


def calibrate(nlp: Language, gold: list[Doc]) -> None:
    """Fit each head's slope and intercept on the log odds, by Newton's method."""
    heads: dict[str, Any] = {x: nlp.get_pipe(y) for x, y in HEADS.items() if y in nlp.pipe_names}
    before = {kind: head.cfg.pop("calibration", None) for kind, head in heads.items()}
    fitted = {}
    for kind, rows in decisions(nlp, gold).items():
        inputs, curve = np.stack([log_odds(rows[:, 0]), np.ones(len(rows))], 1), np.zeros(2)
        for _ in range(25):
            chances = 1 / (1 + np.exp(-inputs @ curve))
            # A weak pull towards no change keeps a small or faultless sample in bounds.
            bend = (inputs.T * chances * (1 - chances)) @ inputs + np.eye(2)
            curve += np.linalg.solve(bend, inputs.T @ (rows[:, 1] - chances) - (curve - [1, 0]))
        fitted[kind] = curve.round(3).tolist()
    for kind, own in (before | fitted).items():
        heads[kind].cfg |= {"calibration": own} if own else {}
