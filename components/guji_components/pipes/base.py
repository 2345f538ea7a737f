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
from ..extensions import TARGETS, TAUGHT
from ..grouping import grouped
from ..layers import predict_in_pieces
from ..loss import log_odds, log_softmax, partial_cross_entropy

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

    #: The name of what it learns. Heads with the same task have the same classes.
    task: str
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

    def calibrated(self, chances: NDArray[np.float32]) -> NDArray[np.float32]:
        """Turn the model's own chances into the share of such decisions that are right."""
        if "calibration" not in self.cfg:
            return chances
        slope, intercept = self.cfg["calibration"]
        return 1 / (1 + np.exp(-slope * log_odds(chances) - intercept))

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
            part = condense(scores.take(index[rows] - done, 0), rows)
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
        gold = [example.reference for example in examples]
        if TARGETS in gold[0].user_data:
            return batch, self._prepared(batch, gold, TARGETS, np.True_)
        return batch, self.targets(batch, gold)

    def _prepared(self, batch: Batch, gold: list[Doc], key: str, blank: np.generic) -> NDArray:
        """Join the arrays that gold Docs have under `key`. Rows that they lack are `blank`."""
        rows = np.full((len(batch.view), self.classes), blank)
        for (_, part), doc in zip(batch.each(batch.view.index), gold, strict=True):
            rows[part] = doc.user_data[key].get(self.task, blank)
        return rows

    def get_loss(self, examples: Sequence[Example], scores: Any) -> tuple[float, Any]:
        batch, allowed = self._targets_of(examples)
        rows = batch.view.index
        gradient: Any = np.zeros(scores.shape, np.float32)
        scores = self.model.ops.to_numpy(scores)[rows]
        loss, gradient[rows] = partial_cross_entropy(scores, allowed)
        gold = [example.reference for example in examples]
        if any(doc.user_data.get(TAUGHT) for doc in gold):
            chances, own = self._prepared(batch, gold, TAUGHT, np.float32(0)), log_softmax(scores)
            loss -= float(np.sum(chances * own))
            gradient[rows] += np.exp(own) * chances.sum(1, keepdims=True) - chances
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
        if labels is None and len(examples) > 1 and not self.can_learn(examples):
            raise ValueError(f"'{self.name}' has nothing to learn: the data has no {self.needs}.")
        docs = [example.predicted for example in examples]
        self.model.initialize(X=docs, Y=self.model.ops.alloc2f(1, self.classes))
