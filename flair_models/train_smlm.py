"""A pair of language models from clean text, with noise like that of your OCR (SMLM).

Usage: python train_smlm.py CLEAN.txt OCR.txt OUTPUT
"""

import sys
from pathlib import Path

from guji_flair.lm import Training, train_lm
from guji_flair.smlm import Noise

clean, ocr, output = map(Path, sys.argv[1:])
noise = Noise("fraktur", [ocr.read_text("utf-8-sig")])
for direction in ("forward", "backward"):
    if not (output / direction / "settings.json").exists():
        with clean.open(encoding="utf-8-sig") as lines:
            training = Training(forward=direction == "forward", hidden=512)
            train_lm(lines, output / direction, training, noise=noise, report=print)
