"""What the small model reads and writes: characters, common modern words, and slots.

A slot stands for one character of one sentence. The model learns always to copy slots, so it can
carry over a character that it has never seen, or a name that it would otherwise translate.
"""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from .pairs import Pair

PAD, END, UNKNOWN = "<pad>", "</s>", "<unk>"
SLOTS = tuple(f"<{number}>" for number in range(24))
#: The private-use characters that stand for the slots in text.
STAND_INS = "".join(chr(0x10FF00 + number) for number in range(len(SLOTS)))
FILE = "symbols.json"
#: Words are learnt from this many pairs.
_SAMPLE = 150_000


class Symbols:
    def __init__(self, characters: Sequence[str], merges: Sequence[Sequence[str]]) -> None:
        self.characters, self.merges = list(characters), [(left, right) for left, right in merges]
        words = dict.fromkeys(map("".join, merges))
        self.all = [PAD, END, UNKNOWN, *SLOTS, *characters, *words]
        self.known = frozenset(characters)

    @classmethod
    def learn(cls, pairs: Sequence[Pair], characters: int, words: int) -> "Symbols":
        from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

        counts = Counter("".join(chain(*pairs)))
        common = [one for one, _ in counts.most_common(characters)]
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
        return cls(common, json.loads(learner.to_str())["model"]["merges"])

    @classmethod
    def load(cls, folder: Path) -> "Symbols":
        saved = json.loads((folder / FILE).read_bytes())
        return cls(saved["characters"], saved["merges"])

    def save(self, folder: Path) -> None:
        saved = {"characters": self.characters, "merges": self.merges}
        (folder / FILE).write_text(json.dumps(saved, ensure_ascii=False) + "\n", "utf-8")
