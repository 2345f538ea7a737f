"""Registered architectures: the head that every component uses, and the encoders."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model
from thinc.types import Floats2d

_PIECE = 4096
#: Rows in one product. NumPy's is three times as fast as Thinc's, and starts no threads for so few.
_ROWS = 32


@registry.architectures("guji.Head.v1")
def build_head(tok2vec: Model[list[Doc], list[Floats2d]]) -> Model[list[Doc], Floats2d]:
    """Score each token of a batch with a linear layer over any encoder or listener."""
    return Model(
        "guji_head",
        _score,
        init=_initialise,
        layers=[tok2vec],
        refs={"tok2vec": tok2vec},
        dims={"nO": None},
        params={"W": None, "b": None},
    )


def _initialise(model: Model, X: list[Doc], Y: Floats2d) -> None:  # noqa: N803
    encoder = model.layers[0].initialize(X=X)
    width = encoder.maybe_get_dim("nO") or encoder.predict(X)[0].shape[1]
    model.set_dim("nO", Y.shape[1], force=True)
    model.set_param("W", model.ops.alloc2f(Y.shape[1], width))
    model.set_param("b", model.ops.alloc1f(Y.shape[1]))


def _encode(model: Model, docs: Sequence[Doc], is_train: bool) -> tuple[list[Any], Callable]:
    encoder = model.layers[0]
    if not model.has_param("W"):
        raise ValueError("This component has no weights. Train it, or call nlp.initialize().")
    listens = encoder.name == "tok2vec-listener" and not is_train
    if listens and any(len(doc.tensor) != len(doc) for doc in docs):
        # spaCy's listener would hand over zeros, and the result would be nonsense.
        raise ValueError(
            "This component reads the vectors of 'encoder'. Enable that one too, "
            "or copy it into the component with nlp.replace_listeners."
        )
    return encoder(docs, is_train)


def _pieces(model: Model, vectors: list[Any]) -> Iterator[Floats2d]:
    weights: Any = model.get_param("W").T.copy()
    bias: Any = model.get_param("b")
    # No product spans two Docs: rounding then cannot depend on the rest of the batch.
    for own in vectors:
        for start in range(0, len(own), _PIECE):
            piece: Any = model.ops.asarray2f(own[start : start + _PIECE])
            scores, stacked = model.ops.xp.empty((len(piece), len(bias)), "f"), len(piece) // _ROWS
            rest = stacked * _ROWS
            model.ops.xp.matmul(piece[rest:], weights, scores[rest:])
            if stacked:
                shape = stacked, _ROWS, -1
                model.ops.xp.matmul(
                    piece[:rest].reshape(shape), weights, scores[:rest].reshape(shape)
                )
            scores += bias
            yield scores


def predict_in_pieces(model: Model, docs: Sequence[Doc]) -> Iterator[Floats2d]:
    """Yield a head's scores in order. All those of a long Doc at once would fill the memory."""
    return _pieces(model, _encode(model, docs, is_train=False)[0])


def _score(model: Model, docs: list[Doc], is_train: bool) -> tuple[Floats2d, Callable]:
    vectors, backprop_encoder = _encode(model, docs, is_train)
    ops = model.ops
    weights: Any = model.get_param("W")
    bounds = np.cumsum([0, *map(len, docs)]).tolist()
    scores = ops.xp.concatenate([ops.alloc2f(0, len(weights)), *_pieces(model, vectors)])

    def backprop(gradient: Floats2d) -> Any:
        model.inc_grad("W", ops.gemm(gradient, ops.xp.concatenate(vectors), trans1=True))
        model.inc_grad("b", gradient.sum(axis=0))
        return backprop_encoder(ops.xp.split(ops.gemm(gradient, weights), bounds[1:-1]))

    return scores, backprop


@registry.architectures("guji.CompactEncoder.v1")
def build_compact_encoder(
    shape: dict[str, Any], characters: int = 10_000, ngrams: int = 100_000
) -> Model[list[Doc], list[Floats2d]]:
    """The trainable encoder, in torch. Its vocabulary comes from the training data."""
    from .compact.shape import Shape
    from .extras import require

    require("train", "Training the compact encoder")
    from .compact.trainable import build

    return build(Shape(**shape), characters=characters, ngrams=ngrams)


@registry.architectures("guji.Int8Encoder.v1")
def build_int8_encoder(width: int, threads: int = 1) -> Model[list[Doc], list[Floats2d]]:
    """An exported compact encoder on ONNX Runtime. Training leaves it unchanged."""
    from .compact.runtime import build

    return build(width, threads)


@registry.architectures("guji.Transformer.v1")
def build_transformer(
    name: str,
    width: int = 768,
    script: str | None = None,
    window: int = 128,
    rate_share: float = 0.04,
) -> Model[list[Doc], list[Floats2d]]:
    """A BERT-style encoder from the Hugging Face hub or a folder, through spacy-transformers.

    It is shown text in `script`, by default its own, and at most `window` pieces at a time.
    It learns at `rate_share` of the optimizer's rate.
    """
    from .extras import require

    require("transformers", "A transformer pipeline")
    from .transformer.trainable import build

    return build(name, width, script, window, rate_share)


@registry.architectures("guji.Int8Transformer.v1")
def build_int8_transformer(width: int, threads: int = 1) -> Model[list[Doc], list[Floats2d]]:
    """What `guji export` makes of a transformer. Training leaves it unchanged."""
    from .transformer.runtime import build

    return build(width, threads)
