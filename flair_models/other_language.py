"""The whole recipe from nothing, for any language: language models, word vectors, a tagger.

Usage: python other_language.py TEXT.txt TRAIN DEV OUTPUT
"""

import sys
from pathlib import Path

from guji_flair.columns import read_columns
from guji_flair.features import train_vectors
from guji_flair.lm import Training, train_lm
from guji_flair.recipes import Stack, fit

text, train, dev, output = map(Path, sys.argv[1:])
lines = text.read_text("utf-8-sig").splitlines()
for direction in ("forward", "backward"):
    training = Training(forward=direction == "forward", hidden=256)
    train_lm(lines, output / direction, training, report=print)
stack = Stack(lms=[output / "forward", output / "backward"], features=[train_vectors(lines)])
fit(read_columns(train), read_columns(dev), stack, report=print).save(output / "tagger")
