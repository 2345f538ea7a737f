"""Scorers. They compare character offsets, so they work before and after the merger."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.training import Example

from .extensions import ENTITY_LABELS, PARTIAL_WORDS, RESTORED, WORDS
from .units import MARKS, PAUSE, SIGN, read_units, symbol_of
from .view import View

Scores = dict[str, Any]


class _Tally:
    """Precision, recall and F1 over items whose last field is a type."""

    def __init__(self) -> None:
        self.total = PRFScore()
        self.by_type: dict[str, PRFScore] = defaultdict(PRFScore)

    def add(self, found: set[tuple], gold: set[tuple]) -> None:
        self.total.score_set(found, gold)
        for kind in {item[-1] for item in found | gold}:
            self.by_type[kind].score_set(
                *({x for x in one if x[-1] == kind} for one in (found, gold))
            )

    def scores(self, prefix: str, *, by_type: bool = False) -> Scores:
        values = self.total.to_dict() if len(self.total) else dict.fromkeys("prf")
        if by_type:
            types = {kind: score.to_dict() for kind, score in sorted(self.by_type.items())}
            values |= {"per_type": types or None}
        return {f"{prefix}_{name}": value for name, value in values.items()}


def _words(doc: Doc) -> list[tuple[int, int]]:
    if WORDS in doc.user_data:
        starts, ends, _ = doc.user_data[WORDS]
        text = doc.text
        pairs = zip(starts.tolist(), ends.tolist(), strict=True)
        return [(start, end) for start, end in pairs if not text[start].isspace()]
    return [(token.idx, token.idx + len(token)) for token in doc if not token.is_space]


def _kind(first_character: str) -> str:
    """Scores without the punctuation are the ones to compare with scores on stripped text."""
    return "punctuation" if symbol_of(first_character) <= SIGN else "the rest"


def _with_words(examples: Iterable[Example]) -> Iterable[Example]:
    return (one for one in examples if not one.reference.user_data.get(PARTIAL_WORDS))


def score_words(examples: Iterable[Example], **_: Any) -> Scores:
    """`token_acc`, which `spacy evaluate` shows as TOK, repeats the F1."""
    tally = _Tally()
    for example in _with_words(examples):
        text, docs = example.reference.text, (example.predicted, example.reference)
        tally.add(*({(a, b, _kind(text[a])) for a, b in _words(doc)} for doc in docs))
    scores = tally.scores("token", by_type=True)
    return scores | {"token_acc": scores["token_f"]}


def score_tags(examples: Iterable[Example], **_: Any) -> Scores:
    """F1 of words with their tags. Without a segmenter, the gold words are taken as given."""
    tally = _Tally()
    for example in _with_words(examples):
        found, gold = example.predicted, example.reference
        if gold.has_annotation("TAG"):
            tags, gold_tags = ({token.idx: token.tag_ for token in doc} for doc in (found, gold))
            text, words = gold.text, _words(found if WORDS in found.user_data else gold)
            tally.add(
                {(a, b, tags.get(a), _kind(text[a])) for a, b in words if gold_tags.get(a) != ""},
                {(a, b, gold_tags[a], _kind(text[a])) for a, b in _words(gold) if gold_tags[a]},
            )
    scores = tally.scores("tag", by_type=True)
    return scores | {"tag_acc": scores["tag_f"]}


def score_entities(examples: Iterable[Example], **_: Any) -> Scores:
    """Strict span F1, over the labels that each gold Doc's corpus annotates."""
    tally = _Tally()
    for example in examples:
        found, gold = example.predicted, example.reference
        if gold.has_annotation("ENT_IOB"):
            labels = gold.user_data.get(ENTITY_LABELS)
            unknown = {at for t in gold if not t.ent_iob for at in range(t.idx, t.idx + len(t))}
            spans = (
                {
                    (entity.start_char, entity.end_char, entity.label_)
                    for entity in doc.ents
                    if (labels is None or entity.label_ in labels)
                    and entity.start_char not in unknown
                }
                for doc in (found, gold)
            )
            tally.add(*spans)
    return tally.scores("ents", by_type=True)


def score_sentences(examples: Iterable[Example], **_: Any) -> Scores:
    """F1 of the sentence starts after a Doc's first."""
    tally = _Tally()
    for example in examples:
        if example.reference.has_annotation("SENT_START"):
            docs = example.predicted, example.reference
            tally.add(*({(t.idx, "") for t in doc[1:] if t.is_sent_start} for doc in docs))
    return tally.scores("sents")


def score_marks(examples: Iterable[Example], **_: Any) -> Scores:
    """F1 of restored breaks and of restored marks. A paragraph's last position does not count."""
    breaks, marks = _Tally(), _Tally()
    for example in examples:
        if RESTORED in example.reference.user_data:
            units, symbols = read_units(example.reference.text)
            view = View.of([symbols])
            starts = np.cumsum([0, *map(len, units)])[view.index]
            counted = ~view.last
            sides = []
            for doc in (example.predicted, example.reference):
                offsets, kinds, _ = doc.user_data[RESTORED]
                rows = starts.searchsorted(offsets) - 1
                pairs = zip(rows.tolist(), kinds.tolist(), strict=True)
                sides.append([(row, kind) for row, kind in pairs if counted[row]])
            breaks.add(*({(row, "") for row, kind in side if kind != PAUSE} for side in sides))
            marks.add(*({(row, MARKS[kind - 1]) for row, kind in side} for side in sides))
    return breaks.scores("spans_clauses") | marks.scores("spans_marks", by_type=True)
