"""Write `spacy train` configs for heads over a Hugging Face encoder."""

import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from thinc.api import Config
from transformers import AutoModel, AutoTokenizer

from guji_components.transformer.checkpoints import fetching, load_weights, script_of
from guji_components.transformer.pieces import Pieces

from .. import load
from ..files import replace_whole
from ..pretraining.choosing import choose, load_raw
from ..pretraining.continued.objectives import is_masked
from ..pretraining.dataset import Dataset
from ..pretraining.trainer import load_vocabulary
from .configs import add_heads, read_labels
from .labelling import label

#: The corpus that `write_model_labelled` makes.
_MODEL_LABELLED = "model-labelled.npz"
_WARM_UP_STEPS = 50
#: About this share of a batch is not padding.
_FILLED = 0.85


@dataclass(frozen=True, kw_only=True)
class TransformerRecipe:
    """configs/transformer.toml explains the settings."""

    seed: int
    steps: int
    batch: int
    rate: float
    rate_share: float
    single_bias: float
    labelled: dict[str, int]
    stages: list[dict[str, Any]]
    compare: dict[str, dict[str, Any]]

    @classmethod
    def load(cls, path: Path) -> TransformerRecipe:
        try:
            return cls(**tomllib.loads(path.read_text("utf-8-sig")))
        except TypeError as error:
            raise ValueError(f"{path} has a missing or unknown setting: {error}") from None


def write_model_labelled(recipe: TransformerRecipe, corpus: Path) -> None:
    """Have the embedded model label the raw text that is most like each labelled corpus."""
    raw, vocabulary = load_raw(corpus), load_vocabulary(corpus)
    paragraphs: list[str] = []
    for name, count in recipe.labelled.items():
        gold = Dataset.load(corpus / f"{name}.npz")
        paragraphs += choose(raw, gold, vocabulary, alike=count, any_=0, seed=0).paragraphs()
    nlp, wanted = load(), read_labels(corpus)
    data = label(nlp, dict.fromkeys(paragraphs))
    for name in ("ner", "tagger"):
        # The corpus's labels need not be the model's. Each has four classes, and O comes last.
        head: Any = nlp.get_pipe(name)
        same = np.kron(np.equal.outer(head.labels, wanted[name]), np.eye(4, dtype=np.float32))
        chances, labelled = data.taught[head.task], 4 * len(head.labels)
        columns = chances[:, :labelled] @ same, chances[:, labelled:]
        data.taught[head.task] = np.hstack(columns, dtype=np.float16)
    with replace_whole(corpus / _MODEL_LABELLED) as file:
        data.save(file)


def encoder_settings(name: str, script: str | None) -> dict[str, Any]:
    """Check that a checkpoint will do, so that `spacy train` need not fail on it."""
    with fetching(name):
        config = load_weights(AutoModel, name).config
        tokenizer = AutoTokenizer.from_pretrained(name)
    if not is_masked(config):
        raise ValueError(f"{name} reads only from left to right; name a BERT-style encoder")
    script = Pieces.of(tokenizer, script or script_of(name, config), window=0).script
    width = config.hidden_size
    return {"@architectures": "guji.Transformer.v1", "name": name, "width": width, "script": script}


def transformer_config(
    encoder: dict[str, Any], heads: Collection[str], recipe: TransformerRecipe, corpus: Path | None
) -> Config:
    """With a `corpus` from `guji corpus prepare`, the config trains on that, as `recipe` says."""
    nlp = spacy.blank("lzh")
    model = encoder | {"rate_share": recipe.rate_share}
    nlp.add_pipe("guji_encoder", "encoder", config={"model": model})
    add_heads(nlp, heads, encoder["width"])

    config, steps = nlp.config, recipe.steps
    config["system"]["seed"] = recipe.seed
    training = config["training"]
    training |= {"max_steps": steps, "patience": 0, "eval_frequency": max(steps // 3, 1)}
    # spaCy saves only when it evaluates, so the last step must be such a time.
    training["max_steps"] -= steps % training["eval_frequency"]
    training["logger"]["progress_bar"] = True
    training["batcher"] = {
        "@batchers": "spacy.batch_by_padded.v1",
        "size": recipe.batch,
        "buffer": 256,
        "discard_oversize": False,
    }
    training["optimizer"]["beta2"] = 0.98
    training["optimizer"]["learn_rate"] = {
        "@schedules": "warmup_linear.v1",
        "initial_rate": recipe.rate,
        "warmup_steps": min(_WARM_UP_STEPS, steps // 4),
        "total_steps": "${training.max_steps}",
    }
    if corpus:
        config["paths"] |= {"train": corpus.as_posix(), "dev": (corpus / "dev.spacy").as_posix()}
        config["corpora"]["train"] = {
            "@readers": "guji.Corpora.v1",
            "corpus": "${paths.train}",
            "stages": recipe.stages,
            "characters": round(steps * recipe.batch * _FILLED),
            "seed": "${system.seed}",
        }
        training["max_epochs"] = -1
        # With its labels given, a head need not meet them all in the first few examples.
        labels = read_labels(corpus)
        config["initialize"]["components"] = {name: {"labels": labels[name]} for name in heads}
        if "segmenter" in heads:
            config["initialize"]["components"]["segmenter"]["single_bias"] = recipe.single_bias
    return config
