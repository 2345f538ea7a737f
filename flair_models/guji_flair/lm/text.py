"""Keep a training text on disk, in blocks that can be read in any order."""

import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import chain
from typing import BinaryIO

from ..words import AS_WRITTEN, as_read


def as_tagged(lines: Iterable[str], keep_some: bool = False) -> Iterator[str]:
    """Yield the text as a tagger reads it. With `keep_some`, ſ and its kin are still learnt."""
    passage, number = "", 0
    for line in chain(map(str.rstrip, lines), [""]):
        passage += line + "\n"
        if not line or line[-1] in ".!?。！？" or len(passage) > 2000:
            if passage.strip():
                yield passage if keep_some and number % AS_WRITTEN == 0 else as_read(passage)
                number += 1
            passage = ""


def blocks(lines: Iterable[str], size: int) -> Iterator[str]:
    """Join the lines that are not blank, in composed form, and cut the result every `size`."""
    rest = ""
    for line in filter(None, map(str.strip, lines)):
        rest += unicodedata.normalize("NFC", line) + "\n"
        whole = len(rest) - len(rest) % size
        yield from (rest[start : start + size] for start in range(0, whole, size))
        rest = rest[whole:]
    if rest:
        yield rest


class Text:
    """`file` is an empty scratch file."""

    BLOCK = 1024

    def __init__(self, lines: Iterable[str], file: BinaryIO) -> None:
        self.counts: Counter[str] = Counter()
        self._file, self._starts, digest = file, array("q", [0]), sha256()
        for block in blocks(lines, self.BLOCK):
            self.counts.update(block)
            digest.update(content := block.encode())
            self._starts.append(self._starts[-1] + file.write(content))
        self.digest = digest.hexdigest()[:16]

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, number: int) -> str:
        self._file.seek(self._starts[number])
        return self._file.read(self._starts[number + 1] - self._starts[number]).decode()
