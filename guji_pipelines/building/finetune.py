"""Adapt a compact pipeline to a little gold text, and keep what it knew."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from spacy.language import Language
from spacy.tokens import Doc
from torch import Tensor
from torch.nn import functional as F  # noqa: N812
from tqdm import trange

from guji_components.batch import Batch
from guji_components.compact.export import export, restore
from guji_components.compact.module import CompactEncoder
from guji_components.compact.runtime import Int8Encoder
from guji_components.compact.vocabulary import BIGRAM_BEFORE, CONTEXT, Vocabulary
from guji_components.devices import autocast
from guji_components.pipes.base import Head
from guji_components.pipes.ner import EntityRecognizer
from guji_components.view import CONTEXTS

from ..pretraining.checkpoints import rate_factor

#: Places in a step, and how many the whole run sees unless it would pass over the text too often.
_WINDOW, _PLACES, _EPOCHS = 512, 1_000_000, (2, 15)
#: Shared weights move little. The rows of the text's own n-grams take in its names.
_RATES = {"dense": 1.5e-4, "heads": 1e-4, "new heads": 1e-2, "ngrams": 0.05}
#: A new label starts out this unlikely.
_UNLIKELY = -4.0
_DROPOUT, _NGRAM_DROPOUT = 0.1, 0.2
#: Trigrams in the made-up text, and the places of each text that set the int8 scales.
_MADE_UP, _SAMPLE = 20_000, 10_000

Layer = tuple[Tensor, Tensor]


class _Lesson(NamedTuple):
    features: Tensor
    #: Where each character is among the features, and for each head its chances there.
    places: NDArray[np.int64]
    targets: list[Tensor]


def _add_labels(head: Head, gold: list[Doc]) -> NDArray[np.bool_]:
    """Give the head classes for the gold labels that it lacks. Say which classes are new."""
    new = sorted(set(head.find_labels(gold)) - set(head.labels)) if head.labels else []
    at = [4 * len(head.labels)] * (4 * len(new))
    weights, bias = (np.asarray(head.model.get_param(name)) for name in "Wb")
    # A new label is scored like no entity, or like the mean tag, less a margin.
    like = slice(-1, None) if isinstance(head, EntityRecognizer) else slice(None)
    head.cfg["labels"] = [*head.labels, *new]
    for name in "Wb":
        head.model.set_param(name, None)
    head.model.set_dim("nO", head.classes, force=True)
    added: dict[str, Any] = {
        "W": np.insert(weights, at, weights[like].mean(0), 0),
        "b": np.insert(bias, at, bias[like].mean() + _UNLIKELY),
    }
    for name, value in added.items():
        head.model.set_param(name, value)
    return np.insert(np.zeros(len(bias), bool), at, True)


def _encoder_of(nlp: Language) -> Any:
    encoder: Any = nlp.get_pipe("encoder") if "encoder" in nlp.pipe_names else None
    if not encoder or not any(isinstance(shim, Int8Encoder) for shim in encoder.model.shims):
        raise ValueError("only the embedded pipeline, or one made from it, can be fine-tuned")
    return encoder.model.shims[0]


def _made_up(vocabulary: Vocabulary, seed: int) -> tuple[NDArray, NDArray, NDArray]:
    """Return the ids, contexts and paragraph starts of a text made of common trigrams.

    The package has no corpus, so this stands for all the text that the user's is not.
    """
    rng, trigrams = np.random.default_rng(seed), vocabulary.trigrams()
    # Ids go by frequency.
    weights = 1 / (trigrams.max(1) + 100.0)
    ids = rng.choice(trigrams, _MADE_UP, p=weights / weights.sum())
    paragraph = np.arange(_MADE_UP) // 30
    context = np.zeros(ids.shape, np.uint8)
    marked = (paragraph % 2 == 0) & (rng.random(_MADE_UP) < 0.6)
    context[:, -1] = rng.choice([1, 2, 2, 2, 2, 3, 4, 5, 5, 5, 6], _MADE_UP) * marked
    return ids.ravel(), context.ravel(), np.diff(paragraph.repeat(3), prepend=-1) > 0


def finetune(nlp: Language, gold: list[Doc], epochs: float | None = None, seed: int = 1) -> None:
    """Change `nlp` in place.

    Wherever the gold text is silent, or allows several answers, the model is taught its own
    earlier choice among them. So learning names does not cost it its words or its marks.
    """
    stored, batch = _encoder_of(nlp), Batch([nlp.make_doc(doc.text) for doc in gold])
    view, heads = batch.view, [pipe for _, pipe in nlp.pipeline if isinstance(pipe, Head)]
    if not len(view):
        raise ValueError("the gold text has no characters to learn from")
    weights = restore(stored.weights())
    vocabulary, rows = stored.vocabulary.extended(view.codes, view.first)
    weights["ngrams.weight"] = weights["ngrams.weight"][rows] * (rows > 0)[:, None]
    encoder = CompactEncoder(stored.shape, vocabulary, sparse=True)
    encoder.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    encoder.characters.requires_grad_(False)

    new = [_add_labels(head, gold) for head in heads]
    layers: list[Any] = [
        [torch.tensor(head.model.get_param(name), requires_grad=True) for name in "Wb"]
        for head in heads
    ]

    @torch.no_grad()
    def lesson(text: Sequence[NDArray], allowed: Sequence[NDArray]) -> _Lesson:
        layout = text[0], text[1], text[2], stored.shape.gap
        vectors = torch.from_numpy(stored.run_all(*stored.vocabulary.features(*layout))).float()
        targets = []
        for layer, added, own in zip(layers, new, allowed, strict=True):
            scores = F.linear(vectors, *layer) - 30 * torch.tensor(added)
            targets.append(scores.masked_fill(~torch.tensor(own), -1e4).softmax(1).half())
        features, places = vocabulary.features(*layout)
        return _Lesson(torch.from_numpy(features), places, targets)

    text = vocabulary.lookup(view.codes), view.context, view.first
    taught = lesson(text, [head.targets(batch, gold) for head in heads])
    kept = lesson(_made_up(stored.vocabulary, seed), [np.array(True)] * len(heads))
    epochs = epochs or float(np.clip(_PLACES / len(taught.features), *_EPOCHS))
    steps = max(round(epochs * len(taught.features) / _WINDOW), 100)
    rates = [_RATES["new heads" if added.any() else "heads"] for added in new]
    _train(encoder, layers, rates, (taught, kept), steps, seed)

    sample = np.concatenate([one.features[:_SAMPLE] for one in (taught, kept)])
    stored.fill(stored.shape, vocabulary, export(encoder, sample))
    for head, layer in zip(heads, layers, strict=True):
        for name, value in zip("Wb", layer, strict=True):
            head.model.set_param(name, value.detach().numpy())
    # The scores in the meta are those of the model that this one started from.
    nlp.meta.pop("performance", None)


def _loss(
    encoder: CompactEncoder, layers: Sequence[Layer], lesson: _Lesson, rng: np.random.Generator
) -> Tensor:
    start = max(int(rng.choice(lesson.places)) - _WINDOW // 2, 0)
    window = lesson.features[start : start + _WINDOW].clone()
    if encoder.training:
        ngrams = window[:, BIGRAM_BEFORE:CONTEXT]
        ngrams *= torch.rand(ngrams.shape) >= _NGRAM_DROPOUT
    rows = slice(*lesson.places.searchsorted([start, start + _WINDOW]))
    with autocast(window.device):
        vectors = encoder(window).float()[lesson.places[rows] - start]
    pairs = zip(layers, lesson.targets, strict=True)
    losses = [F.cross_entropy(F.linear(vectors, *own), x[rows].float()) for own, x in pairs]
    return torch.stack(losses).sum()


def _train(
    encoder: CompactEncoder,
    layers: Sequence[Layer],
    head_rates: Sequence[float],
    lessons: tuple[_Lesson, _Lesson],
    steps: int,
    seed: int,
) -> None:
    torch.manual_seed(seed)
    # Adagrad warns unless this is said.
    torch.sparse.check_sparse_tensor_invariants.disable()
    rng, encoder.dropout = np.random.default_rng(seed), _DROPOUT
    dense = [x for x in encoder.parameters() if x.requires_grad and x is not encoder.ngrams.weight]
    groups = [{"params": own, "lr": rate} for own, rate in zip(layers, head_rates, strict=True)]
    optimisers = [
        torch.optim.Adam([*groups, {"params": dense, "lr": _RATES["dense"]}], fused=True),
        torch.optim.Adagrad([encoder.ngrams.weight], _RATES["ngrams"], eps=1e-5),
    ]
    rates = [(group, group["lr"]) for one in optimisers for group in one.param_groups]
    contexts = encoder.ngrams.weight.data[: 1 + CONTEXTS].clone()
    for step in trange(steps, delay=1, leave=False, disable=None):
        _loss(encoder.train(), layers, lessons[0], rng).backward()
        # The made-up text holds the shared weights in place, and must not move any n-gram's.
        _loss(encoder.eval(), layers, lessons[1], rng).backward(
            inputs=[*dense, *(weight for layer in layers for weight in layer)]
        )
        for group, rate in rates:
            group["lr"] = rate * rate_factor(step, steps, 0.5)
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
        # These rows stand for the marks around a character, and so are shared by every text.
        encoder.ngrams.weight.data[: len(contexts)] = contexts
