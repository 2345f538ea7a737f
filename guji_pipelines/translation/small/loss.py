"""The small model's loss. It is T5's own arithmetic, in parts that `torch.compile` can reuse."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F  # noqa: N812

from ...pretraining import int8
from .network import Network

_BARRED = -1e9


class Loss:
    def __init__(self, network: Network, compiled: bool = False) -> None:
        self.network = network
        self.in_int8 = compiled and network.t5.device.type == "cpu"
        self._linear = int8.linear if self.in_int8 else F.linear
        parts: tuple[Any, ...] = self._attend, self._feed, self._score
        self.attend, self.feed, self.score = (
            torch.compile(part, dynamic=True) if compiled else part for part in parts
        )

    def _attend(self, states: Tensor, norm: Any, own: Any, bias: Tensor, read: Any) -> Tensor:
        asking = norm(states)
        read = asking if read is None else read
        queries, keys, values = [
            self._linear(one, layer.weight).unflatten(2, (own.n_heads, -1)).transpose(1, 2)
            for one, layer in ((asking, own.q), (read, own.k), (read, own.v))
        ]
        found = (queries @ keys.mT + bias).softmax(-1) @ values
        return states + self._linear(found.transpose(1, 2).flatten(2), own.o.weight)

    def _feed(self, states: Tensor, layer: Any) -> Tensor:
        inner = self._linear(layer.layer_norm(states), layer.DenseReluDense.wi.weight)
        # This is ReLU without its mask of booleans, which compiles to very slow code.
        return states + self._linear((inner + inner.abs()) / 2, layer.DenseReluDense.wo.weight)

    def _score(self, states: Tensor, table: Tensor, wanted: Tensor) -> Tensor:
        return self._linear(states, table).float().logsumexp(1).sum() - (states * wanted).sum()

    def _stack(self, stack: Any, states: Tensor, padding: Tensor, read: Any = None) -> Tensor:
        length = states.shape[1]
        bias = stack.block[0].layer[0].SelfAttention.compute_bias(length, length)
        bias = bias + (padding if read is None else torch.full_like(bias, _BARRED).triu(1))
        bias = bias.expand(len(states), -1, -1, -1).contiguous()
        for first, *cross, last in (block.layer for block in stack.block):
            states = self.attend(states, first.layer_norm, first.SelfAttention, bias, None)
            for one in cross:
                states = self.attend(states, one.layer_norm, one.EncDecAttention, padding, read)
            states = self.feed(states, last)
        return stack.final_layer_norm(states)

    def __call__(
        self, sources: Tensor, bigrams: Tensor, fullness: Tensor, targets: Tensor
    ) -> Tensor:
        """Return the sum over the target symbols."""
        t5, padding = self.network.t5, (sources == 0)[:, None, None] * _BARRED
        read = self._stack(t5.encoder, self.network(sources, bigrams, fullness), padding)
        states = self._stack(t5.decoder, t5.shared(F.pad(targets[:, :-1], (1, 0))), padding, read)
        real = targets != 0
        states, wanted = states[real] * t5.model_dim**-0.5, t5.shared(targets[real])
        return self.score(states, t5.shared.weight, wanted)
