"""What every source of word features can do."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from ..storage import Location, Tensors, halved, read_part, write_part

Words = Sequence[str]


class Features(nn.Module):
    """Gives a vector for each word of a batch of sentences, as rows of one matrix."""

    kind: ClassVar[str]
    #: The arguments that build it again, as JSON.
    settings: dict[str, Any]
    width: int

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("_place", torch.empty(0), persistent=False)
        #: The rows of the sentences that `remember` was given.
        self._known: dict[tuple[str, ...], Tensor] = {}

    @property
    def device(self) -> torch.device:
        return self.get_buffer("_place").device

    @property
    def frozen(self) -> bool:
        return not any(weight.requires_grad for weight in self.parameters())

    def compute(self, sentences: Sequence[Words]) -> Tensor:
        """No sentence is empty, and each word is `plain`."""
        raise NotImplementedError

    def forward(self, sentences: Sequence[Words]) -> Tensor:
        keys = list(map(tuple, sentences))
        if all(key in self._known for key in keys):
            return torch.cat([self._known[key] for key in keys])
        return self.compute(keys)

    @torch.no_grad()
    def remember(self, sentences: Sequence[Words]) -> None:
        """Compute frozen features once for all epochs."""
        new = list(dict.fromkeys(key for key in map(tuple, sentences) if key not in self._known))
        for start in range(0, len(new) if self.frozen else 0, 1000):
            some = new[start : start + 1000]
            self._known.update(
                zip(some, self.compute(some).split(list(map(len, some))), strict=True)
            )

    def forget(self) -> None:
        self._known = {}

    def weights(self) -> Tensors:
        return self.state_dict()

    @classmethod
    def restore(cls, settings: dict[str, Any], weights: Tensors) -> Self:
        features = cls(**settings)
        features.load_state_dict(weights)
        return features

    def save(self, folder: Location) -> None:
        write_part(folder, self.kind, self.settings, halved(self.weights()))

    @classmethod
    def load(cls, folder: Location) -> Self:
        return cls.restore(*read_part(folder, cls.kind)[1:])
