"""Fine-tune a transformer beside the shipped embeddings, on another corpus first.

Usage: python fine_tune.py ENCODER OTHER_CORPUS TRAIN DEV OUTPUT
"""

import sys

from guji_flair.columns import read_columns
from guji_flair.recipes import Stack, fit

encoder, other, train, dev, output = sys.argv[1:]
stack = Stack(transformer=encoder, lms=["guji-de-forward", "guji-de-backward"])
first = read_columns(other)
fit(read_columns(train), read_columns(dev), stack, transfer=first, report=print).save(output)
