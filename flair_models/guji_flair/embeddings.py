"""Flair embeddings, for any Flair model and any stack."""

from collections.abc import Iterable, Sequence
from typing import Any
from uuid import uuid4

import flair
import torch
from flair.data import Sentence
from flair.embeddings import TokenEmbeddings
from flair.embeddings.base import register_embeddings

from .features import KINDS, Characters, Contextual, Features, Transformer
from .sources import VECTORS, open_lm, open_vectors
from .storage import Location
from .words import plain


# Saved Flair models name this class, both here and by its path. Neither may change.
@register_embeddings("guji.FeatureEmbeddings.v1")
class FeatureEmbeddings(TokenEmbeddings):
    def __init__(self, features: Features, name: str | None = None) -> None:
        super().__init__()
        self.features, self.static_embeddings = features, features.frozen
        # Flair keeps a token's vectors by name, so two models must never share one.
        self.name = name or f"{features.kind} {uuid4().hex[:8]}"
        self.to(flair.device).eval()

    @property
    def embedding_length(self) -> int:
        return self.features.width

    def _everything_embedded(self, data_points: Sequence[Sentence]) -> bool:
        return self.static_embeddings and super()._everything_embedded(data_points)

    def _add_embeddings_internal(self, sentences: list[Sentence]) -> None:
        words = [[plain(token.text) or " " for token in one] for one in sentences if len(one)]
        if words:
            with torch.set_grad_enabled(torch.is_grad_enabled() and not self.static_embeddings):
                vectors = self.features(words).float()
            tokens = (token for sentence in sentences for token in sentence)
            for token, vector in zip(tokens, vectors.unbind(), strict=True):
                token.set_embedding(self.name, vector)

    def to_params(self) -> dict[str, Any]:
        features = self.features
        # Unpickling the class imports this module, which registers it with Flair.
        described = {"class": FeatureEmbeddings, "name": self.name, "kind": features.kind}
        return described | {"settings": features.settings, "weights": features.weights()}

    @classmethod
    def from_params(cls, params: dict[str, Any]) -> FeatureEmbeddings:
        features = KINDS[params["kind"]].restore(params["settings"], params["weights"])
        return FeatureEmbeddings(features, params["name"])


class FastTextEmbeddings(FeatureEmbeddings):
    """`source` is a .bin or .vec file, a saved folder, or one of Flair's names."""

    def __init__(self, source: Location = VECTORS, subwords: bool = True) -> None:
        super().__init__(open_vectors(source, subwords))


class CharacterEmbeddings(FeatureEmbeddings):
    """They train with the tagger. The dictionary comes from `sentences`."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        super().__init__(Characters.of(token.text for one in sentences for token in one))


class CharacterLMEmbeddings(FeatureEmbeddings):
    """`source` is a shipped model's name, a saved folder, or Flair's file or name."""

    def __init__(self, source: Location) -> None:
        super().__init__(Contextual(open_lm(source)))


class TransformerLayerEmbeddings(FeatureEmbeddings):
    """`source` is a hub name or a folder. The vectors of several `layers` are joined."""

    def __init__(
        self, source: Location, layers: Sequence[int] = (-1,), fine_tune: bool = False
    ) -> None:
        super().__init__(Transformer.open(source, layers, fine_tune))
