"""Make the trained small model an int8 one for CTranslate2."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.converters import TransformersConverter
from numpy.typing import NDArray
from tokenizers import Tokenizer, models
from transformers import PreTrainedTokenizerFast

from ..engines import write_record
from ..symbols import END, FILE, PAD, UNKNOWN, Symbols

#: Left to itself, the model copies where a translator would spell out, and so writes too little.
#: Each character of a modern word after the first earns it this much, in log odds.
WORD_BONUS = 0.5


def output_bias(symbols: Symbols, bonus: float = WORD_BONUS) -> NDArray[np.float32]:
    words = set(map("".join, symbols.merges))
    return np.array([bonus * (len(x) - 1) * (x in words) for x in symbols.all], np.float32)


def export(trained: Path, output: Path, bonus: float = WORD_BONUS, **facts: Any) -> None:
    symbols = Symbols.load(trained)
    ids = {symbol: id_ for id_, symbol in enumerate(symbols.all)}

    class Converter(TransformersConverter):
        def load_tokenizer(self, *arguments: Any, **options: Any) -> Any:
            names = {"pad_token": PAD, "eos_token": END, "unk_token": UNKNOWN}
            backend = Tokenizer(models.WordLevel(ids, UNKNOWN))
            return PreTrainedTokenizerFast(tokenizer_object=backend, **names)

        def _load(self) -> Any:
            spec = super()._load()
            spec.decoder.projection.bias = output_bias(symbols, bonus)
            return spec

    Converter(str(trained)).convert(str(output), quantization="int8", force=True)
    shutil.copy(trained / FILE, output)
    write_record(output, **facts)
