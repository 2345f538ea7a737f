"""A stored part is a folder of JSON and safetensors, so opening it runs no code."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save

FORMAT = 1
SETTINGS, WEIGHTS = "settings.json", "weights.safetensors"
Location = str | PathLike[str]
Tensors = Mapping[str, torch.Tensor]


def write_tensors(path: Path, tensors: Tensors) -> None:
    """Write the file whole or not at all."""
    partial = path.with_suffix(".partial")
    partial.write_bytes(save({name: one.cpu().contiguous() for name, one in tensors.items()}))
    partial.replace(path)


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    try:
        return load(path.read_bytes())
    except SafetensorError as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def write_part(folder: Location, kind: str, settings: Mapping[str, Any], weights: Tensors) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    write_tensors(Path(folder, WEIGHTS), weights)
    described = {"format": FORMAT, "kind": kind, **settings}
    Path(folder, SETTINGS).write_text(json.dumps(described, ensure_ascii=False) + "\n", "utf-8")


def read_part(folder: Location, *kinds: str) -> tuple[str, dict[str, Any], dict[str, torch.Tensor]]:
    """Return the kind, the settings and the weights of a part that is one of `kinds`."""
    path, wanted = Path(folder, SETTINGS), " or ".join(kinds)
    if not path.is_file():
        raise ValueError(f"{folder} is not a saved {wanted} folder: it has no {SETTINGS}")
    try:
        settings = json.loads(path.read_bytes())
        version, kind = settings.pop("format"), settings.pop("kind")
    except (ValueError, KeyError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if version > FORMAT:
        raise ValueError(f"{folder} has format {version}. Upgrade guji-pipelines to open it.")
    if kind not in kinds:
        raise ValueError(f"{folder} holds the wrong kind of model: {kind}, not {wanted}")
    return kind, settings, read_tensors(Path(folder, WEIGHTS))


def halved(weights: Tensors) -> dict[str, torch.Tensor]:
    """Return the weights in 16 bits, which is more than the models compute with."""
    return {name: one.half() if one.is_floating_point() else one for name, one in weights.items()}
