"""The spaCy component `guji_translator`."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from guji_components.conversion.converter import convert, embedded_converter
from guji_components.extensions import marks
from guji_components.grouping import grouped

from .engines import SmallEngine, load_engine
from .translator import Sentence, Translator

NAMES = ("PERSON", "LOC")
#: Tokens that are translated at a time.
_BATCH = 8000


def sentences_of(doc: Doc, traditional: bool) -> list[Sentence]:
    """Return each sentence with its restored marks in place, and its names."""
    text, restored = doc.text, {mark.offset: mark.text for mark in marks(doc)}
    characters = [one + restored.get(at, "") for at, one in enumerate(text, 1)]
    moved = [0, *accumulate(map(len, characters))]
    names = [(one.start_char, one.end_char) for one in doc.ents if one.label_ in NAMES][::-1]
    found = []
    for span in doc.sents if len(doc) else ():
        start, end, own = span.start_char, span.end_char, []
        while names and names[-1][0] < end:
            first, last = names.pop()
            own.append((moved[first] - moved[start], moved[last - 1] + 1 - moved[start]))
        found.append(Sentence("".join(characters[start:end]).rstrip(), own, traditional))
    return found


class TranslatorPipe:
    """Sets `span._.translation` on each of `doc.sents`."""

    def __init__(self, model: str | None, beam: int, script: str | None) -> None:
        if script not in (None, "traditional", "simplified"):
            raise ValueError(f"the script is {script!r}, not 'traditional' or 'simplified'")
        self.model, self._beam, self._script = model, beam, script
        self._translator: Translator | None = None

    def load(self) -> Translator:
        self._translator = self._translator or Translator(load_engine(self.model, self._beam))
        return self._translator

    @property
    def runs_on_torch(self) -> bool:
        return not isinstance(self.load().engine, SmallEngine)

    def __call__(self, doc: Doc) -> Doc:
        self._translate([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        for batch in grouped(docs, lambda doc: len(doc) + 1, _BATCH):
            self._translate(batch)
            yield from batch

    def _sentences(self, doc: Doc, is_traditional: bool) -> list[Sentence]:
        found = sentences_of(doc, self._script == "traditional" if self._script else is_traditional)
        if self._script:
            return [one._replace(text=convert(one.text, self._script)) for one in found]
        return found

    def _translate(self, docs: Sequence[Doc]) -> None:
        # A text that is the same in both scripts goes with the last one that told, or the next.
        votes = [embedded_converter().vote(doc.text) for doc in docs]
        first = next(filter(None, votes), 0)
        _, *votes = accumulate(votes, lambda last, own: own or last, initial=first)
        pairs = zip(docs, votes, strict=True)
        sentences = (one for doc, vote in pairs for one in self._sentences(doc, vote > 0))
        parts = grouped(sentences, lambda one: len(one.text), 2 * _BATCH)
        made = (translation for part in parts for translation in self.load()(part))
        for doc in docs:
            for span in doc.sents if len(doc) else ():
                span._.translation = next(made)

    def to_disk(self, path: Path, exclude: Any = ()) -> None:
        """A saved pipeline has its own copy of a user's model."""
        if self.model and Path(self.model).resolve() != path.resolve():
            shutil.copytree(self.model, path, dirs_exist_ok=True)

    def from_disk(self, path: Path, exclude: Any = ()) -> "TranslatorPipe":
        if path.is_dir():
            self.model, self._translator = str(path), None
        return self
