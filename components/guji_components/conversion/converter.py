"""Convert text, and leave alone what is already in the script asked for."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..folding import CODE_POINTS, is_in
from ..grouping import grouped
from .chooser import Chooser
from .tables import (
    by_code,
    simplified_forms,
    to_codes,
    to_text,
    traditional_forms,
    unusual_simplified,
)

CHOOSER = Path(__file__).with_name("chooser.npz")
#: Lines are converted in blocks of about this many characters.
_BLOCK = 100_000
#: A corpus is in one script if that has this many times the telling characters of the other.
_DOMINANCE = 9
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class Script(StrEnum):
    TRADITIONAL = "traditional"
    SIMPLIFIED = "simplified"
    #: Each line in traditional script, then again in simplified script.
    MIXED = "mixed"


class Converter:
    def __init__(self, chooser: Chooser) -> None:
        self._chooser = chooser
        simplified, traditional = simplified_forms(), traditional_forms()
        self._simplified = by_code(simplified)
        self._traditional = by_code({form: own[0] for form, own in traditional.items()})
        self._ambiguous = np.zeros(CODE_POINTS, bool)
        self._ambiguous[chooser.characters] = True
        # 1 for a character that only traditional text has, and -1 for simplified text.
        self._votes = np.zeros(CODE_POINTS, np.int8)
        self._votes[[ord(c) for c in simplified if not is_in("gb2312", c)]] = 1
        self._votes[[ord(c) for c, own in traditional.items() if c not in own]] = -1
        self._votes[chooser.shared] = 0

    def lines(self, lines: Iterable[str], to: Script) -> Iterator[str]:
        """Convert lines that have their endings. Yield the result in pieces of whole lines."""
        before = 0
        for block in grouped(filter(None, lines), len, _BLOCK):
            codes, lengths = to_codes("".join(block)), list(map(len, block))
            scripts = self._scripts(codes, lengths, before)
            before, scripts = scripts[-1], scripts.repeat(lengths)
            if to == Script.MIXED:
                copies = (convert(codes, scripts) for convert in (self._expand, self._simplify))
                yield "".join(map(_both, *map(_LINE.findall, copies)))
            else:
                yield (self._expand if to == Script.TRADITIONAL else self._simplify)(codes, scripts)

    def paragraphs(self, codes: NDArray[np.int32], to: Script) -> NDArray[np.int32]:
        """Put lines that have a blank line after each into one script, judging each alone."""
        lengths = np.diff(np.flatnonzero(codes == ord("\n")), prepend=-1).tolist()
        scripts = np.repeat(self._vote(codes, lengths), lengths)
        convert = self._expand if to == Script.TRADITIONAL else self._simplify
        return to_codes(convert(codes, scripts))

    def script_of(self, counts: NDArray[np.int64]) -> Script:
        """Name the script of a corpus, given how often it has each code point."""
        traditional, simplified = (counts[self._votes == vote].sum() for vote in (1, -1))
        if traditional > _DOMINANCE * simplified:
            return Script.TRADITIONAL
        return Script.SIMPLIFIED if simplified > _DOMINANCE * traditional else Script.MIXED

    def vote(self, text: str) -> int:
        """Return 1 for traditional text, -1 for simplified, and 0 for text that does not tell."""
        return int(np.sign(self._votes[to_codes(text)].sum()))

    def _vote(self, codes: NDArray[np.int32], lengths: list[int]) -> NDArray:
        starts = [0, *accumulate(lengths[:-1])]
        return np.sign(np.add.reduceat(self._votes[codes], starts, dtype=np.int64))

    def _scripts(self, codes: NDArray[np.int32], lengths: list[int], before: int) -> NDArray:
        """Vote on each line's script. One that does not tell goes with the nearest that does."""
        votes = self._vote(codes, lengths).tolist()
        latest = before or next(filter(None, votes), 0)
        return np.array([latest := vote or latest for vote in votes], np.int8)

    def _expand(self, codes: NDArray[np.int32], scripts: NDArray) -> str:
        changed = (scripts <= 0) | (self._votes[codes] < 0)
        result = np.where(changed, self._traditional[codes], codes)
        (places,) = (changed & self._ambiguous[codes]).nonzero()
        if len(places):
            context = self._simplified[codes]
            context[places] = codes[places]
            result[places] = self._chooser.choose(context, places)
        return to_text(result)

    def _simplify(self, codes: NDArray[np.int32], scripts: NDArray) -> str:
        result = self._simplified[codes]
        for start, form in unusual_simplified(to_text(codes)):
            result[start : start + len(form)] = to_codes(form)
        return to_text(np.where((scripts >= 0) | (self._votes[codes] > 0), result, codes))


def _both(traditional: str, simplified: str) -> str:
    if traditional.isspace():
        return traditional
    return traditional + "\n" * (traditional[-1] not in "\r\n") + simplified


@cache
def embedded_converter() -> Converter:
    return Converter(Chooser.load(CHOOSER))


def convert_lines(lines: Iterable[str], to: str) -> Iterator[str]:
    """Convert an open file, or other lines with their endings. Yield pieces of whole lines."""
    return embedded_converter().lines(lines, Script(to))


def convert(text: str, to: str) -> str:
    """Return `text` in `traditional`, `simplified` or `mixed` script."""
    return "".join(convert_lines(_LINE.findall(text), to))
