"""Make one vector of a chunk's states, as its encoder was trained to."""

import io
import json
from collections.abc import Sequence

import torch
from safetensors.torch import load
from torch import Tensor, nn

_MODES = {"cls": "cls_token", "max": "max_tokens", "lasttoken": "lasttoken"}


class Pooling(nn.Module):
    """`files` are those of sentence-transformers. Without any, it is the study's pooling."""

    def __init__(self, files: dict[str, bytes]) -> None:
        super().__init__()
        pooling, limits, dense = (
            json.loads(files.get(name, b"{}"))
            for name in (
                "1_Pooling/config.json",
                "sentence_bert_config.json",
                "2_Dense/config.json",
            )
        )
        self.layer = -1 if files else -2
        self.length = min(limits.get("max_seq_length") or 512, 2048)
        flagged = (mode for mode, flag in _MODES.items() if pooling.get(f"pooling_mode_{flag}"))
        self.mode = next(flagged, pooling.get("pooling_mode"))
        self.dense = nn.Sequential()
        if dense:
            linear = nn.Linear(dense["in_features"], dense["out_features"], dense["bias"])
            self.dense.add_module("linear", linear)
            self.dense.append(
                nn.Tanh() if "Tanh" in dense["activation_function"] else nn.Identity()
            )
            if weights := files.get("2_Dense/model.safetensors"):
                self.dense.load_state_dict(load(weights))
            else:
                pickled = io.BytesIO(files["2_Dense/pytorch_model.bin"])
                self.dense.load_state_dict(torch.load(pickled, "cpu", weights_only=True))

    def forward(self, layers: Sequence[Tensor], mask: Tensor) -> Tensor:
        states, lengths = layers[self.layer].float(), mask.sum(1)
        if self.mode == "cls":
            pooled = states[:, 0]
        elif self.mode == "lasttoken":
            pooled = states[torch.arange(len(states)), lengths - 1]
        elif self.mode == "max":
            pooled = states.masked_fill(~mask[..., None], -torch.inf).amax(1)
        else:
            pooled = (states * mask[..., None]).sum(1) / lengths[:, None]
        return self.dense(pooled)
