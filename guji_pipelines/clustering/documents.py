"""The documents to group: their language and their words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from sys import intern
from typing import Any

import numpy as np

from ..cleaning import clean
from ..files import text_files
from ..formats.documents import SUFFIXES, file_text
from ..formats.tables import Table, read_table
from ..language import HAN, language_of, stop_words
from .encoders import Vectors

_WORD = re.compile(rf"(?:(?!{HAN})[^\W\d_][\u0300-\u036f]*){{2,40}}")
#: Characters that the Chinese pipeline reads at once.
_CHUNK = 20_000
_CONTENT_TAGS = ("n", "nr", "ns", "v", "a", "t")


def read_documents(
    path: Path, column: str, encoding: str | None, report: Callable[[str], object]
) -> tuple[Table, list[str]]:
    """Return the rows and their texts. A folder has a row for each file, even a bad one."""
    if not path.is_dir():
        table = read_table(path, column, encoding)
        return table, table.column(column)
    rows, texts = [], []
    for file in text_files([path], SUFFIXES):
        name = file.relative_to(path)
        rows.append([name.as_posix(), name.parent.as_posix()])
        try:
            texts.append(file_text(file, encoding))
        except (ValueError, OSError) as error:
            report(f"{file}: {error}")
            texts.append("")
    others = Counter(
        x.suffix.lower() for x in path.rglob("*.*") if x.is_file() and x.name[0] != "."
    )
    for suffix in sorted(others.keys() - SUFFIXES):
        report(f"{others[suffix]:,} {suffix} files are not read")
    return Table(str(path), ["file", "folder"], rows), texts


class Documents:
    """Only the texts that have a letter or a digit. `places` has their rows."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.places = [place for place, text in enumerate(texts) if any(map(str.isalnum, text))]
        self.texts = [unicodedata.normalize("NFC", texts[place]) for place in self.places]

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def language(self) -> str:
        return language_of(self.texts)

    @cached_property
    def words(self) -> list[list[str]]:
        """Each document's words in lower case, without links, numbers and stop words."""
        stops = stop_words(self.language)
        found = (
            _WORD.findall(clean(unicodedata.normalize("NFKC", text).replace("\u00ad", "")))
            for text in self.texts
        )
        words = [[intern(word) for word in one if word not in stops] for one in found]
        if any(map(re.compile(HAN).search, self.texts)):
            words = [own + chinese for own, chinese in zip(words, self._chinese[0], strict=True)]
        return words

    @cached_property
    def counts(self) -> tuple[Any, Any]:
        """A sparse matrix of how often each document has each word, and those words."""
        from sklearn.feature_extraction.text import CountVectorizer

        counter = CountVectorizer(analyzer=iter, dtype=np.float32)
        return counter.fit_transform(self.words), counter.get_feature_names_out()

    @property
    def embedded_vectors(self) -> Vectors:
        return self._chinese[1]

    @cached_property
    def _chinese(self) -> tuple[list[list[str]], Vectors]:
        """One pass of the pipeline gives both. A word counts as one in either script."""
        import spacy

        from guji_components.folding import folding_table

        nlp: Any = spacy.load("guji_pipelines")
        merge = nlp.remove_pipe("merger")[1]
        chunks = (
            (text[start : start + _CHUNK], number)
            for number, text in enumerate(self.texts)
            if re.search(HAN, text)
            for start in range(0, len(text), _CHUNK)
        )
        han, folding, spellings = re.compile(HAN), folding_table(), dict[str, str]()
        words: list[list[str]] = [[] for _ in self.texts]
        sums = np.zeros((len(self), nlp.get_pipe("encoder").model.get_dim("nO")), np.float32)
        for doc, number in nlp.pipe(chunks, as_tuples=True):
            sums[number] += doc.tensor.sum(0) / len(self.texts[number])
            for token in merge(doc):
                if token.tag_ in _CONTENT_TAGS and han.match(word := token.text):
                    words[number].append(spellings.setdefault(word.translate(folding), word))
        return words, sums
