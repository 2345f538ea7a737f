"""Run an exported compact encoder on ONNX Runtime, as a Thinc model."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import srsly
from numpy.typing import NDArray
from spacy.tokens import Doc
from thinc.api import Model, Shim

from ..batch import Batch
from ..view import View
from .shape import Shape
from .vocabulary import Vocabulary

#: The version of the stored encoder. Every later release must still read each earlier one.
FORMAT = 1
#: Places in one run: few enough that the activations stay in the processor's cache.
_WINDOW = 1536
#: A Doc of more tokens than this keeps its vectors in half precision, to save memory.
_LONG = 250_000


class StoredEncoder(Shim):
    """What the int8 and the torch encoder have in common: a shape, a vocabulary and weights."""

    shape: Shape
    vocabulary: Vocabulary

    def __init__(self) -> None:
        super().__init__(None)

    def weights(self) -> Any:
        raise NotImplementedError

    def fill(self, shape: Shape, vocabulary: Vocabulary, weights: Any) -> None:
        raise NotImplementedError

    def run(self, features: NDArray[np.int32]) -> NDArray[np.float32]:
        raise NotImplementedError

    def features(self, view: View) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        if not hasattr(self, "vocabulary"):
            raise ValueError("This encoder has no weights. Source it from a trained pipeline.")
        ids = self.vocabulary.lookup(view.codes)
        return self.vocabulary.features(ids, view.context, view.first, self.shape.gap)

    def encode(self, view: View, width: int) -> NDArray[np.float16]:
        """Return a vector for each token: zeros for marks and whitespace.

        Windows overlap by the encoder's whole reach, so where they fall changes nothing.
        """
        vectors = np.zeros((len(view.symbols), width), np.float16)
        if len(view):
            features, places = self.features(view)
            edges = [*places.searchsorted(np.arange(0, len(features), _WINDOW)).tolist(), len(view)]
            for first, stop in pairwise(edges):
                if first < stop:
                    start = max(places[first] - self.shape.reach, 0)
                    window = self.run(features[start : places[stop - 1] + self.shape.reach + 1])
                    vectors[view.index[first:stop]] = window[places[first:stop] - start]
        return vectors

    def to_bytes(self) -> bytes:
        stored: dict[str, Any] = {"format": FORMAT}
        if hasattr(self, "vocabulary"):
            arrays = self.vocabulary.arrays()
            stored |= {"shape": asdict(self.shape), "vocabulary": arrays, "weights": self.weights()}
        return srsly.msgpack_dumps(stored)

    def from_bytes(self, data: bytes) -> "StoredEncoder":
        stored: Any = srsly.msgpack_loads(data)
        if stored["format"] > FORMAT:
            raise ValueError(
                "This encoder was saved by a newer guji-pipelines. Upgrade to load it."
            )
        if "weights" in stored:
            self.fill(
                Shape(**stored["shape"]), Vocabulary(**stored["vocabulary"]), stored["weights"]
            )
        return self


class Int8Encoder(StoredEncoder):
    def __init__(self, threads: int) -> None:
        super().__init__()
        self.threads = threads

    def weights(self) -> bytes:
        return self._model

    def fill(self, shape: Shape, vocabulary: Vocabulary, weights: bytes) -> None:
        self.shape, self.vocabulary, self._model = shape, vocabulary, weights
        self.__dict__.pop("_session", None)

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads
        return onnxruntime.InferenceSession(self._model, options, ["CPUExecutionProvider"])

    def run(self, features: NDArray[np.int32]) -> NDArray[np.float32]:
        return self._session.run(None, {"features": features})[0]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_session"}

    def finish_update(self, optimizer: Any) -> None:
        """Quantised weights do not train."""

    def to_device(self, device_type: str, device_id: int) -> None:
        """The encoder stays on the CPU."""


def predict(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Any], Callable]:
    batch = Batch(docs)
    encoder: Any = model.shims[0]
    vectors = encoder.encode(batch.view, model.get_dim("nO"))
    return [
        model.ops.asarray(vectors[part], dtype="float32" if len(doc) <= _LONG else "float16")
        for doc, part in batch.each()
    ], lambda gradients: []


def build(width: int, threads: int) -> Model:
    return Model("guji_int8_encoder", predict, dims={"nO": width}, shims=[Int8Encoder(threads)])
