"""Make the trained small model an int8 one for CTranslate2."""

from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.converters import TransformersConverter
from ctranslate2.specs import common_spec
from tokenizers import Tokenizer, models
from transformers import PreTrainedTokenizerFast

from ..engines import write_record
from ..symbols import END, PAD, UNKNOWN, Symbols
from .network import Network


def export(trained: Path, output: Path, fullness: float, **facts: Any) -> None:
    """The export always aims at this `fullness`, which `lengths` defines."""
    symbols, network = Symbols.load(trained), Network.load(trained)
    ids = {symbol: id_ for id_, symbol in enumerate(symbols.all)}
    bigrams = common_spec.EmbeddingsSpec()
    bigrams.weight = (network.bigrams.weight + fullness * network.fullness).detach()

    class Converter(TransformersConverter):
        def load_tokenizer(self, *arguments: Any, **options: Any) -> Any:
            names = {"pad_token": PAD, "eos_token": END, "unk_token": UNKNOWN}
            backend = Tokenizer(models.WordLevel(ids, UNKNOWN))
            return PreTrainedTokenizerFast(tokenizer_object=backend, **names)

        def _load(self) -> Any:
            spec = super()._load()
            spec.encoder.embeddings.append(bigrams)
            spec.encoder.embeddings_merge = np.int8(common_spec.EmbeddingsMerge.ADD)
            spec.register_source_vocabulary(symbols.bigrams)
            return spec

    Converter(str(trained)).convert(str(output), quantization="int8", force=True)
    Symbols(symbols.characters, symbols.merges).save(output)
    write_record(output, fullness=fullness, **facts)
