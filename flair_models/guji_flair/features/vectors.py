"""Word vectors, with or without FastText's subwords."""

import re
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ..storage import Tensors
from ..words import find_words, plain
from .base import Features, Words


class WordVectors(Features):
    """`table` has a row for each of `words`, and then one for each bucket of subwords.

    `subwords` is their least and greatest length. `scale` multiplies each row.
    """

    kind = "word vectors"

    def __init__(
        self,
        words: list[str],
        table: Tensor,
        subwords: Sequence[int] | None = None,
        scale: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.settings = {"words": words, "subwords": subwords}
        self.table, self.scale = table, torch.ones(len(table)) if scale is None else scale
        self.width = table.shape[1]
        # The commoner of two spellings that look the same to the models has the row.
        self._rows = {plain(word): row for row, word in reversed(list(enumerate(words)))}
        self._rows |= {word: row for row, word in enumerate(words) if word in self._rows}

    def _find(self, word: str) -> list[int]:
        if word in self._rows:
            return [self._rows[word]]
        if lengths := self.settings["subwords"]:
            first = len(self.settings["words"])
            return [first + one % (len(self.table) - first) for one in _hashes(word, *lengths)]
        # Flair's own order of fallbacks.
        forms = word.lower(), re.sub(r"\d", "#", word.lower()), re.sub(r"\d", "0", word.lower())
        return [self._rows[form] for form in forms if form in self._rows][:1]

    def compute(self, sentences: Sequence[Words]) -> Tensor:
        distinct: dict[str, int] = {}
        places = [distinct.setdefault(word, len(distinct)) for words in sentences for word in words]
        found = list(map(self._find, distinct))
        rows = torch.tensor([row for some in found for row in some], dtype=torch.long)
        counts = torch.tensor(list(map(len, found)))
        parts = self.table[rows].float() * self.scale[rows, None]
        means = torch.segment_reduce(parts, "sum", lengths=counts) / counts.clamp(min=1)[:, None]
        return means[places].to(self.device)

    def weights(self) -> Tensors:
        return {"table": self.table, "scale": self.scale}

    @classmethod
    def restore(cls, settings: dict[str, Any], weights: Tensors) -> Self:
        return cls(**settings, table=weights["table"], scale=weights["scale"])

    def without_subwords(self) -> Self:
        words = self.settings["words"]
        return type(self)(words, self.table[: len(words)], None, self.scale[: len(words)])

    def shrunk(self, words: int) -> Self:
        """Keep the commonest words, and 8 bits of each number."""
        known = self.settings["words"]
        rows = [*range(min(words, len(known))), *range(len(known), len(self.table))]
        table = self.table[rows].float() * self.scale[rows, None]
        scale = table.abs().amax(1).clamp(min=1e-9) / 127
        table = (table / scale[:, None]).round().to(torch.int8)
        return type(self)(known[:words], table, self.settings["subwords"], scale)

    @classmethod
    def from_gensim(cls, vectors: Any) -> Self:
        """Take gensim's `KeyedVectors` or `FastTextKeyedVectors`."""
        if getattr(vectors, "bucket", 0):
            # Facebook's tables have millions of rows.
            kind = np.float16 if vectors.bucket > 10**6 else np.float32
            table = np.concatenate([vectors.vectors, vectors.vectors_ngrams], dtype=kind)
            lengths = [int(vectors.min_n), int(vectors.max_n)]
            return cls(list(vectors.index_to_key), torch.from_numpy(table), lengths)
        return cls(list(vectors.index_to_key), torch.tensor(vectors.vectors))

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read Facebook's .bin or .vec, which may be gzipped."""
        from gensim.models import KeyedVectors, fasttext

        path.stat()
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        if suffix not in (".bin", ".vec", ".txt"):
            raise ValueError(f"{path}: word vectors must be a .bin or a .vec file")
        read = KeyedVectors.load_word2vec_format
        read = fasttext.load_facebook_vectors if suffix == ".bin" else read
        try:
            return cls.from_gensim(read(str(path.resolve())))
        except (ValueError, EOFError, AssertionError, NotImplementedError, struct.error) as error:
            raise ValueError(f"{path} is not in FastText's {suffix} format: {error}") from None


def _hashes(word: str, shortest: int, longest: int) -> list[int]:
    """FastText's hashes (FNV-1a over signed bytes). Importing gensim for them takes a second."""
    letters = [letter.encode(errors="replace") for letter in f"<{word}>"]
    hashes = []
    for start in range(len(letters)):
        value = 2166136261
        for length, letter in enumerate(letters[start : start + longest], 1):
            for byte in letter:
                value = (value ^ (byte | 0xFFFFFF00 if byte > 127 else byte)) * 16777619 % 2**32
            if length >= shortest and not (length == 1 and start in (0, len(letters) - 1)):
                hashes.append(value)
    return hashes


def train_vectors(
    lines: Iterable[str],
    *,
    width: int = 100,
    epochs: int = 5,
    buckets: int = 90_000,
    workers: int = 1,
    seed: int = 1,
) -> WordVectors:
    """Train FastText with gensim. Only one worker gives the same vectors every time."""
    from gensim.models import FastText

    with TemporaryDirectory() as folder:
        path = Path(folder, "words.txt")
        with path.open("w", encoding="utf-8") as file:
            for line in lines:
                print(*(plain(word.text) for word in find_words(line)), file=file)
        # A narrow window groups words by their kind, not by their topic.
        shape = {"sg": 1, "window": 3, "min_n": 4, "max_n": 5, "min_count": 3, "sample": 1e-4}
        model = FastText(vector_size=width, bucket=buckets, workers=workers, seed=seed, **shape)
        model.build_vocab(corpus_file=str(path))
        if not len(model.wv):
            raise ValueError("the text is too short: no word comes three times")
        model.train(corpus_file=str(path), total_words=model.corpus_total_words, epochs=epochs)
    return WordVectors.from_gensim(model.wv)
