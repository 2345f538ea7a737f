"""The sources of word vectors that a tagger stacks. They need torch, but not Flair."""

from ..storage import Location, read_part
from .base import Features
from .characters import Characters
from .contextual import Contextual
from .transformer import Transformer
from .vectors import WordVectors, train_vectors

__all__ = ["Characters", "Contextual", "Features", "Transformer", "WordVectors", "train_vectors"]

KINDS: dict[str, type[Features]] = {
    one.kind: one for one in (Characters, Contextual, Transformer, WordVectors)
}


def load_features(folder: Location) -> Features:
    kind, settings, weights = read_part(folder, *KINDS)
    return KINDS[kind].restore(settings, weights)
