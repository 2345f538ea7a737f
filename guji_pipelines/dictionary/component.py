"""The spaCy component `guji_dictionary`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import orjson
from spacy.tokens import Doc

from guji_components.batch import Batch
from guji_components.grouping import grouped
from guji_components.steering import MATCHES

from .entries import read_entries
from .lexicon import Lexicon

_TOKENS = 16_000


class Dictionary:
    """Finds the entries in a Doc, for the components after it to weigh."""

    def __init__(self, path: str) -> None:
        self._path = Path(path)
        self._lexicon: Lexicon | None = None

    def load(self) -> Lexicon:
        """The file is read when it is first needed, as a saved pipeline has its own copy."""
        self._lexicon = self._lexicon or Lexicon.of(*read_entries(self._path))
        return self._lexicon

    def __call__(self, doc: Doc) -> Doc:
        self._find([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        for some in grouped(docs, len, _TOKENS, batch_size):
            self._find(some)
            yield from some

    def _find(self, docs: Sequence[Doc]) -> None:
        lexicon, view = self.load(), Batch(docs).view
        first, length, kind = lexicon.find(view.codes)
        # A match lies in one paragraph, and so in one Doc.
        paragraphs = view.first.cumsum()
        whole = paragraphs[first] == paragraphs[first + length - 1]
        first, length, kind = first[whole], length[whole], kind[whole]
        starts = view.index.searchsorted(view.bounds)
        bounds = first.searchsorted(starts).tolist()
        tags, labels = map(list, zip(*lexicon.kinds, strict=True))
        for number, doc in enumerate(docs):
            own = slice(bounds[number], bounds[number + 1])
            found = {"first": first[own] - starts[number], "length": length[own], "kind": kind[own]}
            doc.user_data[MATCHES] = found | {"tags": tags, "labels": labels}

    def to_bytes(self, exclude: Any = ()) -> bytes:
        return orjson.dumps(self.load().stored())

    def from_bytes(self, content: bytes, exclude: Any = ()) -> Dictionary:
        self._lexicon = Lexicon.from_stored(orjson.loads(content))
        return self

    def to_disk(self, path: Path, exclude: Any = ()) -> None:
        path.write_bytes(self.to_bytes())

    def from_disk(self, path: Path, exclude: Any = ()) -> Dictionary:
        return self.from_bytes(path.read_bytes())
