"""The tagger as a Flair model, for Flair's own trainer."""

import re
from collections.abc import Sequence
from typing import Any, Self

import flair
import torch
from flair.data import Dictionary, Sentence, Span
from flair.embeddings import StackedEmbeddings, TokenEmbeddings
from flair.embeddings.base import load_embeddings
from flair.nn import Classifier

from .columns import Passage
from .columns.labels import Entity
from .embeddings import FeatureEmbeddings
from .features.base import Features, Words
from .native import stacked
from .storage import Location
from .tagger import Tagger
from .tagger.examples import Reading, to_examples
from .tagger.model import HIDDEN

_NO_LABELS = ("O", "<unk>", "<START>", "<STOP>")


class _Foreign(Features):
    """Any other Flair embeddings."""

    kind = "Flair embedding"

    def __init__(self, embeddings: TokenEmbeddings) -> None:
        super().__init__()
        self.encoder, self.width = embeddings, embeddings.embedding_length

    @property
    def frozen(self) -> bool:
        return self.encoder.static_embeddings

    def compute(self, sentences: Sequence[Words]) -> torch.Tensor:
        vectors = []
        for start in range(0, len(sentences), 32):
            made = [Sentence(list(words)) for words in sentences[start : start + 32]]
            with torch.autocast(self.device.type, enabled=False):
                self.encoder.embed(made)
            vectors += [token.embedding for sentence in made for token in sentence]
        return torch.stack(vectors)

    def save(self, folder: Location) -> None:
        raise ValueError(f"{self.encoder.name} can only be pickled: use the Flair model's save()")


def _features(embeddings: TokenEmbeddings) -> list[Features]:
    if isinstance(embeddings, StackedEmbeddings):
        return [features for part in embeddings.embeddings for features in _features(part)]
    if isinstance(embeddings, FeatureEmbeddings):
        return [embeddings.features]
    return [_Foreign(embeddings)]


class FastSequenceTagger(Classifier[Sentence]):
    """Takes the place of `SequenceTagger` for entities. `tagger.save(folder)` needs no pickle."""

    def __init__(
        self,
        embeddings: TokenEmbeddings,
        tag_dictionary: Dictionary | Sequence[str],
        tag_type: str = "ner",
        hidden_size: int = HIDDEN,
    ) -> None:
        super().__init__()
        items = (
            tag_dictionary.get_items() if isinstance(tag_dictionary, Dictionary) else tag_dictionary
        )
        labels = dict.fromkeys(
            re.sub("^[BIES]-", "", item) for item in items if item not in _NO_LABELS
        )
        self.tagger = Tagger(_features(embeddings), list(labels), hidden_size)
        # In a tuple, torch does not list its weights a second time.
        self.tag_type, self._embeddings = tag_type, (embeddings,)
        self._met_entities = False
        self.to(flair.device)

    @classmethod
    def of(cls, tagger: Tagger, tag_type: str = "ner") -> Self:
        model = cls(stacked(tagger), tagger.labels, tag_type, tagger.hidden)
        model.tagger = tagger.to(flair.device)
        return model.eval()

    @property
    def label_type(self) -> str:
        return self.tag_type

    @property
    def embeddings(self) -> TokenEmbeddings:
        return self._embeddings[0]

    def _check(self, sentences: list[Sentence]) -> None:
        """Refuse to train on entities that would be taken for none."""
        wanted = set(self.tagger.labels)
        found = {label.value for one in sentences for label in one.get_labels(self.tag_type)} - {
            "O"
        }
        if found - wanted:
            raise ValueError(f"the tag dictionary lacks {', '.join(sorted(found - wanted))}")
        self._met_entities = self._met_entities or bool(found)
        for sentence in () if self._met_entities else sentences:
            for name, labels in sentence.annotation_layers.items():
                if any(label.value in wanted for label in labels):
                    raise ValueError(f"the entities' label type is {name!r}, not {self.tag_type!r}")

    def _passage(self, sentence: Sentence) -> Passage:
        entities = []
        for label in sentence.get_labels(self.tag_type):
            if label.value in self.tagger.labels:
                point = label.data_point
                tokens = point.tokens if isinstance(point, Span) else [point]
                entities.append(Entity(tokens[0].idx - 1, tokens[-1].idx, label.value))
        return Passage([token.text for token in sentence], [True] * len(sentence), entities)

    def forward_loss(self, data_points: list[Sentence]) -> tuple[torch.Tensor, int]:
        examples = list(to_examples(map(self._passage, data_points)))
        if not examples:
            return torch.zeros((), requires_grad=True, device=flair.device), 0
        if self.training:
            self._check(data_points)
            self.tagger.remember(words := [example.words for example in examples])
            self.tagger.standardise(words)
        return self.tagger.loss(examples), sum(len(example.words) for example in examples)

    def predict(
        self,
        sentences: list[Sentence] | Sentence,
        mini_batch_size: int = 32,
        return_probabilities_for_all_classes: bool = False,
        verbose: bool = False,
        label_name: str | None = None,
        return_loss: bool = False,
        embedding_storage_mode: str = "none",
    ) -> tuple[torch.Tensor, int] | None:
        """Label spans. It makes its own batches, so give it many sentences at once."""
        if return_probabilities_for_all_classes:
            raise ValueError("for every tag's probability, use native.tagger_to_flair")
        sentences = [sentences] if isinstance(sentences, Sentence) else list(sentences)
        tokens = [[token.text for token in sentence] for sentence in sentences]
        if embedding_storage_mode != "none":
            self.tagger.remember(Reading(one).words for one in tokens)
        with torch.no_grad():
            loss = self.forward_loss(sentences) if return_loss else None
        for sentence, found in zip(sentences, self.tagger.predict(tokens), strict=True):
            sentence.remove_labels(label_name or self.tag_type)
            for start, end, label, score in found:
                sentence[start:end].add_label(label_name or self.tag_type, label, score)
        return loss

    def _get_state_dict(self) -> dict[str, Any]:
        return super()._get_state_dict() | {
            "embeddings": self.embeddings.save_embeddings(use_state_dict=False),
            "arguments": [self.tagger.labels, self.tag_type, self.tagger.hidden],
        }

    @classmethod
    def _init_model_with_state_dict(cls, state: dict[str, Any], **kwargs: Any) -> Self:
        embeddings: Any = load_embeddings(state["embeddings"])
        model = cls(embeddings, *state["arguments"])
        model.load_state_dict(state["state_dict"])
        return model
