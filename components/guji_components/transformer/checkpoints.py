"""The published checkpoints for Classical Chinese, and fetching any checkpoint."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

DEFAULT = "hsc748NLP/GujiRoBERTa_jian_fan"
#: The key in a checkpoint's config.json under which `guji pretrain` records its corpus's script.
SCRIPT_KEY = "guji_script"
_SUFFIXES = {"fan": "traditional", "jian": "simplified", "jian_fan": "mixed"}
#: The script that each checkpoint is shown.
_SCRIPTS = {
    **{
        f"hsc748NLP/{family}_{suffix}": script
        for family in ("GujiBERT", "GujiRoBERTa")
        for suffix, script in _SUFFIXES.items()
    },
    "SIKU-BERT/sikubert": "traditional",
    "SIKU-BERT/sikuroberta": "traditional",
    "ethanyt/guwenbert-base": "simplified",
    "ethanyt/guwenbert-large": "simplified",
    # It knows both scripts. Showing it one lets corpora in either teach the same pieces.
    "google-bert/bert-base-chinese": "simplified",
}
_ALTERNATIVES = (
    "hsc748NLP/GujiBERT_ or GujiRoBERTa_ with fan, jian or jian_fan; SIKU-BERT/sikubert or "
    "sikuroberta; ethanyt/guwenbert-base; google-bert/bert-base-chinese"
)


def script_of(name: str, config: Any) -> str:
    """The script that a checkpoint was trained on. An unknown one reads text as it is written."""
    # Without its owner, the name also fits a downloaded folder.
    known = {PurePath(key).name.casefold(): script for key, script in _SCRIPTS.items()}
    return getattr(config, SCRIPT_KEY, None) or known.get(PurePath(name).name.casefold(), "mixed")


@contextmanager
def quiet() -> Iterator[None]:
    """Keep Hugging Face's libraries from logging each retry, and each head that is left out."""
    loggers = map(logging.getLogger, ("huggingface_hub", "transformers"))
    levels = {logger: logger.level for logger in loggers}
    for logger in levels:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


@contextmanager
def fetching(name: str, alternatives: str = _ALTERNATIVES) -> Iterator[None]:
    """Load a checkpoint in this block. A failure becomes one line that names the alternatives."""
    # transformers would otherwise ask a server to convert, and publish, an old-style checkpoint.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "true")
    try:
        with quiet():
            yield
    except Exception as error:
        # A damaged file raises whatever the library that reads it likes.
        reason = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        raise OSError(
            f"cannot fetch or open the model {name!r} ({reason}). "
            f"Name a model's folder, or another on the hub: {alternatives}."
        ) from None


def load_weights(kind: Any, name: str, **options: Any) -> Any:
    """As `kind.from_pretrained`, which would fill in at random what a checkpoint lacks."""
    model, found = kind.from_pretrained(name, output_loading_info=True, **options)
    prefix = "" if model.base_model is model else f"{model.base_model_prefix}."
    missing = [key for key in found["missing_keys"] if "pooler" not in key]
    if lacking := [key for key in missing if key.startswith(prefix)]:
        raise ValueError(f"it lacks {len(lacking)} of its weights, such as {min(lacking)}")
    if missing:
        print(f"{name} has no language-model head, so that starts afresh", file=sys.stderr)
    return model


def longest_input(model: Any) -> int:
    """How many pieces a model reads at once. RoBERTa's positions start after its padding piece."""
    embeddings = getattr(model.base_model, "embeddings", None)
    unused = getattr(embeddings, "padding_idx", -1) + 1
    return getattr(model.config, "max_position_embeddings", sys.maxsize) - unused


def sentence_files(name: str) -> dict[str, bytes]:
    """Return what sentence-transformers stores about pooling and length, if it made the model."""
    from transformers.utils import cached_file

    lenient: dict[str, Any] = {
        f"_raise_exceptions_for_{kind}": False for kind in ("missing_entries", "connection_errors")
    }
    files = "1_Pooling/config.json", "sentence_bert_config.json", "2_Dense/config.json"
    found = {file: cached_file(name, file, **lenient) for file in files}
    if found[files[-1]]:
        weights = "2_Dense/model.safetensors", "2_Dense/pytorch_model.bin"
        found |= {file: cached_file(name, file, **lenient) for file in weights}
    return {file: Path(path).read_bytes() for file, path in found.items() if path}
