"""Choose raw text, and have two teachers label it with words and tags."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from guji_components.compact.vocabulary import Vocabulary

from ..files import replace_whole
from .bert import train_bert
from .dataset import Dataset
from .network import Network
from .recipe import Recipe
from .trainer import load_checkpoint, load_vocabulary

_RAW = ("histories", "other-works")
#: A paragraph's likeness is averaged over this many characters more than it has, so that no short
#: one wins by chance.
_PRIOR_LENGTH = 40
_CHARACTERS_PER_RUN = 20_000


def choose(
    raw: Dataset, gold: Dataset, vocabulary: Vocabulary, *, alike: int, any_: int, seed: int
) -> Dataset:
    """Take `alike` characters of the paragraphs most like `gold`, and `any_` more at random."""
    ids = vocabulary.lookup(raw.codes)
    size = vocabulary.character_rows
    usual = (np.bincount(ids, minlength=size) + 1) / len(ids)
    own = np.bincount(vocabulary.lookup(gold.codes), minlength=size) / len(gold.codes)
    starts = np.flatnonzero(raw.first)
    lengths = np.diff(starts, append=len(ids))
    evidence = np.log((own + usual / 4) / usual).astype(np.float32)
    likeness = np.add.reduceat(evidence[ids], starts) / (lengths + _PRIOR_LENGTH)

    chosen = np.zeros(len(starts), bool)
    shuffled = np.random.default_rng(seed).permutation(len(starts))
    for order, count in ((np.argsort(-likeness, kind="stable"), alike), (shuffled, any_)):
        order = order[~chosen[order]]
        chosen[order[lengths[order].cumsum() - lengths[order] < count]] = True
    rows = np.repeat(chosen, lengths)
    return Dataset(raw.codes[rows], raw.context[rows], raw.first[rows])


@torch.no_grad()
def compact_chances(
    recipe: Recipe, checkpoint: Path, vocabulary: Vocabulary, data: Dataset
) -> NDArray[np.float16]:
    weights = load_checkpoint(checkpoint)["network"]
    network = Network(recipe.shape, vocabulary, {"words": len(weights["heads.words.bias"])}).eval()
    network.load_state_dict({name: weights[name] for name in network.state_dict()})
    ids = vocabulary.lookup(data.codes)
    starts = np.flatnonzero(data.first)
    edges = starts[np.diff(starts // _CHARACTERS_PER_RUN, prepend=0) > 0]
    found = []
    for rows in np.split(np.arange(len(ids)), edges):
        context, first = data.context[rows], data.first[rows]
        features, places = vocabulary.features(ids[rows], context, first, recipe.shape.gap)
        scores = network.heads["words"](network.encoder(torch.from_numpy(features))[places])
        found.append(scores.softmax(1).half().numpy())
    return np.concatenate(found)


def teach(
    recipe: Recipe, corpus: Path, compact: Path, checkpoint: Path, report: Callable[[str], None]
) -> None:
    """Train the BERT in `checkpoint`, and write `taught.npz` in the corpus."""
    settings, vocabulary = recipe.taught, load_vocabulary(corpus)
    parts = [Dataset.load(corpus / f"{name}.npz") for name in _RAW]
    columns = zip(*((part.codes, part.context, part.first) for part in parts), strict=True)
    codes, context, first = map(np.concatenate, columns)
    raw = Dataset(codes, context, first)
    gold = Dataset.load(corpus / f"{recipe.bert.source}.npz")
    data = choose(
        raw, gold, vocabulary, alike=settings.alike, any_=settings.random, seed=recipe.seed
    )
    torch.set_flush_denormal(True)
    data.taught = compact_chances(recipe, compact, vocabulary, data) * (1 - settings.bert_share)
    bert = train_bert(recipe.bert, recipe.seed, corpus, checkpoint, report)
    data.taught += bert.chances(data, report) * settings.bert_share
    with replace_whole(corpus / "taught.npz") as file:
        data.save(file)
