"""Make training, dev and test sets of classical sentences with their modern translations."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from ..corpora.overlap import Passages
from ..corpora.punctuated import HISTORIES, split_of
from ..files import replace_whole
from ..formats.text import read_lines

#: A book of another kind than the histories, which is held out whole.
OTHER_BOOK = "梦溪笔谈"
#: A pair's sides are no longer than this.
LONGEST_SOURCE, LONGEST_TARGET = 100, 160

_STRAY = re.compile(r"\s|<[^<>]*>|&\w+;")
_HAN = re.compile(r"[^\W\d_a-zA-Z]")
_RATIOS, _LEAST_SHARED = (0.8, 2.6), 0.15
#: A short sentence may be translated freely, and have this many characters more.
_SLACK = 5


class Pair(NamedTuple):
    source: str
    target: str


def is_aligned(pair: Pair) -> bool:
    """Whether the sides say the same, going by their lengths and the characters they share."""
    source, target = pair
    if not _HAN.search(source) or len(source) > LONGEST_SOURCE or len(target) > LONGEST_TARGET:
        return False
    if source == target and len(source) > 4 * _SLACK:
        return False
    if not _RATIOS[0] * len(source) <= len(target) <= _RATIOS[1] * len(source) + _SLACK:
        return False
    own, kept = _HAN.findall(source), set(target)
    return sum(one in kept for one in own) >= _LEAST_SHARED * len(own)


def read_chapters(files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, list[Pair]]]:
    """Read Classical-Modern's `book/…/chapter/source.txt` and `target.txt`."""
    contents = dict(files)
    for path in contents:
        if (chapter := path.removesuffix("/source.txt")) != path:
            sides = (contents[f"{chapter}/{side}.txt"].decode("utf-8-sig") for side in Pair._fields)
            sources, targets = ([_STRAY.sub("", x) for x in one.split("\n")] for one in sides)
            if len(sources) == len(targets):
                yield (
                    chapter,
                    [Pair(*two) for two in zip(sources, targets, strict=True) if all(two)],
                )


def split_pairs(chapters: Iterable[tuple[str, list[Pair]]]) -> dict[str, list[Pair]]:
    """Hold out whole chapters. Books copy one another, so their copies leave the training set."""
    sets: dict[str, list[Pair]] = {name: [] for name in ("train", "dev", "test", "other-book")}
    histories: set[Pair] = set()
    for chapter, pairs in chapters:
        book = chapter.split("/")[0]
        sets["other-book" if book == OTHER_BOOK else split_of(chapter)] += pairs
        if book in HISTORIES:
            histories.update(pairs)
    train = sets.pop("train")
    held_out = Passages([pair.source for pairs in sets.values() for pair in pairs])
    fresh = ~Passages([pair.source for pair in train]).found_in(held_out)
    sets["train"] = list(dict.fromkeys(compress(train, fresh)))
    aligned = {name: list(filter(is_aligned, pairs)) for name, pairs in sets.items()}
    aligned["train-histories"] = [pair for pair in aligned["train"] if pair in histories]
    return aligned | {"test-unfiltered": sets["test"]}


def write_pairs(path: Path, pairs: Sequence[Pair]) -> None:
    with replace_whole(path) as file:
        file.writelines(f"{source}\t{target}\n".encode() for source, target in pairs)


def _unquoted(cell: str) -> str:
    """A spreadsheet may put a cell in quotes, and then doubles those inside it."""
    return cell[1:-1].replace('""', '"') if re.fullmatch('"([^"]|"")+"', cell) else cell


def read_pairs(path: Path) -> list[Pair]:
    """Read lines of a sentence, a tab and its translation."""
    pairs = []
    for number, line in enumerate(read_lines(path, None), 1):
        if line.strip():
            sides = [_unquoted(side.strip()) for side in line.strip().split("\t")]
            if len(sides) != 2:
                raise ValueError(
                    f"{path}, line {number}: expected a sentence, a tab, a translation"
                )
            pairs.append(Pair(*sides))
    if not pairs:
        raise ValueError(f"{path} has no sentence pairs")
    return pairs
