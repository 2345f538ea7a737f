"""Have the large teachers label raw text, and write variations of it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from guji_components.compact.vocabulary import (
    CHARACTER,
    COLUMNS,
    CONTEXT,
    MASK,
    Vocabulary,
    spread,
)
from guji_components.devices import best_device

from .checkpoints import load_checkpoint
from .choosing import choose, load_raw
from .dataset import Dataset
from .network import Network
from .recipe import Recipe
from .teacher import Teacher

#: The places at each end of a window that are only context, and the most windows in a run.
_MARGIN, _WINDOWS = 20, 256


class Teachers:
    """The first checkpoint is the pretrained teacher. The others have learnt words and entities."""

    def __init__(
        self, recipe: Recipe, vocabulary: Vocabulary, checkpoints: Sequence[Path], compiled: bool
    ) -> None:
        self.recipe, self.vocabulary, self.device = recipe, vocabulary, best_device()
        self.networks = []
        for path in checkpoints:
            weights = load_checkpoint(path)["network"]
            if "encoder.contexts.weight" not in weights:
                raise ValueError(f"{path} is not the checkpoint of a teacher")
            classes = {x.split(".")[1]: len(w) for x, w in weights.items() if x.startswith("heads")}
            network = Network(Teacher(recipe.section("teacher"), vocabulary), classes)
            network.load_state_dict(weights)
            if compiled:
                network.speed_up()
            self.networks.append(network.to(self.device).eval())

    def _read(
        self, networks: Sequence[Network], ids: NDArray, context: NDArray, first: NDArray
    ) -> Iterator[tuple[slice, list[Tensor]]]:
        """Yield each run of characters, and every network's vectors for it."""
        shape = self.recipe.section("teacher")
        stride = shape.window - 2 * _MARGIN
        laid, length = spread(first, shape.gap)
        run = stride * min(_WINDOWS, length // stride + 1)
        places = torch.from_numpy(laid).to(self.device)
        features = places.new_zeros((length + run + 2 * _MARGIN, COLUMNS), dtype=torch.int32)
        for column, values in ((CHARACTER, ids), (CONTEXT, context + 1)):
            features[places + _MARGIN, column] = torch.from_numpy(values).to(self.device).int()
        for start in range(0, length, run):
            rows = slice(*laid.searchsorted([start, start + run]).tolist())
            windows = features[start : start + run + 2 * _MARGIN].unfold(0, shape.window, stride)
            own, flat = places[rows] - start, windows.mT.flatten(0, 1)
            own += own // stride * 2 * _MARGIN + _MARGIN
            yield rows, [network(flat)[own] for network in networks]

    @torch.no_grad()
    def chances(
        self, networks: Sequence[Network], heads: Sequence[str], data: Dataset
    ) -> dict[str, Tensor]:
        sizes = {head: len(networks[0].get_parameter(f"heads.{head}.bias")) for head in heads}
        found = {
            head: torch.zeros(len(data.codes), size, dtype=torch.half, device=self.device)
            for head, size in sizes.items()
        }
        ids = self.vocabulary.lookup(data.codes).astype(np.int32)
        for rows, vectors in self._read(networks, ids, data.context, data.first):
            for network, own in zip(networks, vectors, strict=True):
                for head in heads:
                    found[head][rows] += network.heads[head](own).softmax(1) / len(networks)
        return found

    def label(self, data: Dataset) -> dict[str, Tensor]:
        """Words and entities are read with the text's marks, and marks are guessed without."""
        pretrained, *tuned = self.networks
        bare = Dataset(data.codes, np.zeros_like(data.context), data.first)
        marks = self.chances([pretrained], ("punctuator", "senter"), bare)
        return marks | self.chances(tuned, ("words", "ner"), data)

    @torch.no_grad()
    def vary(self, corpus: Path) -> Dataset:
        """Copy the text most like a labelled corpus, with some characters guessed anew."""
        settings = self.recipe.section("varied")
        vocabulary, network = self.vocabulary, self.networks[0]
        gold = Dataset.join([Dataset.load(corpus / f"{name}.npz") for name in settings.like])
        alike = choose(
            load_raw(corpus), gold, vocabulary, alike=settings.characters, any_=0, seed=0
        )
        own = Dataset(gold.codes, gold.context, gold.first)
        data = Dataset.join([alike, own] * settings.copies)
        ids = vocabulary.lookup(data.codes).astype(np.int32)
        masked = np.random.default_rng(self.recipe.seed).random(len(ids)) < settings.mask
        masked[: len(ids) // settings.copies] = False
        code_of = np.zeros(vocabulary.character_rows, np.int32)
        code_of[vocabulary.ids] = vocabulary.codes
        torch.manual_seed(self.recipe.seed)
        shown = np.where(masked, np.int32(MASK), ids)
        for rows, (vectors,) in self._read([network], shown, data.context, data.first):
            chosen = np.flatnonzero(masked[rows])
            chances = network.guesser(vectors[torch.from_numpy(chosen)])[:, MASK + 1 :].softmax(1)
            guesses = torch.multinomial(chances, 1)[:, 0].cpu().numpy() + MASK + 1
            data.codes[rows.start + chosen] = code_of[guesses]
        return data
