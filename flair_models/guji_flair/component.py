"""The tagger as a spaCy component."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import tee
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self
from zipfile import ZipFile

from spacy.tokens import Doc

from .sources import locate, open_tagger
from .storage import Location
from .tagger import Found, Tagger
from .tagger.text import tag_texts


class HistoricNER:
    """Sets `doc.ents`. An entity that an earlier component set stays, and wins any overlap."""

    def __init__(self, model: Location) -> None:
        self._model = model
        self._tagger: Tagger | None = None

    @property
    def tagger(self) -> Tagger:
        # A saved pipeline has its own copy, so the folder that the config names may be gone.
        if self._tagger is None:
            self._tagger = open_tagger(self._model)
        return self._tagger

    @property
    def labels(self) -> tuple[str, ...]:
        there = self._tagger or locate(self._model).is_dir()
        return tuple(self.tagger.labels) if there else ()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        read, written = tee(docs)
        for doc, found in zip(written, tag_texts(self.tagger, (d.text for d in read)), strict=True):
            _set_entities(doc, found)
            doc.user_data["guji_historic_ner"] = list(map(tuple, found))
            yield doc

    def to_disk(self, path: Location, **options: Any) -> None:
        self.tagger.save(path)

    def from_disk(self, path: Location, **options: Any) -> Self:
        self._tagger = Tagger.load(path)
        return self

    def to_bytes(self, **options: Any) -> bytes:
        with TemporaryDirectory() as folder, ZipFile(content := BytesIO(), "w") as archive:
            self.to_disk(folder)
            for path in sorted(Path(folder).rglob("*")):
                archive.write(path, path.relative_to(folder))
        return content.getvalue()

    def from_bytes(self, content: bytes, **options: Any) -> Self:
        with TemporaryDirectory() as folder, ZipFile(BytesIO(content)) as archive:
            archive.extractall(folder)
            return self.from_disk(folder)


def _set_entities(doc: Doc, found: list[Found]) -> None:
    """Widen each entity to whole tokens of the Doc."""
    taken = doc.to_array("ENT_TYPE") != 0
    spans = list(doc.ents)
    for start, end, label, _ in found:
        span = doc.char_span(start, end, label, alignment_mode="expand")
        if span and not taken[span.start : span.end].any():
            taken[span.start : span.end] = True
            spans.append(span)
    doc.set_ents(spans)
