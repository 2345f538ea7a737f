"""What the small model reads and writes: characters, common modern words, and slots.

A slot stands for one character of one sentence. The model learns always to copy slots, so it can
carry over a character that it has never seen, or a name that it would otherwise translate.
"""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

from .pairs import Pair

PAD, END, UNKNOWN = "<pad>", "</s>", "<unk>"
SLOTS = tuple(f"<{number}>" for number in range(24))
#: The private-use characters that stand for the slots in text.
STAND_INS = "".join(chr(0x10FF00 + number) for number in range(len(SLOTS)))
FILE = "symbols.json"
#: Words are learnt from this many pairs.
_SAMPLE = 150_000


def bigrams_of(source: str) -> list[str]:
    """What starts at each character, and at the end."""
    return [*map(str.__add__, source, source[1:]), UNKNOWN, UNKNOWN]


class Symbols:
    def __init__(
        self,
        characters: Sequence[str],
        merges: Sequence[Sequence[str]],
        bigrams: Sequence[str] = (),
    ) -> None:
        #: The common bigrams of the sources, after one entry for all the others.
        self.bigrams = list(bigrams)
        self.characters, self.merges = list(characters), [(left, right) for left, right in merges]
        words = dict.fromkeys(map("".join, merges))
        self.all = [PAD, END, UNKNOWN, *SLOTS, *characters, *words]
        self.known = frozenset(characters)

    @classmethod
    def learn(cls, pairs: Sequence[Pair], characters: int, words: int, bigrams: int) -> "Symbols":
        from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

        counts = Counter("".join(chain(*pairs)))
        common = [one for one, _ in counts.most_common(characters)]
        known = set(common)
        learner = Tokenizer(models.BPE())
        learner.pre_tokenizer = pre_tokenizers.Split(Regex(r"\P{Han}"), "removed")
        trainer = trainers.BpeTrainer(
            vocab_size=len(common) + words,
            initial_alphabet=common,
            limit_alphabet=len(common),
            show_progress=False,
        )
        sample = pairs[:: len(pairs) // _SAMPLE + 1]
        learner.train_from_iterator((pair.target for pair in sample), trainer)
        seen = Counter(chain.from_iterable(bigrams_of(pair.source)[:-2] for pair in pairs))
        usual = (one for one, _ in seen.most_common() if set(one) <= known)
        merges = json.loads(learner.to_str())["model"]["merges"]
        return cls(common, merges, [UNKNOWN, *islice(usual, bigrams - 1)])

    @classmethod
    def load(cls, folder: Path) -> "Symbols":
        return cls(**json.loads((folder / FILE).read_bytes()))

    def save(self, folder: Path) -> None:
        saved = {"characters": self.characters, "merges": self.merges, "bigrams": self.bigrams}
        (folder / FILE).write_text(json.dumps(saved, ensure_ascii=False) + "\n", "utf-8")
