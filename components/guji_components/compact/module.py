"""The compact encoder in torch: character and n-gram embeddings under dilated convolutions."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from .shape import Shape
from .vocabulary import BIGRAM_BEFORE, CHARACTER, COLUMNS, GAP, Vocabulary

EPSILON = 1e-5


def normalise(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:], eps=EPSILON)


class Block(nn.Module):
    """A depthwise convolution that mixes positions, then a perceptron that mixes channels."""

    def __init__(self, shape: Shape, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        taps = torch.randn(shape.kernel, shape.width) * 0.3
        taps[shape.kernel // 2] += 0.7
        self.taps = nn.Parameter(taps)
        self.up = nn.Linear(shape.width, shape.hidden)
        self.down = nn.Linear(shape.hidden, shape.width)
        nn.init.zeros_(self.down.weight)
        nn.init.zeros_(self.down.bias)

    def convolve(self, x: Tensor, mask: Tensor) -> Tensor:
        # On a CPU, summing shifted copies trains twice as fast as a grouped convolution.
        reach = self.dilation * (len(self.taps) // 2)
        padded = F.pad(normalise(x) * mask, (0, 0, reach, reach))
        starts = range(0, 2 * reach + 1, self.dilation)
        shifted = [padded[start : start + len(x)] * self.taps[k] for k, start in enumerate(starts)]
        return sum(shifted[1:], shifted[0])

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return self.down(F.relu(self.up(self.convolve(x, mask))))


class CompactEncoder(nn.Module):
    """Maps the rows of `Vocabulary.features` to vectors. `sparse` is for the n-gram gradients."""

    def __init__(self, shape: Shape, vocabulary: Vocabulary, *, sparse: bool = False) -> None:
        super().__init__()
        self.shape = shape
        self.dropout = 0.0
        self.characters = nn.Embedding(vocabulary.character_rows, shape.width)
        self.ngrams = nn.Embedding(vocabulary.ngram_rows, shape.ngram_width, 0, sparse=sparse)
        self.characters.weight.data *= 0.3
        self.ngrams.weight.data *= 0.02
        self.project = nn.Linear((COLUMNS - 1) * shape.ngram_width, shape.width)
        self.blocks = nn.ModuleList(Block(shape, dilation) for dilation in shape.dilations)
        self.output = nn.Linear(shape.width, shape.output)

    def embed(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Look up the arguments of `mix`."""
        ids = features[:, CHARACTER]
        characters = self.characters(ids)
        ngrams = self.ngrams(features[:, BIGRAM_BEFORE:]).flatten(1)
        return characters, ngrams, (ids != GAP)[:, None].float()

    def mix(self, characters: Tensor, ngrams: Tensor, mask: Tensor) -> Tensor:
        """The dense part, which `torch.compile` can take."""
        x = F.dropout(characters + self.project(ngrams), self.dropout, self.training)
        for block in self.blocks:
            x = x + F.dropout(block(x, mask), self.dropout, self.training)
        return normalise(x)

    def forward(self, features: Tensor) -> Tensor:
        return self.output(self.mix(*self.embed(features)))
