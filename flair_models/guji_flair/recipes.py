"""From labelled passages to a trained tagger, with the defaults of `guji historic train`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch

from .columns import Passage
from .features import Characters, Contextual, Features, Transformer
from .sources import BACKWARD, FORWARD, VECTORS, open_lm, open_vectors
from .storage import Location
from .tagger import Tagger, Training, train_tagger
from .tagger.model import HIDDEN
from .tagger.scoring import check_gold
from .tagger.trainer import default_epochs, labels_of

Report = Callable[[str], object]


@dataclass(frozen=True, kw_only=True)
class Stack:
    """With no `lms`, `vectors`, `transformer` or `features`, the shipped German ones are taken."""

    lms: Sequence[Location] = ()
    vectors: Sequence[Location] = ()
    subwords: bool = True
    characters: bool = True
    transformer: Location | None = None
    #: The transformer's frozen layers. Without any it is fine-tuned.
    layers: Sequence[int] = ()
    #: Any that are already open.
    features: Sequence[Features] = ()

    def build(self, passages: Sequence[Passage], labels: Sequence[str], report: Report) -> Tagger:
        tokens = [token for passage in passages for token in passage.tokens]
        lms, vectors = self.lms, self.vectors
        if not (lms or vectors or self.transformer or self.features):
            # Latin letters, with all their accents, come before U+0250.
            if sum(token[0] < "ɐ" for token in tokens) > len(tokens) / 2:
                lms, vectors = (FORWARD, BACKWARD), (VECTORS,)
            else:
                report("This is not Latin script, so the German models stay out. Train an --lm.")
        features = [*self.features, *(Contextual(open_lm(source)) for source in lms)]
        features += [open_vectors(source, self.subwords) for source in vectors]
        if self.characters:
            features.append(Characters.of(tokens))
        fine_tune = bool(self.transformer and not self.layers)
        if self.transformer:
            features.append(Transformer.open(self.transformer, self.layers or (-1,), fine_tune))
        return Tagger(features, labels, 0 if fine_tune else HIDDEN)


def fit(
    train: Sequence[Passage],
    dev: Sequence[Passage] = (),
    start: Stack | Tagger | None = None,
    training: Training | None = None,
    *,
    transfer: Sequence[Passage] = (),
    transfer_epochs: int | None = None,
    report: Report = lambda message: None,
) -> Tagger:
    """Train a new tagger on a stack, or go on from another tagger. `transfer` is learnt first."""
    if not (labels := labels_of(train)) or (transfer and not labels_of(transfer)):
        raise ValueError("the training data has no entities: is the tags' column the right one?")
    if dev:
        check_gold(labels, dev)
    training = training or Training()
    torch.manual_seed(training.seed)
    tagger = start or Stack()
    if isinstance(tagger, Stack):
        tagger = tagger.build([*transfer, *train], labels_of(transfer) or labels, report)
    if transfer:
        tagger = tagger.with_labels(labels_of(transfer))
        report("Training on the other corpus first")
        count = transfer_epochs or max(default_epochs(tagger, transfer) // 4, 1)
        train_tagger(tagger, transfer, (), replace(training, epochs=count), report=report)
    tagger = tagger.with_labels(labels)
    train_tagger(tagger, train, dev, training, report=report)
    # Features that the caller opened keep what they computed, for its next tagger.
    for features in set(tagger.features) - set(start.features if isinstance(start, Stack) else ()):
        features.forget()
    return tagger
