"""Draw training batches. A batch depends only on the seed and the step, so runs can resume."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from guji_components.compact.vocabulary import MASK, UNKNOWN, Vocabulary
from guji_components.spans import grammar
from guji_components.units import MARKS, STOP
from guji_components.view import MARK_BITS

from .dataset import Dataset
from .recipe import Source

#: The share of passages without their marks that still show quotes and brackets.
_BRACKETS_ONLY = 0.3


@dataclass
class Batch:
    """One source's part of a step."""

    features: Tensor
    #: The rows of `features` that hold characters. The next three have a row for each.
    places: Tensor
    #: Its row in the corpus.
    rows: Tensor
    #: Whether nothing gives its mark away: its passage shows none, and goes on after it.
    bare: Tensor
    targets: dict[str, Tensor]
    #: The rows of `features` that are masked, and the ids that they hide.
    masked: Tensor
    ids: Tensor

    def map(self, change: Callable[[Tensor], Tensor]) -> "Batch":
        fields: dict = {name: change(x) for name, x in vars(self).items() if name != "targets"}
        return Batch(**fields, targets={head: change(x) for head, x in self.targets.items()})


class Taken(NamedTuple):
    #: The start and the end of each.
    passages: NDArray[np.int64]
    #: The whole corpus, with this epoch's names.
    codes: NDArray[np.int32]


class Sampler:
    """Goes through a corpus in shuffled passages, cut afresh in each epoch."""

    def __init__(
        self, data: Dataset, source: Source, *, seed: list[int], gap: int = 0, longest: int = 400
    ) -> None:
        """Passages end at a sentence within about `longest` units, and stand `gap` places apart."""
        self.data, self.source, self.longest = data, source, longest
        self.gap, self.seed = gap, seed
        after_stop = np.roll(data.context & MARK_BITS, 1) >= STOP
        self._sentences = np.flatnonzero(data.first | after_stop)
        self._epoch = -1
        self._start_epoch()

    def _start_epoch(self) -> None:
        self._epoch += 1
        rng = np.random.default_rng([*self.seed, 0, self._epoch])
        sentences = self._sentences
        cut = self.data.first[sentences] | (rng.random(len(sentences)) < self.source.cut)
        cut[1:] |= np.diff((sentences + rng.integers(self.longest)) // self.longest) > 0
        bounds = np.append(sentences[cut], len(self.data.first))
        self._passages = np.stack((bounds[:-1], bounds[1:]), 1)[rng.permutation(len(bounds) - 1)]
        self._next = 0
        self._codes = self._swap_names(rng) if self.source.swap else self.data.codes

    def _swap_names(self, rng: np.random.Generator) -> NDArray[np.int32]:
        allowed, codes = self.data.targets["ner"], self.data.codes.copy()
        classes = allowed.argmax(1)
        opens, closes, _ = grammar(allowed.shape[1])
        named = (allowed.sum(1) == 1) & (classes < allowed.shape[1] - 1)
        firsts, lasts = (np.flatnonzero(named & edge[classes]) for edge in (opens, closes))
        kinds = np.stack((classes[firsts], lasts - firsts + 1), 1)
        for kind in np.unique(kinds, axis=0):
            rows = firsts[(kinds == kind).all(1), None] + np.arange(kind[1])
            chosen = rows[rng.random(len(rows)) < self.source.swap]
            codes[chosen] = rng.choice(np.unique(self.data.codes[rows], axis=0), len(chosen))
        return codes

    def classes(self) -> dict[str, int]:
        """The heads that this source teaches, and how many classes each has."""
        heads = self._targets(np.arange(1)) | self.data.taught
        return {head: classes.shape[1] for head, classes in heads.items()}

    def _targets(self, rows: NDArray[np.int64]) -> dict[str, NDArray[np.bool_]]:
        targets = {head: allowed[rows] for head, allowed in self.data.targets.items()}
        if self.source.punctuation:
            marks = self.data.context[rows] & MARK_BITS
            targets["punctuator"] = np.eye(len(MARKS) + 1, dtype=bool).take(marks, 0)
            targets["senter"] = np.stack((marks < STOP, marks >= STOP), 1)
        return targets

    def take(self) -> Taken:
        """Return the passages of the next batch. The last is cut short, and its rest comes next."""
        room, gap, taken = self.source.places - self.gap, self.gap, []
        while room > gap:
            if self._next == len(self._passages):
                self._start_epoch()
            some = self._passages[self._next : self._next + room // (gap + 1) + 1]
            sizes = some[:, 1] - some[:, 0] + gap
            left = room - sizes.cumsum()
            count = int(np.count_nonzero(left + sizes > gap))
            taken.append(some[:count].copy())
            room = int(left[count - 1])
            self._next += count
            if room < 0:
                self._next -= 1
                taken[-1][-1, 1] += room
                self._passages[self._next, 0] = taken[-1][-1, 1]
        return Taken(np.concatenate(taken), self._codes)

    def _show(self, taken: Taken, rng: np.random.Generator) -> tuple[NDArray[np.int64], Dataset]:
        source, (starts, ends) = self.source, taken.passages.T
        lengths = ends - starts
        owner = np.arange(len(lengths)).repeat(lengths)
        rows = np.arange(len(owner)) + (ends - lengths.cumsum())[owner]
        first = np.diff(owner, prepend=-1) > 0

        context = self.data.context[rows]
        marks = context & MARK_BITS
        mode, share, brackets = rng.random((3, len(lengths)))
        share = np.where(mode < source.all_marks + source.some_marks, share, 0)
        share = np.where(mode < source.all_marks, 1, share)
        framed = (brackets < _BRACKETS_ONLY) | (share > 0)
        shown = marks * (rng.random(len(rows)) < share[owner]) + (context - marks) * framed[owner]
        return rows, Dataset(taken.codes[rows], shown, first, self._targets(rows))

    def draw(self, rng: np.random.Generator) -> Dataset:
        """Return the next passages as a model is to see them, with some of their marks hidden."""
        rows, drawn = self._show(self.take(), rng)
        drawn.taught = {head: chances[rows] for head, chances in self.data.taught.items()}
        return drawn

    def batch(self, step: int, vocabulary: Vocabulary, taken: Taken) -> Batch:
        """Lay passages out for an encoder. Several threads may do so at once."""
        rng = np.random.default_rng([*self.seed, 1, step])
        rows, drawn = self._show(taken, rng)
        ids = vocabulary.lookup(drawn.codes)
        masked = (rng.random(len(ids)) < self.source.mask) & (ids != UNKNOWN)
        seen = np.where(masked, np.uint16(MASK), ids)
        features, places = vocabulary.features(seen, drawn.context, drawn.first, self.gap)
        features = np.pad(features, ((0, self.source.places - len(features)), (0, 0)))
        shows = np.logical_or.reduceat(drawn.context > 0, np.flatnonzero(drawn.first))
        bare = ~(shows[drawn.first.cumsum() - 1] | np.roll(drawn.first, -1))
        return Batch(
            features=torch.from_numpy(features),
            places=torch.from_numpy(places),
            rows=torch.from_numpy(rows),
            bare=torch.from_numpy(bare),
            targets={head: torch.from_numpy(x) for head, x in drawn.targets.items()},
            masked=torch.from_numpy(places[masked]),
            ids=torch.from_numpy(ids[masked].astype(np.int64)),
        )
