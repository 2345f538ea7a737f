"""Stacked features, a BiLSTM and a CRF."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from ..compute import autocast, best_device, by_length
from ..features import Features, load_features
from ..features.base import Words
from ..recurrent import BiLSTM
from ..storage import Location, halved, read_part, write_part
from .crf import CRF, tag_names, to_entities, to_tags
from .examples import LONGEST, Example, Reading

#: A longer sentence is read in windows, each with this many more words on either side.
_CONTEXT = 20
_BATCH = 2048
HIDDEN = 128
#: The shares of words and of numbers that training drops.
_WORD_DROPOUT, _DROPOUT = 0.1, 0.4


class Found(NamedTuple):
    start: int
    end: int
    label: str
    #: The model's probability for the least certain of its words' tags.
    score: float


class Tagger(nn.Module):
    """With `hidden` 0 there is no LSTM, as suits a transformer that is fine-tuned."""

    kind = "tagger"
    centre: Tensor
    gain: Tensor

    def __init__(
        self, features: Sequence[Features], labels: Sequence[str], hidden: int = HIDDEN
    ) -> None:
        super().__init__()
        if not features or not labels:
            raise ValueError("a tagger needs at least one kind of embeddings and one label")
        self.features, self.labels, self.hidden = list(features), list(labels), hidden
        # Flair's trainer can give the weights under this name a rate of their own.
        self.embeddings = nn.ModuleList(features)
        width = sum(one.width for one in features)
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("gain", torch.ones(width))
        self.narrow = nn.Linear(width, hidden) if hidden else None
        self.rnn = BiLSTM(hidden, hidden) if hidden else None
        self.output = nn.Linear(2 * hidden or width, len(tag_names(labels)))
        self.crf = CRF(labels)
        self.to(best_device())

    def forward(self, sentences: Sequence[Words]) -> tuple[Tensor, Tensor]:
        """Return the scores of each word's tags, and the lengths of the sentences."""
        device = self.output.weight.device
        lengths = torch.tensor(list(map(len, sentences)), device=device)
        with autocast(device):
            parts = [one(sentences) for one in self.features]
            dtype = min((part.dtype for part in parts), key=lambda one: one.itemsize)
            rows = torch.cat([part.to(dtype) for part in parts], 1)
            rows = (rows - self.centre.to(dtype)) * self.gain.to(dtype)
            if self.narrow and self.rnn:
                rows = self.rnn(self.narrow(self._drop(rows, _DROPOUT, _WORD_DROPOUT)), lengths)
            rows = self._drop(rows, _DROPOUT if self.hidden else _DROPOUT / 2)
            return self.output(rows).float(), lengths

    def _drop(self, rows: Tensor, share: float, words: float = 0) -> Tensor:
        """Drop a share of the numbers, and of whole rows. Drawing only 64 masks is much quicker."""
        if not self.training:
            return rows
        masks = (torch.rand(64, rows.shape[1], device=rows.device) >= share) / (1 - share)
        masks[: round(64 * words)] = 0
        return rows * masks.to(rows.dtype)[torch.randint(64, (len(rows),), device=rows.device)]

    def remember(self, sentences: Iterable[Words]) -> None:
        """Compute the frozen features of these sentences once, for all epochs."""
        wanted = list(filter(None, sentences))
        for features in self.features:
            features.remember(wanted)

    @torch.no_grad()
    def standardise(self, sentences: Sequence[Words]) -> None:
        """Bring the frozen features to one scale, unless that was done before."""
        if self.centre.any():
            return
        start = 0
        for features in self.features:
            own = slice(start, start := start + features.width)
            if features.frozen:
                rows = features(sentences).float()
                # With only a few words to go by, the centre stays near zero.
                self.centre[own] = rows.sum(0) / (len(rows) + 20)
                spread = (rows - self.centre[own]).square().mean(0).sqrt()
                # The mean spread keeps a number that hardly moves from being blown up.
                self.gain[own] = 1 / (spread + spread.mean() + 0.002)

    def loss(self, examples: Sequence[Example]) -> Tensor:
        """Return the sum over the sentences."""
        scores, lengths = self([example.words for example in examples])
        tags = [tag for words, spans in examples for tag in to_tags(spans, len(words), self.labels)]
        return self.crf.loss(scores, lengths, torch.tensor(tags, device=scores.device))

    def find(self, sentences: Sequence[Words]) -> list[list[Found]]:
        """Return the entities in sentences of `plain` words, which may have any length."""
        windows = [(n, *one) for n, words in enumerate(sentences) for one in _windows(len(words))]
        pieces = [sentences[n][start:end] for n, start, end, _ in windows]
        decoded: dict[int, list[Found]] = {}
        for batch in by_length(list(map(len, pieces)), _BATCH):
            decoded.update(zip(batch, self._decode([pieces[n] for n in batch]), strict=True))
        found: list[list[Found]] = [[] for _ in sentences]
        for place, (n, offset, _, core) in enumerate(windows):
            for start, end, label, score in decoded[place]:
                if offset + start in core and (not found[n] or found[n][-1].end <= offset + start):
                    found[n].append(Found(offset + start, offset + end, label, score))
        return found

    @torch.no_grad()
    def _decode(self, sentences: Sequence[Words]) -> list[list[Found]]:
        training = self.training
        scores, lengths = self.eval()(sentences)
        self.train(training)
        tags = self.crf.decode(scores, lengths)
        chances = self.crf.chances(scores, lengths).cpu().numpy()[range(len(tags)), tags].clip(0, 1)
        found, start = [], 0
        for words in sentences:
            own = slice(start, start := start + len(words))
            entities = to_entities(tags[own], self.labels)
            found.append([Found(a, b, c, float(chances[own][a:b].min())) for a, b, c in entities])
        return found

    def predict(self, sentences: Sequence[Sequence[str]]) -> list[list[Found]]:
        """Return the entities in lists of tokens, as spans of whole tokens that never overlap."""
        readings = list(map(Reading, sentences))
        results = []
        for reading, entities in zip(readings, self.find([r.words for r in readings]), strict=True):
            spans: list[Found] = []
            for one in entities:
                start, end = reading.to_tokens(one.start, one.end)
                if (start := max(start, spans[-1].end if spans else 0)) < end:
                    spans.append(Found(start, end, one.label, one.score))
            results.append(spans)
        return results

    def with_labels(self, labels: Sequence[str]) -> Self:
        """Return a tagger for these labels, to train further. It shares this one's features.

        It keeps what was learnt of a label with the same first three letters (PER, pers, Person).
        """
        tagger = type(self)(self.features, labels, self.hidden)
        weights, fresh = self._own_weights(), tagger._own_weights()
        known = {name[:5].upper(): row for row, name in enumerate(tag_names(self.labels))}
        known |= {name: row for row, name in enumerate(tag_names(self.labels))}
        for row, name in enumerate(tag_names(labels)):
            if (old := known.get(name, known.get(name[:5].upper()))) is not None:
                for part in ("output.weight", "output.bias"):
                    fresh[part][row] = weights[part][old]
        if tagger.labels != self.labels:
            weights = {k: v for k, v in weights.items() if not k.startswith(("output", "crf"))}
        tagger.load_state_dict(weights, strict=False)
        return tagger

    def _own_weights(self) -> dict[str, Tensor]:
        return {k: v for k, v in self.state_dict().items() if not k.startswith("embeddings.")}

    def save(self, folder: Location) -> None:
        """Write everything that it needs, its embeddings too."""
        names = [f"{n}-{one.kind.replace(' ', '-')}" for n, one in enumerate(self.features, 1)]
        for name, features in zip(names, self.features, strict=True):
            features.save(Path(folder, name))
        settings = {"labels": self.labels, "hidden": self.hidden, "embeddings": names}
        write_part(folder, self.kind, settings, halved(self._own_weights()))

    @classmethod
    def load(cls, folder: Location) -> Self:
        _, settings, weights = read_part(folder, cls.kind)
        features = [load_features(Path(folder, name)) for name in settings.pop("embeddings")]
        tagger = cls(features, **settings)
        tagger.load_state_dict(tagger.embeddings.state_dict(prefix="embeddings.") | weights)
        return tagger.eval()


def _windows(length: int) -> Iterator[tuple[int, int, range]]:
    """Yield the start and the end of each window, and the words whose entities it decides."""
    for start in range(0, length, LONGEST):
        yield max(start - _CONTEXT, 0), start + LONGEST + _CONTEXT, range(start, start + LONGEST)
