"""Synthetic masked language modelling (SMLM): make clean text look like noisy OCR."""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import chain

import numpy as np

from .fraktur import misread

#: Of the characters that change, this share becomes the mask.
_MASKED = 0.2
_MASKS = "¶▒"


class Kind(StrEnum):
    #: The paper's: each character of the target is as likely as any other.
    UNIFORM = "uniform"
    #: Characters come as often as in the target.
    FREQUENCY = "frequency"
    #: The confusions and hyphenation of Fraktur print.
    FRAKTUR = "fraktur"


#: The best on the ladder's dev sets.
DEFAULT = Kind.FRAKTUR


class Noise:
    """Keeps each character with the chance `keep`. Line breaks always stay.

    `target` is the noisy text whose characters are used. Fraktur noise needs none.
    """

    def __init__(
        self, kind: str, target: Iterable[str] = (), *, keep: float = 0.9, seed: int = 1
    ) -> None:
        if not 0 <= keep <= 1:
            raise ValueError(f"keep must be from 0 to 1, not {keep}")
        self.kind, self.keep, self.seed = Kind(kind), keep, seed
        counts = Counter(chain.from_iterable(target))
        self.characters = sorted(c for c in counts if c == " " or not c.isspace())
        if not self.characters and self.kind != Kind.FRAKTUR:
            raise ValueError(
                f"{self.kind} noise needs a target text (--like) to take its characters from"
            )
        candidates = chain(_MASKS, map(chr, range(0xF0000, 0x110000)))
        self.mask = next(mask for mask in candidates if mask not in counts)
        #: A target with no long s comes from OCR that reads it as s.
        self._long_s = "ſ" in counts or not counts
        weights = [counts[c] if self.kind == Kind.FREQUENCY else 1 for c in self.characters]
        self._choices = [self.mask, *self.characters]
        self._bounds = _MASKED + (1 - _MASKED) * np.cumsum([0, *weights])[:-1] / sum(weights or [1])
        self.settings = [self.kind, keep, seed, "".join(self.characters)]

    def stream(self, lines: Iterable[str], epoch: int = 0) -> Iterator[str]:
        """Yield each line with noise. The same seed and epoch give the same noise."""
        rng = np.random.default_rng([self.seed, epoch])
        for line in lines:
            text = line.rstrip("\r\n")
            yield self._apply(text, rng) + line[len(text) :]

    def _apply(self, text: str, rng: np.random.Generator) -> str:
        places = np.flatnonzero(rng.random(len(text)) >= self.keep).tolist()
        draws = rng.random(len(places))
        if self.kind == Kind.FRAKTUR:
            return misread(text, zip(places, draws.tolist(), strict=True), self._long_s)
        characters = list(text)
        for place, choice in zip(places, self._bounds.searchsorted(draws).tolist(), strict=True):
            if characters[place] not in "\r\n":
                characters[place] = self._choices[choice]
        return "".join(characters)
