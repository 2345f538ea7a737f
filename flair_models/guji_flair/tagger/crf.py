"""A conditional random field over BIOES tags that gives only well-formed entities."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..columns.labels import Entity
from ..recurrent import padded, places

#: Tag 0 is O. Then each label has these four.
POSITIONS = "SBEI"
BARRED = -1e4


def tag_names(labels: Sequence[str]) -> list[str]:
    return ["O", *(f"{position}-{label}" for label in labels for position in POSITIONS)]


def to_tags(entities: Sequence[Entity], length: int, labels: Sequence[str]) -> list[int]:
    tags = [0] * length
    for start, end, label in entities:
        single, begin, last, inside = range(first := 1 + 4 * labels.index(label), first + 4)
        tags[start:end] = (
            [begin, *[inside] * (end - start - 2), last] if end > start + 1 else [single]
        )
    return tags


def to_entities(tags: np.ndarray, labels: Sequence[str]) -> Iterator[Entity]:
    start = 0
    for place in tags.nonzero()[0].tolist():
        label, position = divmod(int(tags[place]) - 1, 4)
        if POSITIONS[position] in "SB":
            start = place
        if POSITIONS[position] in "SE":
            yield Entity(start, place + 1, labels[label])


class CRF(nn.Module):
    """Takes scores as rows, one sentence after another. The last state is a sentence's edge."""

    allowed: Tensor

    def __init__(self, labels: Sequence[str]) -> None:
        super().__init__()
        names = [*tag_names(labels), "O"]
        allowed = [
            [b[0] in "EI" and a[1:] == b[1:] if a[0] in "BI" else b[0] in "OSB" for b in names]
            for a in names
        ]
        self.register_buffer("allowed", torch.tensor(allowed), persistent=False)
        self.weight = nn.Parameter(torch.zeros(len(names), len(names)))

    @property
    def moves(self) -> Tensor:
        """The score of each step, as (from, to)."""
        return self.weight.masked_fill(~self.allowed, BARRED)

    def total(self, scores: Tensor, lengths: Tensor) -> Tensor:
        """Return the log of the summed weights of all paths, over all the sentences."""
        steps, lanes = places(lengths)
        moves, top = self.moves.double().exp(), scores.detach().amax(1, keepdim=True)
        inner, reached = moves[:-1, :-1], moves[-1, :-1]
        shares, sums = [], []
        for weights in padded((scores - top).double(), steps, lanes).exp():
            weights = reached * weights
            sums.append(weights.detach().sum(1, keepdim=True))
            shares.append(weights / sums[-1])
            reached = shares[-1] @ inner
        last = torch.stack(shares)[lengths - 1, lanes.unique()] @ moves[:-1, -1]
        return (last.log().sum() + torch.stack(sums)[steps, lanes].log().sum() + top.sum()).float()

    def loss(self, scores: Tensor, lengths: Tensor, tags: Tensor) -> Tensor:
        ends, moves = lengths.cumsum(0) - 1, self.moves
        before = tags.roll(1).index_fill(0, ends + 1 - lengths, len(moves) - 1)
        gold = scores.gather(1, tags[:, None]).sum() + moves[before, tags].sum()
        return self.total(scores, lengths) - gold - moves[tags[ends], -1].sum()

    def chances(self, scores: Tensor, lengths: Tensor) -> Tensor:
        """Return the probability of each tag of each word."""
        with torch.inference_mode(False), torch.enable_grad():
            scores = scores.detach().clone().requires_grad_()
            return torch.autograd.grad(self.total(scores, lengths.clone()), scores)[0]

    def decode(self, scores: Tensor, lengths: Tensor) -> np.ndarray:
        """Return the tags of the best paths."""
        steps, lanes = places(lengths.cpu())
        table = padded(scores.detach().cpu(), steps, lanes).numpy()
        moves, ends = self.moves.detach().cpu().numpy(), lengths.cpu().numpy() - 1
        table[0] += moves[-1, :-1]
        for step in range(1, len(table)):
            table[step] += (table[step - 1, :, :, None] + moves[:-1, :-1]).max(1)
        tags = np.full((len(table) + 1, len(ends)), -1)
        for step in reversed(range(len(table))):
            following = np.where(step == ends, -1, tags[step + 1])
            tags[step] = (table[step] + moves[:-1, following].T).argmax(1)
        return tags[steps.numpy(), lanes.numpy()]
