"""Make a spaCy pipeline from a trained checkpoint."""

from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.language import Language

from guji_components.compact.export import export
from guji_components.compact.module import CompactEncoder

from ..pretraining.checkpoints import load_checkpoint
from ..pretraining.recipe import Recipe
from ..pretraining.trainer import load_vocabulary, make_samplers
from .configs import add_heads, read_labels

#: How many batches of each source set the scales of the int8 activations, and how much of each.
_CALIBRATION_BATCHES, _PLACES = 4, 4096


def assemble(
    recipe: Recipe, stage: str, corpus: Path, checkpoint: Path, heads: dict[str, dict] | None = None
) -> Language:
    """`heads` gives the components to make, and the `cfg` of each. By default, all are made."""
    weights = load_checkpoint(checkpoint)["network"]
    vocabulary = load_vocabulary(corpus)
    module = CompactEncoder(recipe.shape, vocabulary)
    module.load_state_dict({name: weights[f"encoder.{name}"] for name in module.state_dict()})
    samplers = make_samplers(recipe, stage, corpus)
    batches = [
        one.batch(step, vocabulary, one.take())
        for one in samplers
        for step in range(_CALIBRATION_BATCHES)
    ]
    exported = export(module, np.concatenate([batch.features[:_PLACES] for batch in batches]))

    nlp, width = spacy.blank("lzh"), recipe.shape.output
    model = {"@architectures": "guji.Int8Encoder.v1", "width": width}
    encoder: Any = nlp.add_pipe("guji_encoder", "encoder", config={"model": model})
    encoder.model.shims[0].fill(recipe.shape, vocabulary, exported)
    if heads is None:
        heads = {name: {"labels": labels} for name, labels in read_labels(corpus).items()}
        heads["segmenter"]["single_bias"] = recipe.single_bias
    add_heads(nlp, heads, width)
    for name, settings in heads.items():
        head: Any = nlp.get_pipe(name)
        head.cfg = settings
        head.model.set_dim("nO", head.classes)
        head.model.set_param("W", weights[f"heads.{head.task}.weight"].numpy())
        head.model.set_param("b", weights[f"heads.{head.task}.bias"].numpy())
    return nlp
