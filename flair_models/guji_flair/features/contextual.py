"""Contextual string embeddings (Akbik et al. 2018): a character language model's states."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..compute import by_length, fast_type
from ..lm.model import CharacterLM
from ..lm.reading import reader
from ..storage import Tensors
from .base import Features, Words

#: The model reads this many characters at a time, so a sentence may have any length.
_BATCH = 2048


class Contextual(Features):
    """A word's vector is the state after it, and after the next space in a script that has them.

    It is stored just as its language model is.
    """

    kind = CharacterLM.kind

    def __init__(self, model: CharacterLM) -> None:
        super().__init__()
        self.model = model.requires_grad_(False)
        self.settings, self.width = model.settings, model.width

    def compute(self, sentences: Sequence[Words]) -> Tensor:
        gap = " " if self.settings["spaced"] else ""
        order = 1 if self.settings["forward"] else -1
        texts = [gap.join(words) for words in sentences]
        rows: dict[int, Tensor] = {}
        for batch in by_length(list(map(len, texts)), _BATCH):
            ids = [self.model.encode("".join(("\n", texts[n], gap)[::order])) for n in batch]
            sizes = [[len(word) + len(gap) for word in sentences[n]][::order] for n in batch]
            steps = torch.tensor([end for one in sizes for end in [*accumulate(one)][::order]])
            counts = list(map(len, sizes))
            lanes = torch.repeat_interleave(torch.tensor(counts))
            states = self._states(pad_sequence(ids), steps, lanes)
            rows.update(zip(batch, states.split(counts), strict=True))
        return torch.cat([rows[n] for n in range(len(texts))])

    def _states(self, ids: Tensor, steps: Tensor, lanes: Tensor) -> Tensor:
        found = torch.empty(
            len(steps), self.width, dtype=fast_type(self.device), device=self.device
        )
        read, state = reader(self.model), None
        for start in range(0, len(ids), _BATCH):
            vectors, state = read(ids[start : start + _BATCH], state)
            here = (steps >= start) & (steps < start + _BATCH)
            found[here] = vectors[steps[here] - start, lanes[here]].to(found.dtype)
        return found

    def weights(self) -> Tensors:
        return self.model.state_dict()

    @classmethod
    def restore(cls, settings: dict[str, Any], weights: Tensors) -> Self:
        return cls(CharacterLM.restore(settings, weights))
