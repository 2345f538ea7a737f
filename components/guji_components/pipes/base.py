"""What the components share: batching, and for the heads, training."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model

from ..batch import Batch
from ..grouping import grouped
from ..layers import predict_in_pieces
from ..loss import partial_cross_entropy

Condenser = Callable[[NDArray[np.float32], slice], NDArray[np.float32]]
#: A batch closes at this many tokens, so memory does not depend on `batch_size`.
_TOKENS = 16_000


def annotate_stream(pipe: TrainablePipe, stream: Iterable[Doc], batch_size: int) -> Iterator[Doc]:
    """As `TrainablePipe.pipe`, with batches that are also limited in tokens."""
    for docs in grouped(stream, len, _TOKENS, batch_size):
        try:
            pipe.set_annotations(docs, pipe.predict(docs))
        except Exception as error:
            pipe.get_error_handler()(pipe.name, pipe, docs, error)
        else:
            yield from docs


class Head(TrainablePipe):
    """A component that puts each content token in a class. Subclasses say what classes mean."""

    #: What gold Docs must have, for the error that says they lack it.
    needs: str

    def __init__(self, vocab: Vocab, model: Model, name: str, scorer: Callable | None) -> None:
        self.vocab, self.model, self.name, self.scorer = vocab, model, name, scorer
        self.cfg: dict[str, Any] = {"labels": []}

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

    @property
    def label_data(self) -> tuple[str, ...] | None:
        return self.labels or None

    @property
    def classes(self) -> int:
        raise NotImplementedError

    def find_labels(self, gold: list[Doc]) -> Iterable[str]:
        return ()

    def number(self, keys: NDArray[np.uint64]) -> NDArray[np.int64]:
        """Return the place in `labels` of each string's key, or -1."""
        numbers = {self.vocab.strings.add(label): n for n, label in enumerate(self.labels)}
        return np.array([numbers.get(key, -1) for key in keys.tolist()], np.int64)

    def targets(self, batch: Batch, gold: Sequence[Doc]) -> NDArray[np.bool_]:
        """Say which classes the gold Docs allow in each row. All, where they do not say."""
        raise NotImplementedError

    def condenser(self, batch: Batch) -> Condenser:
        """Return what cuts the scores of some rows down to the columns that `annotate` needs."""
        return lambda scores, rows: scores

    def annotate(self, batch: Batch, scores: NDArray[np.float32]) -> None:
        """Write the annotation that follows from the condensed scores of each row."""
        raise NotImplementedError

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        return annotate_stream(self, stream, batch_size)

    def predict(self, docs: Sequence[Doc]) -> tuple[Batch, NDArray[np.float32]]:
        batch = Batch(docs)
        if not len(batch.view):
            nothing = np.zeros((0, self.classes), np.float32)
            return batch, self.condenser(batch)(nothing, slice(0, 0))
        index, condense = batch.view.index, self.condenser(batch)
        kept, done = np.zeros(0, np.float32), 0
        for pieces in grouped(predict_in_pieces(self.model, docs), len, _TOKENS):
            scores = self.model.ops.to_numpy(self.model.ops.xp.concatenate(pieces))
            rows = slice(*index.searchsorted([done, done + len(scores)]))
            part = condense(scores[index[rows] - done], rows)
            if not done:
                kept = np.empty((len(index), part.shape[1]), np.float32)
            kept[rows] = part
            done += len(scores)
        return batch, kept

    def set_annotations(self, docs: Sequence[Doc], scores: tuple[Batch, NDArray]) -> None:
        self.annotate(*scores)

    def _targets_of(self, examples: Sequence[Example]) -> tuple[Batch, NDArray[np.bool_]]:
        batch = Batch([example.predicted for example in examples])
        if not len(batch.view):
            return batch, np.ones((0, self.classes), bool)
        return batch, self.targets(batch, [example.reference for example in examples])

    def get_loss(self, examples: Sequence[Example], scores: Any) -> tuple[float, Any]:
        batch, allowed = self._targets_of(examples)
        rows = batch.view.index
        gradient: Any = np.zeros(scores.shape, np.float32)
        loss, gradient[rows] = partial_cross_entropy(self.model.ops.to_numpy(scores)[rows], allowed)
        return loss, self.model.ops.asarray2f(gradient / max(len(rows), 1))

    def can_learn(self, examples: Sequence[Example]) -> bool:
        return not self._targets_of(examples)[1].all()

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
    ) -> None:
        validate_get_examples(get_examples, f"{type(self).__name__}.initialize")
        examples = list(get_examples())
        gold = [example.reference for example in examples]
        self.cfg["labels"] = list(labels or sorted(set(self.find_labels(gold))))
        # Without examples, nlp.initialize() passes one made-up Doc that has no annotation.
        if not labels and len(examples) > 1 and not self.can_learn(examples):
            raise ValueError(f"'{self.name}' has nothing to learn: the data has no {self.needs}.")
        docs = [example.predicted for example in examples]
        self.model.initialize(X=docs, Y=self.model.ops.alloc2f(1, self.classes))
