"""Write `spacy train` configs for new heads over the embedded encoder."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any

import spacy
from thinc.api import Config

from .. import load

#: In pipeline order. Each head keeps to what those before it decided.
HEADS = ("punctuator", "senter", "ner", "segmenter", "tagger")


def listening_head(width: int) -> dict[str, Any]:
    """The config of a head that reads the vectors of the component `encoder`."""
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": width, "upstream": "encoder"}
    return {"model": {"@architectures": "guji.Head.v1", "tok2vec": listener}}


def training_config(heads: Collection[str], *, train_encoder: bool) -> Config:
    if unknown := set(heads) - set(HEADS):
        raise ValueError(f"no component {min(unknown)!r}; choose from {', '.join(HEADS)}")
    embedded = load()
    shape = embedded.get_pipe("encoder").model.shims[0].shape  # type: ignore[attr-defined]
    nlp = spacy.blank("lzh")
    if train_encoder:
        model = {"@architectures": "guji.CompactEncoder.v1", "shape": asdict(shape)}
        nlp.add_pipe("guji_encoder", "encoder", config={"model": model})
    else:
        nlp.add_pipe("encoder", source=embedded)
    for name in filter(heads.__contains__, HEADS):
        nlp.add_pipe(f"guji_{name}", name, config=listening_head(shape.output))
    nlp.add_pipe("guji_merger", "merger")

    config = nlp.config
    training = config["training"]
    training |= {"max_steps": 2000, "patience": 600, "eval_frequency": 100}
    if train_encoder:
        config["initialize"]["components"] = {"encoder": {"start_from": "guji_pipelines"}}
    else:
        config["components"]["encoder"] = {"source": "guji_pipelines"}
        training["frozen_components"] = training["annotating_components"] = ["encoder"]
        training["optimizer"]["learn_rate"] = 0.01
    return config
