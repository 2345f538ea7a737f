"""A batch of Docs, read and written as arrays over all their tokens."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IDX, LENGTH
from spacy.tokens import Doc

from .extensions import RESTORED
from .language import text_and_symbols
from .view import View

#: A batch closes at this many tokens, so memory does not depend on `batch_size`.
_TOKENS = 16_000


def batched(docs: Iterable[Doc], size: int) -> Iterator[list[Doc]]:
    batch: list[Doc] = []
    tokens = 0
    for doc in docs:
        batch.append(doc)
        tokens += len(doc)
        if len(batch) >= size or tokens >= _TOKENS:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch


class Batch:
    """Tokens are numbered through the whole batch. Rows are those of `view`: content tokens."""

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.docs = docs
        self.view = View.of([text_and_symbols(doc)[1] for doc in docs])

    def each(self, tokens: NDArray[np.int64] | None = None) -> Iterator[tuple[Doc, slice]]:
        """Yield each Doc with its part of the sorted `tokens`, or of all tokens."""
        bounds = self.view.bounds if tokens is None else tokens.searchsorted(self.view.bounds)
        for doc, (start, end) in zip(self.docs, pairwise(bounds.tolist()), strict=True):
            yield doc, slice(start, end)

    def read(self, attributes: list[int]) -> NDArray[np.uint64]:
        arrays = [doc.to_array(attributes) for doc in self.docs]
        return np.concatenate(arrays).reshape(-1, len(attributes))

    def write(self, attributes: list[int], values: NDArray[np.uint64]) -> None:
        for doc, part in self.each():
            if len(doc):
                doc.from_array(attributes, values[part])

    @cached_property
    def offsets(self) -> NDArray[np.int32]:
        """Two rows: where each token starts and ends in the text of its own Doc."""
        return self.read([IDX, LENGTH]).T.cumsum(0, dtype=np.int32)

    def store(
        self, key: str, firsts: NDArray[np.int64], lasts: NDArray[np.int64], values: NDArray
    ) -> None:
        """Record a value for each range of tokens, by character offsets."""
        starts, ends = self.offsets[0, firsts], self.offsets[1, lasts]
        for doc, part in self.each(firsts):
            doc.user_data[key] = starts[part], ends[part], values[part]

    def locate(self, offsets: Sequence[NDArray], tokens: NDArray[np.int64]) -> NDArray[np.int64]:
        """For offsets in each Doc, find the last of `tokens` that starts before each offset."""
        starts = self.offsets[0, tokens]
        found = [
            starts[part].searchsorted(own) + (part.start - 1)
            for (_, part), own in zip(self.each(tokens), offsets, strict=True)
        ]
        return np.concatenate(found)

    def marks(self, docs: Sequence[Doc] | None = None) -> NDArray[np.uint8]:
        """The mark after each row, written or restored. `docs` may be gold for the same texts."""
        marks = self.view.marks
        restored = [doc.user_data.get(RESTORED, _NO_MARKS) for doc in docs or self.docs]
        if any(len(offsets) for offsets, _, _ in restored):
            rows = self.locate([offsets for offsets, _, _ in restored], self.view.index)
            marks[rows] = np.concatenate([symbols for _, symbols, _ in restored])
        return marks


_NO_MARKS = (np.zeros(0, np.int32), np.zeros(0, np.uint8), np.zeros(0, np.float32))
