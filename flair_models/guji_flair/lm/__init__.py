"""Character language models, of the architecture that Flair uses."""

from .model import CharacterLM
from .trainer import Training, train_lm

__all__ = ["CharacterLM", "Training", "train_lm"]
