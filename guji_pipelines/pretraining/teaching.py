"""Have a BERT and a compact model label raw text with words and tags."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from guji_components.compact.module import CompactEncoder
from guji_components.compact.vocabulary import Vocabulary

from ..files import replace_whole
from .bert import train_bert
from .checkpoints import load_checkpoint
from .choosing import choose, load_raw
from .dataset import Dataset
from .network import Network
from .recipe import Recipe
from .trainer import load_vocabulary

_CHARACTERS_PER_RUN = 20_000


@torch.no_grad()
def compact_chances(
    recipe: Recipe, checkpoint: Path, vocabulary: Vocabulary, data: Dataset
) -> NDArray[np.float16]:
    weights = load_checkpoint(checkpoint)["network"]
    encoder = CompactEncoder(recipe.shape, vocabulary)
    network = Network(encoder, {"words": len(weights["heads.words.bias"])}).eval()
    network.load_state_dict({name: weights[name] for name in network.state_dict()})
    ids = vocabulary.lookup(data.codes)
    starts = np.flatnonzero(data.first)
    edges = starts[np.diff(starts // _CHARACTERS_PER_RUN, prepend=0) > 0]
    found = []
    for rows in np.split(np.arange(len(ids)), edges):
        context, first = data.context[rows], data.first[rows]
        features, places = vocabulary.features(ids[rows], context, first, recipe.shape.gap)
        scores = network.heads["words"](encoder(torch.from_numpy(features))[places])
        found.append(scores.softmax(1).half().numpy())
    return np.concatenate(found)


def teach(
    recipe: Recipe, corpus: Path, compact: Path, checkpoint: Path, report: Callable[[str], None]
) -> None:
    """Train the BERT in `checkpoint`, and write `taught.npz` in the corpus."""
    settings, tuning = recipe.section("taught"), recipe.section("bert")
    vocabulary, raw = load_vocabulary(corpus), load_raw(corpus)
    gold = Dataset.load(corpus / f"{tuning.source}.npz")
    data = choose(
        raw, gold, vocabulary, alike=settings.alike, any_=settings.random, seed=recipe.seed
    )
    torch.set_flush_denormal(True)
    chances = compact_chances(recipe, compact, vocabulary, data) * (1 - settings.bert_share)
    bert = train_bert(tuning, recipe.seed, corpus, checkpoint, report)
    data.taught["words"] = chances + bert.chances(data, report) * settings.bert_share
    with replace_whole(corpus / "taught.npz") as file:
        data.save(file)
