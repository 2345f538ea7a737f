"""Guji Pipelines: annotate raw Classical Chinese. Start with `spacy.load("guji_pipelines")`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spacy.language import Language

_HERE = Path(__file__).parent


def load(**overrides: Any) -> "Language":
    """Load the embedded pipeline. Takes the keyword arguments of `spacy.load`."""
    from spacy.util import get_model_meta, load_model_from_path

    return load_model_from_path(_HERE / "models" / "lzh", meta=get_model_meta(_HERE), **overrides)
