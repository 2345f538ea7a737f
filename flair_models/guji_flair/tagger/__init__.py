"""The BiLSTM-CRF tagger, its training and its scores. They need torch, but not Flair."""

from .model import Found, Tagger
from .scoring import evaluate
from .trainer import Training, train_tagger

__all__ = ["Found", "Tagger", "Training", "evaluate", "train_tagger"]
