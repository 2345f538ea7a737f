"""Pass between a corpus's own tokens and the words that the tagger reads."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple
from unicodedata import combining

from ..columns import Passage
from ..columns.labels import Entity
from ..columns.sentences import find_cuts
from ..words import HYPHENS, find_words, plain

#: No longer sentence is read at once.
LONGEST = 160


class Example(NamedTuple):
    words: tuple[str, ...]
    entities: list[Entity]


def _gap(token: str, after: str) -> str:
    """Tokens do not say where lines ended, but a hyphen before a small letter suggests it."""
    # Flair's tokenizer makes three tokens of Muͤnchen.
    if (after and combining(after[0])) or (
        len(token) == 1 and combining(token) and after.islower()
    ):
        return ""
    broken = token.endswith(HYPHENS) and after[:1].islower()
    return "\n" if broken else " "


class Reading:
    """The words of a list of tokens: marks are parted from them, and broken words mended."""

    def __init__(self, tokens: Sequence[str]) -> None:
        pieces = [token + _gap(token, after) for token, after in pairwise([*tokens, ""])]
        found = list(find_words("".join(pieces)))
        starts = list(accumulate(map(len, pieces), initial=0))
        self.words = tuple(plain(word.text) for word in found)
        #: The first token of each word, and the one after its last.
        self._starts = [bisect_right(starts, word.start) - 1 for word in found]
        self._ends = [bisect_left(starts, word.end) for word in found]

    def to_tokens(self, start: int, end: int) -> tuple[int, int]:
        return self._starts[start], self._ends[end - 1]

    def to_words(self, entities: Iterable[Entity]) -> list[Entity]:
        """Leave out the marks that hang on an entity's outer tokens, as the comma in `Wien,`."""
        spans: list[Entity] = []
        for first, last, label in sorted(entities):
            start = max(bisect_right(self._ends, first), spans[-1].end if spans else 0)
            end = bisect_left(self._starts, last)
            while end - start > 1 and self._hangs(start, start + 1):
                start += 1
            while end - start > 1 and self._hangs(end - 1, end - 2):
                end -= 1
            if start < end:
                spans.append(Entity(start, end, label))
        return spans

    def _hangs(self, mark: int, beside: int) -> bool:
        left, right = sorted((mark, beside))
        return not self.words[mark][0].isalnum() and self._ends[left] > self._starts[right]


def to_examples(passages: Iterable[Passage]) -> Iterator[Example]:
    for passage in passages:
        reading = Reading(passage.tokens)
        words, entities = reading.words, reading.to_words(passage.entities)
        starts = [entity.start for entity in entities]
        for start, end in pairwise([0, *find_cuts(words, entities, LONGEST), len(words)]):
            inside = entities[bisect_left(starts, start) : bisect_left(starts, end)]
            if start < end:
                yield Example(
                    words[start:end], [Entity(a - start, b - start, c) for a, b, c in inside]
                )
