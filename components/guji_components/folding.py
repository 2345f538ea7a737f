"""Fold traditional, simplified, Japanese and variant forms of a character into one form.

Folding is for what models see. It merges distinct words (後 and 后), so it is no converter.
"""

import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

CODE_POINTS = 0x110000
_COMPATIBILITY_BLOCKS = ((0x2E80, 0x2FE0), (0xF900, 0xFB00), (0x2F800, 0x2FA1E))


def opencc_pairs(table: str) -> Iterator[tuple[str, list[str]]]:
    text = (files("opencc") / "dictionary" / f"{table}.txt").read_text("utf-8")
    for line in text.splitlines():
        source, *targets = line.split()
        yield source, targets


def as_array(table: dict[int, int]) -> NDArray[np.int32]:
    """Give the form of every code point: its own, unless `table` has another."""
    forms = np.arange(CODE_POINTS, dtype=np.int32)
    forms[list(table)] = list(table.values())
    return forms


def is_in(encoding: str, character: str) -> bool:
    return bool(character.encode(encoding, "ignore"))


def _is_standard(character: str) -> bool:
    """Whether this is a character in its own right, as 弁 and 芸 are, not just a regional form."""
    return is_in("gb2312", character) or is_in("big5", character)


@cache
def folding_table() -> dict[int, int]:
    """Map each code point that folds to the code point that it folds to."""
    steps: dict[str, str] = {}
    for block in _COMPATIBILITY_BLOCKS:
        steps.update((chr(c), unicodedata.normalize("NFKC", chr(c))) for c in range(*block))
    for table in ("JPVariants", "HKVariants", "TWVariants"):
        for source, forms in opencc_pairs(table):
            steps.update((form, source) for form in forms if not _is_standard(form))
    for source, forms in opencc_pairs("TSCharacters"):
        steps[source] = forms[0]
        for form in forms[1:]:
            if form != source:
                steps.setdefault(form, forms[0])
    for line in (files(__package__) / "variants.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            steps.update((form, group[0]) for group in line.split() for form in group[1:])

    folded = {}
    for character in steps:
        path = [character]
        while (step := steps.get(path[-1], path[-1])) not in path:
            path.append(step)
        # A cycle (a form and its standard naming each other) settles on one member.
        target = min(path[path.index(step) :], key=lambda form: (not _is_standard(form), form))
        if target != character:
            folded[ord(character)] = ord(target)
    return folded
