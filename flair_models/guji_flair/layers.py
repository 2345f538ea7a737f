"""Find the layer of a transformer that serves a corpus best."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from torch import Tensor

from .columns import Passage
from .compute import best_device
from .features import Transformer
from .features.base import Features, Words
from .recipes import Stack, fit
from .storage import Location
from .tagger import Training, evaluate


class _Layer(Features):
    """One layer's share of the vectors of all, so that the transformer reads the corpus once."""

    kind = "layer"

    def __init__(self, encoder: Transformer, layer: int) -> None:
        super().__init__()
        self.all, self.width = encoder, encoder.width // (encoder.depth + 1)
        self._first = layer * self.width

    def compute(self, sentences: Sequence[Words]) -> Tensor:
        self.all.remember(sentences)
        return self.all(sentences)[:, self._first : self._first + self.width].contiguous()


def score_layers(
    name: Location,
    train: Sequence[Passage],
    dev: Sequence[Passage],
    *,
    epochs: int | None = None,
    seed: int = 1,
) -> Iterator[float]:
    """Yield the dev F1 of a BiLSTM-CRF on each layer alone, from 0, the embeddings."""
    encoder = Transformer.open(name, layers=None).to(best_device())
    training = Training(epochs=epochs, varied=0, seed=seed)
    for layer in range(encoder.depth + 1):
        stack = Stack(features=[_Layer(encoder, layer)], characters=False)
        yield evaluate(fit(train, dev, stack, training), dev)["f1"]


def save_analysis(scores: Sequence[float], name: str, folder: Path) -> None:
    best = scores.index(max(scores))
    described = {"transformer": name, "dev_f1": scores, "best_layer": best}
    (folder / "layers.json").write_text(json.dumps(described, indent=2) + "\n")
    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot([100 * score for score in scores], marker="o")
    axes.plot(best, 100 * scores[best], marker="o", color="firebrick")
    axes.set(xlabel="Layer", ylabel="Dev F1", xticks=range(len(scores)))
    axes.set_title(name, parse_math=False)
    axes.grid(alpha=0.3)
    figure.savefig(folder / "layers.svg", metadata={"Date": None})
