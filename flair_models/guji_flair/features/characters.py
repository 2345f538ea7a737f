"""Character embeddings (Lample et al. 2016), for all the words of a batch at once."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import torch
from torch import Tensor, nn

from ..compute import by_length
from ..recurrent import BiLSTM
from ..words import plain
from .base import Features, Words


class Characters(Features):
    """A word's vector is the last state of an LSTM that reads it in each direction."""

    kind = "character embedding"

    def __init__(self, characters: str, embedding: int = 32, hidden: int = 32) -> None:
        super().__init__()
        self.settings = {"characters": characters, "embedding": embedding, "hidden": hidden}
        self.width = 2 * hidden
        self.table = nn.Embedding(len(characters) + 1, embedding)
        self.rnn = BiLSTM(embedding, hidden)
        self._ids = {character: number for number, character in enumerate(characters, 1)}

    @classmethod
    def of(cls, words: Iterable[str]) -> Self:
        """A character that comes only once stays out, and so trains the unknown one."""
        counts = Counter("".join(map(plain, words)))
        return cls("".join(sorted(one for one, count in counts.items() if count > 1)))

    def compute(self, sentences: Sequence[Words]) -> Tensor:
        distinct = sorted(
            {word for words in sentences for word in words}, key=lambda w: (len(w), w)
        )
        lengths = list(map(len, distinct))
        groups = by_length(lengths, min(sum(lengths) / 2 + 256, 8192))
        vectors = torch.cat([self._read([distinct[n] for n in group]) for group in groups])
        rows = {word: row for row, word in enumerate(distinct)}
        return vectors[[rows[word] for words in sentences for word in words]]

    def _read(self, words: list[str]) -> Tensor:
        lengths = torch.tensor(list(map(len, words)), device=self.device)
        ids = torch.tensor([self._ids.get(one, 0) for one in "".join(words)], device=self.device)
        onward, back = self.rnn(self.table(ids), lengths).chunk(2, 1)
        ends = lengths.cumsum(0)
        return torch.cat([onward[ends - 1], back[ends - lengths]], 1)
