"""Score a pipeline on gold Docs."""

from collections.abc import Iterable

from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.training import Example

#: Our name for each measure, and the prefix of its scores in spaCy.
_MEASURES = {
    "words": "token",
    "words_with_tags": "tag",
    "entities": "ents",
    "sentences": "sents",
    "breaks": "spans_clauses",
    "marks": "spans_marks",
}

#: Precision, recall and F1 (`p`, `r`, `f`, from 0 to 1) for each measure.
Report = dict[str, dict[str, float]]


def evaluate(nlp: Language, gold: Iterable[Doc]) -> Report:
    """Report each measure that both the gold Docs and the pipeline support."""
    pairs = nlp.pipe(((doc.text, doc) for doc in gold), as_tuples=True)
    scores = Scorer(nlp).score([Example(found, doc) for found, doc in pairs])
    report = {}
    for measure, prefix in _MEASURES.items():
        if scores.get(f"{prefix}_f") is not None:
            report[measure] = {name: scores[f"{prefix}_{name}"] for name in "prf"}
            by_type = scores.get(f"{prefix}_per_type") or {}
            report |= {f"{measure}:{kind}": own for kind, own in by_type.items()}
    return report


def row_name(measure: str) -> str:
    return "  " + measure.partition(":")[2] if ":" in measure else measure.replace("_", " ")
