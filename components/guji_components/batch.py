"""A batch of Docs, read and written as arrays over all their tokens."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IDX, LENGTH
from spacy.tokens import Doc

from .extensions import RESTORED, Key
from .language import text_and_symbols
from .view import View

#: The values of spaCy's ENT_IOB.
IOB_MISSING, IOB_INSIDE, IOB_OUTSIDE, IOB_BEGIN = range(4)


def read_columns(doc: Any, attributes: list[int]) -> NDArray[np.uint64]:
    """`Doc.to_array`, with the types that it really has."""
    return doc.to_array(attributes).reshape(-1, len(attributes))


def write_columns(doc: Any, attributes: list[int], values: NDArray[np.uint64]) -> None:
    if len(values):
        doc.from_array(attributes, values)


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
        return np.concatenate([read_columns(doc, attributes) for doc in self.docs])

    def write(self, attributes: list[int], values: NDArray[np.uint64]) -> None:
        for doc, part in self.each():
            write_columns(doc, attributes, values[part])

    @cached_property
    def offsets(self) -> NDArray[np.int32]:
        """Two rows: where each token starts and ends in the text of its own Doc."""
        return self.read([IDX, LENGTH]).T.cumsum(0, dtype=np.int32)

    def store(
        self, key: Key, firsts: NDArray[np.int64], lasts: NDArray[np.int64], values: NDArray
    ) -> None:
        """Record a value for each range of tokens, by character offsets."""
        starts, ends = self.offsets[0, firsts], self.offsets[1, lasts]
        for doc, part in self.each(firsts):
            doc.user_data[key] = starts[part], ends[part], values[part]

    def by_row(self, values: Sequence) -> NDArray:
        """Repeat a value for each Doc over that Doc's rows."""
        return np.repeat(values, np.diff(self.view.index.searchsorted(self.view.bounds)), axis=0)

    def align(
        self, gold: Sequence[Doc], attributes: list[int]
    ) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
        """Return the gold token that each row lies in, and each attribute of all gold tokens."""
        tables = [read_columns(doc, [IDX, *attributes]) for doc in gold]
        offsets = self.offsets[0, self.view.index].astype(np.uint64)
        tokens, before = [], 0
        for (_, part), table in zip(self.each(self.view.index), tables, strict=True):
            tokens.append(table[:, 0].searchsorted(offsets[part], "right") + (before - 1))
            before += len(table)
        return np.concatenate(tokens), np.concatenate(tables).T[1:]

    def marks(self, docs: Sequence[Doc] | None = None) -> NDArray[np.uint8]:
        """The mark after each row, written or restored. `docs` may be gold for the same texts."""
        marks, starts = self.view.marks, self.offsets[0, self.view.index]
        for (_, part), doc in zip(self.each(self.view.index), docs or self.docs, strict=True):
            if RESTORED in doc.user_data:
                offsets, symbols, _ = doc.user_data[RESTORED]
                marks[part][starts[part].searchsorted(offsets) - 1] = symbols
        return marks
