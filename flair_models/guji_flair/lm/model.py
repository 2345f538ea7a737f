"""An LSTM that predicts the next character, or the one before."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ..compute import autocast
from ..storage import Location, Tensors, halved, read_part, write_part

State = tuple[Tensor, Tensor] | None
#: The id of any character that the dictionary lacks.
UNKNOWN = 0


class CharacterLM(nn.Module):
    """`characters` is the dictionary. `spaced` says whether the text has spaces between words."""

    kind = "language model"

    def __init__(
        self,
        characters: str,
        *,
        forward: bool = True,
        spaced: bool = True,
        hidden: int = 512,
        embedding: int = 64,
        layers: int = 1,
        projection: int | None = None,
    ) -> None:
        super().__init__()
        self.settings: dict[str, Any] = {
            "characters": characters,
            "forward": forward,
            "spaced": spaced,
            "hidden": hidden,
            "embedding": embedding,
            "layers": layers,
            "projection": projection,
        }
        self.width = projection or hidden
        # These four names are Flair's, so weights pass between the two as they are.
        self.encoder = nn.Embedding(len(characters) + 1, embedding)
        self.rnn = nn.LSTM(embedding, hidden, layers)
        self.proj = nn.Linear(hidden, projection) if projection else nn.Identity()
        self.decoder = nn.Linear(self.width, len(characters) + 1)
        codes = _codes(characters)
        self._ids = np.full(codes.max() + 2, UNKNOWN)
        self._ids[codes] = np.arange(1, len(codes) + 1)

    def encode(self, text: str) -> Tensor:
        """Return the ids in the order of reading."""
        ids = self._ids.take(_codes(text if self.settings["forward"] else text[::-1]), mode="clip")
        return torch.from_numpy(ids)

    def forward(self, ids: Tensor, state: State = None) -> tuple[Tensor, State]:
        """Take ids as (time, lane), and return the vector after each."""
        vectors, state = self.rnn(self.encoder(ids), state)
        return self.proj(vectors), state

    def losses(self, ids: Tensor, lanes: int, steps: int) -> Iterator[Tensor]:
        """Read `ids` in `lanes` at once, and yield each character's loss, `steps` at a time."""
        device = self.decoder.weight.device
        lanes = max(min(lanes, len(ids) // steps), 1)
        padding = -len(ids) % lanes
        wanted = nn.functional.pad(ids, (0, padding), value=-100)
        read = nn.functional.pad(torch.cat([self.encode("\n"), ids[:-1]]), (0, padding))
        state: State = None
        pieces = (one.view(lanes, -1).T.to(device).split(steps) for one in (read, wanted))
        for inputs, targets in zip(*pieces, strict=True):
            with autocast(device):
                vectors, (hidden, cell) = self(inputs, state)
                scores = self.decoder(vectors[targets >= 0])
            state = hidden.detach(), cell.detach()
            yield cross_entropy(scores.float(), targets[targets >= 0], reduction="none")

    @torch.no_grad()
    def perplexity(self, texts: Iterable[str]) -> dict[str, float]:
        """Return the perplexity per character, and the share that the dictionary lacks.

        An unknown character costs as much as a guess among 65,536 more, so that a small
        dictionary gains nothing.
        """
        total, count, unknown = 0.0, 0, 0
        for ids in map(self.encode, filter(None, texts)):
            total += sum(float(loss.sum()) for loss in self.losses(ids, 32, 512))
            count, unknown = count + len(ids), unknown + int((ids == UNKNOWN).sum())
        if not count:
            raise ValueError("there is no text to measure")
        total += unknown * math.log(2**16)
        return {"perplexity": math.exp(total / count), "unknown": unknown / count}

    def with_characters(self, characters: Sequence[str], **changes: Any) -> Self:
        """Return a copy whose dictionary has these too. They start out as the unknown one."""
        known = self.settings["characters"]
        added = "".join(sorted(set(characters) - set(known)))
        grown = type(self)(**self.settings | changes | {"characters": known + added})
        rows = [*range(len(known) + 1), *[UNKNOWN] * len(added)]
        weights = self.state_dict()
        for name in ("encoder.weight", "decoder.weight", "decoder.bias"):
            weights[name] = weights[name][rows]
        grown.load_state_dict(weights)
        return grown

    def save(self, folder: Location) -> None:
        write_part(folder, self.kind, self.settings, halved(self.state_dict()))

    @classmethod
    def load(cls, folder: Location) -> Self:
        return cls.restore(*read_part(folder, cls.kind)[1:])

    @classmethod
    def restore(cls, settings: dict[str, Any], weights: Tensors) -> Self:
        model = cls(**settings)
        model.load_state_dict(weights)
        return model


def _codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
