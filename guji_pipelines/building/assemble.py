"""Make a spaCy pipeline from a trained checkpoint."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.language import Language

from guji_components.compact.export import export
from guji_components.compact.module import CompactEncoder
from guji_components.spans import SINGLE

from ..pretraining.recipe import Recipe
from ..pretraining.trainer import load_checkpoint, load_vocabulary, make_samplers
from .configs import HEADS, listening_head

#: How many training batches set the scales of the int8 activations.
_CALIBRATION_BATCHES = 4


def assemble(recipe: Recipe, stage: str, corpus: Path, checkpoint: Path) -> Language:
    weights = load_checkpoint(checkpoint)["network"]
    vocabulary = load_vocabulary(corpus)
    module = CompactEncoder(recipe.shape, vocabulary)
    module.load_state_dict({name: weights[f"encoder.{name}"] for name in module.state_dict()})
    samplers = make_samplers(recipe, stage, corpus, vocabulary)
    batches = [one.batch(step) for one in samplers for step in range(_CALIBRATION_BATCHES)]
    exported = export(module, np.concatenate([batch.features for batch in batches]))

    nlp, width = spacy.blank("lzh"), recipe.shape.output
    model = {"@architectures": "guji.Int8Encoder.v1", "width": width}
    encoder: Any = nlp.add_pipe("guji_encoder", "encoder", config={"model": model})
    encoder.model.shims[0].fill(recipe.shape, vocabulary, exported)
    labels = json.loads((corpus / "labels.json").read_text("utf-8"))
    weights["heads.words.bias"][SINGLE::4] += recipe.single_bias
    for name in HEADS:
        head: Any = nlp.add_pipe(f"guji_{name}", name, config=listening_head(width))
        trained = "words" if name in ("segmenter", "tagger") else name
        head.cfg["labels"] = labels.get(trained, [])
        head.model.set_dim("nO", head.classes)
        head.model.set_param("W", weights[f"heads.{trained}.weight"].numpy())
        head.model.set_param("b", weights[f"heads.{trained}.bias"].numpy())
    nlp.add_pipe("guji_merger", "merger")
    return nlp
