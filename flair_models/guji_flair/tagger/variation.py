"""Vary training sentences, so that the tagger learns more than a list of names."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

from ..columns.labels import Entity
from ..fraktur import misread
from ..words import find_words, plain
from .examples import Example

#: The chance that a name gives way to another, and that a character is misread.
_SWAPPED, _MISREAD = 0.5, 0.03


class Variation:
    def __init__(self, examples: Sequence[Example], seed: int) -> None:
        self._random = Random(seed)
        self._names: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        for words, entities in examples:
            for start, end, label in entities:
                self._names[label].append(words[start:end])
        self._names = {label: sorted(set(names)) for label, names in self._names.items()}

    def __call__(self, example: Example) -> Example:
        words, entities, done = list[str](), [], 0
        for start, end, label in example.entities:
            name = example.words[start:end]
            if self._random.random() < _SWAPPED:
                name = self._random.choice(self._names[label])
            words += example.words[done:start]
            entities.append(Entity(len(words), len(words) + len(name), label))
            words += name
            done = end
        return Example(tuple(map(self._misread, [*words, *example.words[done:]])), entities)

    def _misread(self, word: str) -> str:
        if self._random.random() >= _MISREAD * len(word):
            return word
        change = self._random.randrange(len(word)), self._random.random()
        return plain("".join(one.text for one in find_words(misread(word, [change], False))))
