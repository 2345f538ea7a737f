"""Register the components with spaCy.

Every `Language()` in a process imports this module, so it imports the components themselves
only when one is made.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model

from . import layers  # noqa: F401

#: A head's default encoder is spaCy's own, which trains without torch.
_HEAD_MODEL = {
    "@architectures": "guji.Head.v1",
    "tok2vec": {
        "@architectures": "spacy.HashEmbedCNN.v2",
        "width": 96,
        "depth": 4,
        "embed_size": 10_000,
        "window_size": 1,
        "maxout_pieces": 3,
        "subword_features": False,
        "pretrained_vectors": None,
    },
}
_ENCODER_MODEL = {
    "@architectures": "guji.CompactEncoder.v1",
    "shape": {
        "width": 128,
        "hidden": 256,
        "output": 96,
        "ngram_width": 32,
        "kernel": 5,
        "dilations": [1, 2, 1, 2],
    },
}


def _load(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"{__package__}.{module}"), name)


def _register_head(
    kind: str, pipe: str, score: str, *, assigns: list[str], weights: dict[str, float | None]
) -> Callable:
    scorer_name = f"guji.{kind}_scorer.v1"
    registry.scorers.register(scorer_name, func=lambda: _load(f"scoring.{score}"))

    def make(nlp: Language, name: str, model: Model, scorer: Callable | None) -> Any:
        return _load(f"pipes.{kind}.{pipe}")(nlp.vocab, model, name, scorer)

    config = {"model": _HEAD_MODEL, "scorer": {"@scorers": scorer_name}}
    return Language.factory(
        f"guji_{kind}", default_config=config, assigns=assigns, default_score_weights=weights
    )(make)


make_punctuator = _register_head(
    "punctuator",
    "Punctuator",
    "score_marks",
    assigns=["doc.spans", "doc._.marks", "doc._.punctuated"],
    weights={"spans_clauses_f": 0.5, "spans_marks_f": 0.5, "spans_marks_per_type": None},
)
make_senter = _register_head(
    "senter",
    "Senter",
    "score_sentences",
    assigns=["token.is_sent_start", "doc.sents"],
    weights={"sents_f": 1.0},
)
make_ner = _register_head(
    "ner",
    "EntityRecognizer",
    "score_entities",
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    weights={"ents_f": 1.0, "ents_per_type": None},
)
make_segmenter = _register_head(
    "segmenter",
    "Segmenter",
    "score_words",
    assigns=["token._.confidence"],
    weights={"token_f": 1.0},
)
make_tagger = _register_head(
    "tagger", "Tagger", "score_tags", assigns=["token.tag", "token.pos"], weights={"tag_f": 1.0}
)


@Language.factory("guji_encoder", default_config={"model": _ENCODER_MODEL}, assigns=["doc.tensor"])
def make_encoder(nlp: Language, name: str, model: Model) -> Any:
    return _load("pipes.encoder.Encoder")(nlp.vocab, model, name)


@Language.factory("guji_merger", retokenizes=True)
def make_merger(nlp: Language, name: str) -> Callable[[Doc], Doc]:
    return _load("pipes.merger.merge_words")
