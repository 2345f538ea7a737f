"""A linear layer that trains in int8, which many CPUs multiply four times as fast as floats.

It pays only under `torch.compile`, which fuses the rounding into the steps around it.
"""

from typing import Any

import torch
from torch import Tensor


def _unit(values: Tensor, dims: tuple[int, ...]) -> Tensor:
    return values.abs().amax(dims, keepdim=True).clamp(min=1e-20) / 126


class _Product(torch.autograd.Function):
    """A row has its own unit, and the weights share one."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor) -> Tensor:
        row_units, weight_unit = _unit(rows, (1,)), _unit(weight, (0, 1))
        rows = (rows * (1 / row_units)).round().to(torch.int8)
        weight = (weight * (1 / weight_unit)).round().to(torch.int8)
        ctx.save_for_backward(rows, row_units, weight, weight_unit)
        return torch._int_mm(rows, weight.T) * (row_units * weight_unit)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        rows, row_units, weight, weight_unit = ctx.saved_tensors
        # Rounding at random keeps small gradients right on average.
        dither = torch.rand_like(row_units) + torch.rand(len(weight))
        units = _unit(gradient, (1,))
        gradient = ((gradient * (1 / units) + dither).floor() - dither.floor()).to(torch.int8)
        shares = units * row_units
        rows = (rows * (shares / shares.max())).round().to(torch.int8)
        return (
            torch._int_mm(gradient, weight) * (units * weight_unit),
            torch._int_mm(gradient.T, rows) * shares.max(),
        )


def linear(inputs: Tensor, weight: Tensor) -> Tensor:
    return _Product.apply(inputs.flatten(0, -2), weight).unflatten(0, inputs.shape[:-1])
