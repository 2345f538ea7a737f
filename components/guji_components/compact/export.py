"""Write a trained compact encoder as an int8 ONNX graph.

Every activation has a fixed scale, measured here on sample text. Dynamic quantisation would
take its scales from the batch, and make a text's result depend on its neighbours.
"""

from typing import NamedTuple

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from .module import EPSILON, Block, CompactEncoder, normalise
from .vocabulary import BIGRAM_BEFORE, CHARACTER, COLUMNS, GAP

#: Matrices use 7 bits: on x86 without VNNI, 8-bit products overflow and results would differ.
_MATRIX_LEVELS = 63
#: The share of an activation's values that fit its range. The rest are clipped.
_COVERED = 0.99999
_CONTRIB = "com.microsoft"

#: A quantised tensor: the names of its values, its scale and its zero point.
Quantised = tuple[str, str, str]


class _Layout(NamedTuple):
    """Only the convolutions see the gaps, which are a third of the places of short sentences."""

    #: The place of each character.
    places: str
    #: The number of the character at each place, or -1.
    rows: str


def _quantise(weight: Tensor, levels: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Round each row to whole multiples of its own scale."""
    rows = weight.detach().numpy()
    scales = np.maximum(np.abs(rows).max(1), 1e-8) / levels
    return np.rint(rows / scales[:, None]).astype(np.int8), scales.astype(np.float32)


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.scales: dict[str, float] = {}

    def constant(self, value: object, dtype: type | None = None, name: str = "") -> str:
        name = name or f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def op(self, kind: str, *inputs: str, **attributes: object) -> str:
        output = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))  # type: ignore[arg-type]
        return output

    def grid(self, sample: Tensor) -> tuple[str, str]:
        """Return the scale and zero point of a uint8 grid that covers these values."""
        signed = bool(sample.min() < 0)
        top = max(float(np.quantile(sample.abs().numpy(), _COVERED)), 1e-6)
        scale = top / (127 if signed else 255)
        name = self.constant(scale, np.float32)
        self.scales[name] = scale
        return name, self.constant(128 * signed, np.uint8)

    def quantise(self, x: str, sample: Tensor) -> Quantised:
        grid = self.grid(sample)
        return self.op("QuantizeLinear", x, *grid), *grid

    def normalise(self, x: str, width: int) -> str:
        ones = self.constant(np.ones(width), np.float32)
        return self.op("LayerNormalization", x, ones, epsilon=EPSILON)

    def lookup(self, name: str, table: nn.Embedding, ids: str) -> str:
        values, scales = _quantise(table.weight, 127)
        rows = self.op("Gather", self.constant(values, name=f"{name}.weight"), ids)
        scale = self.op("Gather", self.constant(scales[:, None], name=f"{name}.scale"), ids)
        return self.op("Mul", self.op("Cast", rows, to=TensorProto.FLOAT), scale)

    def linear(self, name: str, layer: nn.Linear, x: Quantised, *grid: str) -> str:
        """Apply a layer. The result is on `grid` if one is given, and float otherwise."""
        values, scales = _quantise(layer.weight, _MATRIX_LEVELS)
        bias = np.rint(layer.bias.detach().numpy() / (scales * self.scales[x[1]]))
        return self.op(
            "QGemm",
            *x,
            self.constant(values, name=f"{name}.weight"),
            self.constant(scales, name=f"{name}.scale"),
            self.constant(np.zeros(len(scales)), np.int8),
            self.constant(bias.clip(-(2**30), 2**30), np.int32),
            *grid,
            transB=1,
            domain=_CONTRIB,
        )

    def columns(self, x: str, start: int, end: int) -> str:
        return self.op("Slice", x, *(self.constant([n], np.int64) for n in (start, end, 1)))

    def lay_out(self, features: str) -> _Layout:
        ids = self.op("Gather", features, self.constant(CHARACTER, np.int64), axis=1)
        real = self.op("Greater", ids, self.constant(GAP, np.int32))
        places = self.op("Squeeze", self.op("NonZero", real), self.constant([0], np.int64))
        ones = self.op("Cast", real, to=TensorProto.INT64)
        counts = self.op("Mul", self.op("CumSum", ones, self.constant(0, np.int64)), ones)
        return _Layout(places, self.op("Sub", counts, self.constant(1, np.int64)))

    def convolve(
        self, name: str, block: Block, x: Quantised, layout: _Layout, sample: Tensor
    ) -> Quantised:
        values, scales = _quantise(block.taps.T, 127)
        width, kernel = values.shape
        grid = self.grid(sample)
        with_blank = self.op("Pad", x[0], self.constant([0, 0, 1, 0], np.int64), x[2])
        spread = self.op("Gather", with_blank, layout.rows)
        mixed = self.op(
            "QLinearConv",
            self.op("Unsqueeze", spread, self.constant([0], np.int64)),
            *x[1:],
            self.constant(values[:, None], name=f"{name}.weight"),
            self.constant(scales, name=f"{name}.scale"),
            self.constant(0, np.int8),
            *grid,
            group=width,
            dilations=[block.dilation],
            pads=[block.dilation * (kernel // 2)] * 2,
            channels_last=1,
            domain=_CONTRIB,
        )
        mixed = self.op("Squeeze", mixed, self.constant([0], np.int64))
        return self.op("Gather", mixed, layout.places), *grid


@torch.no_grad()
def export(encoder: CompactEncoder, sample: NDArray[np.int32]) -> bytes:
    """Return the ONNX model of `encoder`, with scales measured on the features `sample`."""
    encoder.eval()
    graph, width = _Graph(), encoder.shape.width
    characters, ngrams, mask = encoder.embed(torch.from_numpy(sample))
    real = mask[:, 0] > 0

    layout = graph.lay_out("features")
    features = graph.op("Gather", "features", layout.places)
    ids = graph.columns(features, CHARACTER, CHARACTER + 1)
    looked_up = graph.op("Flatten", graph.lookup("characters", encoder.characters, ids))
    around = graph.lookup("ngrams", encoder.ngrams, graph.columns(features, BIGRAM_BEFORE, COLUMNS))
    # The n-gram rows differ too much in size for one fixed scale, so this layer stays float.
    weight = graph.constant(encoder.project.weight.T.numpy(), name="project.weight")
    bias = graph.constant(encoder.project.bias.numpy(), name="project.bias")
    projected = graph.op("Gemm", graph.op("Flatten", around), weight, bias)
    name, x = graph.op("Add", looked_up, projected), characters + encoder.project(ngrams)

    for number, block in enumerate(encoder.blocks):
        assert isinstance(block, Block)
        prefix = f"blocks.{number}"
        mixed = block.convolve(x, mask)
        hidden = block.up(mixed).relu()
        quantised = graph.quantise(graph.normalise(name, width), normalise(x)[real])
        quantised = graph.convolve(f"{prefix}.taps", block, quantised, layout, mixed[real])
        # A grid that starts at zero clips negative values, which is the ReLU.
        grid = graph.grid(hidden[real])
        quantised = graph.linear(f"{prefix}.up", block.up, quantised, *grid), *grid
        name = graph.op("Add", name, graph.linear(f"{prefix}.down", block.down, quantised))
        x = x + block.down(hidden)
    quantised = graph.quantise(graph.normalise(name, width), normalise(x)[real])
    name = graph.op("Gather", graph.linear("output", encoder.output, quantised), layout.rows)

    inputs = [helper.make_tensor_value_info("features", TensorProto.INT32, ["n", COLUMNS])]
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", encoder.shape.output])]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "guji-compact", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)],
        ir_version=8,
    )
    return model.SerializeToString()


def restore(exported: bytes) -> dict[str, NDArray[np.float32]]:
    """Return the float weights of an exported encoder, so that training can go on from them."""
    graph = onnx.load_from_string(exported).graph
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    weights = {"project.weight": stored["project.weight"].T, "project.bias": stored["project.bias"]}
    for name in (key.removesuffix(".scale") for key in stored if key.endswith(".scale")):
        scales = stored[f"{name}.scale"].reshape(-1, 1)
        rows = stored[f"{name}.weight"].reshape(len(scales), -1) * scales
        weights |= {name: rows.T} if name.endswith(".taps") else {f"{name}.weight": rows}
    for node in graph.node:
        if node.op_type == "QGemm":
            _, input_scale, _, weight, scales, _, bias = node.input[:7]
            value = stored[bias].astype(np.float32) * stored[scales] * stored[input_scale]
            weights[weight.replace(".weight", ".bias")] = value
    return weights
