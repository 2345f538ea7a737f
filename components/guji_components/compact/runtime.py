"""Run an exported compact encoder on ONNX Runtime, as a Thinc model."""

from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from thinc.api import Model, Shim

from ..vectors import NO_WEIGHTS, OnnxShim, pack, predict, unpack
from ..view import View
from .shape import Shape
from .vocabulary import Vocabulary

#: Places in one run: few enough that the activations stay in the processor's cache.
_WINDOW = 1536


class StoredEncoder(Shim):
    """What the int8 and the torch encoder have in common: a shape, a vocabulary and weights."""

    shape: Shape
    vocabulary: Vocabulary

    def weights(self) -> Any:
        raise NotImplementedError

    def fill(self, shape: Shape, vocabulary: Vocabulary, weights: Any) -> None:
        raise NotImplementedError

    def run(self, features: NDArray[np.int32]) -> NDArray[np.float32]:
        raise NotImplementedError

    def features(self, view: View) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        if not hasattr(self, "vocabulary"):
            raise ValueError(NO_WEIGHTS)
        ids = self.vocabulary.lookup(view.codes)
        return self.vocabulary.features(ids, view.context, view.first, self.shape.gap)

    def run_all(
        self, features: NDArray[np.int32], places: NDArray[np.int64]
    ) -> NDArray[np.float16]:
        """Windows overlap by the encoder's whole reach, so where they fall changes nothing."""
        vectors = np.empty((len(places), self.shape.output), np.float16)
        edges = [*places.searchsorted(np.arange(0, len(features), _WINDOW)).tolist(), len(places)]
        for first, stop in pairwise(edges):
            if first < stop:
                start = max(places[first] - self.shape.reach, 0)
                window = self.run(features[start : places[stop - 1] + self.shape.reach + 1])
                vectors[first:stop] = window[places[first:stop] - start]
        return vectors

    def encode(self, view: View, width: int) -> NDArray[np.float16]:
        """Return a vector for each token: zeros for marks and whitespace."""
        if not len(view):
            return np.zeros((len(view.symbols), width), np.float16)
        own = self.run_all(*self.features(view))
        if len(view) == len(view.symbols):
            return own
        vectors = np.zeros((len(view.symbols), width), np.float16)
        vectors[view.index] = own
        return vectors

    def to_bytes(self) -> bytes:
        stored: dict[str, Any] = {}
        if hasattr(self, "vocabulary"):
            arrays = self.vocabulary.arrays()
            stored |= {"shape": asdict(self.shape), "vocabulary": arrays, "weights": self.weights()}
        return pack(stored)

    def from_bytes(self, data: bytes) -> "StoredEncoder":
        stored = unpack(data)
        if "weights" in stored:
            self.fill(
                Shape(**stored["shape"]), Vocabulary(**stored["vocabulary"]), stored["weights"]
            )
        return self


class Int8Encoder(StoredEncoder, OnnxShim):
    def weights(self) -> bytes:
        return self._model

    def fill(self, shape: Shape, vocabulary: Vocabulary, weights: bytes) -> None:
        self.shape, self.vocabulary = shape, vocabulary
        self.set_graph(weights)

    def run(self, features: NDArray[np.int32]) -> NDArray[np.float32]:
        return self.session.run(None, {"features": features})[0]


def build(width: int, threads: int) -> Model:
    return Model("guji_int8_encoder", predict, dims={"nO": width}, shims=[Int8Encoder(threads)])
