"""The large teacher: a transformer that reads the compact encoder's input, less the n-grams."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from guji_components.compact.module import normalise
from guji_components.compact.vocabulary import CHARACTER, CONTEXT, Vocabulary
from guji_components.view import CONTEXTS

from .recipe import TeacherShape


class _Block(nn.Module):
    """Attention with rotary positions, then a perceptron over each place and its neighbours."""

    def __init__(self, shape: TeacherShape) -> None:
        super().__init__()
        width, self.heads = shape.width, shape.heads
        self.query, self.key, self.value, self.out = (
            nn.Linear(width, width, bias=False) for _ in range(4)
        )
        self.taps = nn.Parameter(torch.randn(3, width) * 0.2 + torch.tensor([[0], [1], [0]]))
        self.up = nn.Linear(width, shape.hidden, bias=False)
        self.down = nn.Linear(shape.hidden, width, bias=False)
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.down.weight)

    def forward(self, x: Tensor, turns: Tensor, dropout: float) -> Tensor:
        def turned(part: Tensor) -> Tensor:
            (a, b), (cos, sin) = normalise(part).chunk(2, -1), turns
            return torch.cat((a * cos - b * sin, a * sin + b * cos), -1).to(part.dtype)

        weight = torch.cat((self.query.weight, self.key.weight, self.value.weight))
        query, key, value = (
            F.linear(normalise(x), weight).unflatten(2, (3, self.heads, -1)).unbind(2)
        )
        query, key, value = (part.transpose(1, 2) for part in (turned(query), turned(key), value))
        found = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        x = x + F.dropout(self.out(found), dropout)
        padded = F.pad(normalise(x), (0, 0, 1, 1))
        before, own, after = self.taps
        near = padded[:, :-2] * before + padded[:, 1:-1] * own + padded[:, 2:] * after
        return x + F.dropout(self.down(F.gelu(self.up(near))), dropout)


class Teacher(nn.Module):
    """It has the interface of `CompactEncoder`, and reads its rows one window at a time."""

    turns: Tensor

    def __init__(self, shape: TeacherShape, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.shape, self.dropout = shape, 0.0
        self.characters = nn.Embedding(vocabulary.character_rows, shape.width)
        self.contexts = nn.Embedding(1 + CONTEXTS, shape.width)
        self.contexts.weight.data *= 0.5
        self.blocks = nn.ModuleList(_Block(shape) for _ in range(shape.layers))
        self.output = nn.Identity()
        speeds = 1000 ** -torch.linspace(0, 1, shape.width // shape.heads // 2)
        angles = torch.arange(shape.window)[:, None, None] * speeds
        self.register_buffer("turns", torch.stack((angles.cos(), angles.sin())), persistent=False)

    def embed(self, features: Tensor) -> tuple[Tensor]:
        return (self.characters(features[:, CHARACTER]) + self.contexts(features[:, CONTEXT]),)

    def mix(self, rows: Tensor) -> Tensor:
        window = self.shape.window
        x = F.pad(rows, (0, 0, 0, -len(rows) % window)).unflatten(0, (-1, window))
        for block in self.blocks:
            x = block(x, self.turns, self.dropout * self.training)
        return normalise(x).flatten(0, 1)[: len(rows)]
