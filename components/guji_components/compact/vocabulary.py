"""The characters and n-grams that the compact encoder knows, and the input it builds from them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..folding import CODE_POINTS, as_array, folding_table
from ..view import CONTEXTS

GAP, UNKNOWN, MASK = range(3)
_RESERVED = 3
#: Columns of the encoder's input. All but `CHARACTER` are rows of the n-gram table, whose row 0
#: means "none" and whose next `CONTEXTS` rows embed the marks and brackets around a character.
CHARACTER, BIGRAM_BEFORE, BIGRAM_AFTER, TRIGRAM, CONTEXT = range(5)
COLUMNS = 5
_FIRST_NGRAM = 1 + CONTEXTS


def spread(first: NDArray[np.bool_], gap: int) -> tuple[NDArray[np.int64], int]:
    """Lay paragraphs in one row with `gap` blanks around each; return the places and the length."""
    places = np.arange(len(first)) + gap * first.cumsum()
    return places, int(places[-1]) + 1 + gap


def _ngram_keys(row: NDArray[np.uint16]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Key the bigram and the trigram that start at each place; 0 where one is not all known."""
    ids = row.astype(np.int64)
    known = row >= _RESERVED
    bigrams = (ids[:-1] << 16 | ids[1:]) * (known[:-1] & known[1:])
    trigrams = (bigrams[:-1] << 16 | ids[2:]) * ((bigrams[:-1] > 0) & known[2:])
    return bigrams, trigrams


@dataclass
class Vocabulary:
    """Folding is stored here, so a trained encoder never depends on the tables installed later."""

    #: Code points, and the id of each. The forms of one character share an id.
    codes: NDArray[np.int32]
    ids: NDArray[np.uint16]
    #: Sorted keys of the known bigrams and trigrams.
    ngrams: NDArray[np.int64]

    def __post_init__(self) -> None:
        self._by_code = np.full(CODE_POINTS, UNKNOWN, np.uint16)
        self._by_code[self.codes] = self.ids
        self._keys = np.append(self.ngrams, np.iinfo(np.int64).max)

    @classmethod
    def count(
        cls,
        codes: NDArray[np.int32],
        first: NDArray[np.bool_],
        *,
        characters: int,
        ngrams: int,
        min_count: int = 2,
    ) -> "Vocabulary":
        """Keep the most frequent characters and n-grams of a corpus. Ids go by frequency."""
        fold = as_array(folding_table())
        counts = np.bincount(fold[codes], minlength=CODE_POINTS)
        kept = np.argsort(-counts, kind="stable")[: min(characters, 2**16 - _RESERVED)]
        kept = kept[counts[kept] >= min_count]
        by_code = np.zeros(CODE_POINTS, np.uint16)
        by_code[kept] = np.arange(len(kept)) + _RESERVED
        by_code = by_code[fold]
        known = np.flatnonzero(by_code).astype(np.int32)

        places, length = spread(first, 1)
        row = np.zeros(length, np.uint16)
        row[places] = by_code[codes]
        tallies = [np.unique(keys[keys > 0], return_counts=True) for keys in _ngram_keys(row)]
        keys, counts = (np.concatenate(column) for column in zip(*tallies, strict=True))
        best = np.argsort(-counts, kind="stable")[:ngrams]
        return cls(known, by_code[known], np.sort(keys[best[counts[best] >= min_count]]))

    def extended(
        self, codes: NDArray[np.int32], first: NDArray[np.bool_]
    ) -> tuple["Vocabulary", NDArray[np.int64]]:
        """Add a text's n-grams. Also give the old number of each new row, or 0 if it had none."""
        places, length = spread(first, 1)
        row = np.zeros(length, np.uint16)
        row[places] = self.lookup(codes)
        keys = np.concatenate(_ngram_keys(row))
        ngrams = np.union1d(self.ngrams, keys[keys > 0])
        rows = np.concatenate([np.arange(_FIRST_NGRAM), self._rows(ngrams)])
        return Vocabulary(self.codes, self.ids, ngrams), rows

    def trigrams(self) -> NDArray[np.uint16]:
        """Return the three ids of each known trigram."""
        keys = self.ngrams[self.ngrams >> 32 > 0]
        return (keys[:, None] >> [32, 16, 0]).astype(np.uint16)

    @property
    def character_rows(self) -> int:
        return int(self.ids.max(initial=MASK)) + 1

    @property
    def ngram_rows(self) -> int:
        return _FIRST_NGRAM + len(self.ngrams)

    def arrays(self) -> dict[str, NDArray]:
        """The keyword arguments that rebuild this vocabulary."""
        return {"codes": self.codes, "ids": self.ids, "ngrams": self.ngrams}

    def lookup(self, codes: NDArray[np.int32]) -> NDArray[np.uint16]:
        return self._by_code[codes]

    def features(
        self,
        ids: NDArray[np.uint16],
        context: NDArray[np.uint8],
        first: NDArray[np.bool_],
        gap: int,
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Return the encoder's input, one row a place, and the place of each character in it."""
        places, length = spread(first, gap)
        row = np.zeros(length, np.uint16)
        row[places] = ids
        bigrams, trigrams = map(self._rows, _ngram_keys(row))
        features = np.zeros((length, COLUMNS), np.int32)
        features[:, CHARACTER] = row
        features[1:, BIGRAM_BEFORE] = bigrams
        features[:-1, BIGRAM_AFTER] = bigrams
        features[1:-1, TRIGRAM] = trigrams
        features[places, CONTEXT] = context + 1
        return features, places

    def _rows(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        found = self._keys.searchsorted(keys)
        return (found + _FIRST_NGRAM) * (self._keys[found] == keys)
