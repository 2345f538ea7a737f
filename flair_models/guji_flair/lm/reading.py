"""Run a frozen language model. On a CPU its LSTM works in int8, on ONNX Runtime.

Each character needs the whole recurrent matrix, so a lone sentence waits on memory, and int8 is a
quarter of the size. States lie between -1 and 1, so their scale is fixed, and a sentence's vectors
do not depend on its batch.
"""

import os
from collections.abc import Callable
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
import onnxruntime
import torch
from onnx import numpy_helper, parser
from torch import Tensor

from ..compute import autocast
from .model import CharacterLM, State

Reader = Callable[[Tensor, State], tuple[Tensor, State]]
#: Weights use 7 bits: on x86 without VNNI, 8-bit products overflow.
_LEVELS = 63
#: A model stays in floats if int8 moves its vectors by this share on so many characters.
_TOLERANCE, _PROBE = 0.1, 64
_GRAPH = """
<ir_version: 8, opset_import: ["" : 17, "com.microsoft" : 1]>
lstm (int64[T, L] ids, float[L, H] hidden, float[L, H] cell)
=> (float[T, L, H] states, float[L, H] last_hidden, float[L, H] last_cell) {
  last_hidden, last_cell, states = Scan <num_scan_inputs = 1, body = step
  (float[L, H] h, float[L, H] c, int64[L] id) => (float[L, H] h2, float[L, H] c2, float[L, H] y) {
    rounded = QuantizeLinear(h, unit, middle)
    before = com.microsoft.QGemm <transB = 1> (rounded, unit, middle, weight, scales, zeros)
    own = Gather(table, id)
    gates = Add(before, own)
    i, f, g, o = Split <axis = 1> (gates)
    taken = Sigmoid(i)
    kept = Sigmoid(f)
    offered = Tanh(g)
    shown = Sigmoid(o)
    old = Mul(kept, c)
    new = Mul(taken, offered)
    c2 = Add(old, new)
    squashed = Tanh(c2)
    h2 = Mul(shown, squashed)
    y = Identity(h2)
  }> (hidden, cell, ids)
}
"""
#: Each model's session, if int8 suits it, and the version of the weights that it was made from.
_SESSIONS = WeakKeyDictionary[CharacterLM, tuple[list, onnxruntime.InferenceSession | None]]()
_INHERITED: list = []


def _set_aside() -> None:
    """A session's threads do not survive a fork, so a child can neither use it nor free it."""
    _INHERITED.extend(_SESSIONS.values())
    _SESSIONS.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_set_aside)


def _session(model: CharacterLM) -> onnxruntime.InferenceSession:
    # Weights are stored in half precision, and must round alike before and after that.
    own = {name: weight.half().float().numpy() for name, weight in model.state_dict().items()}
    weight, bias = own["rnn.weight_hh_l0"], own["rnn.bias_ih_l0"] + own["rnn.bias_hh_l0"]
    scales = np.maximum(np.abs(weight).max(1), 1e-8) / _LEVELS
    constants = {
        "table": own["encoder.weight"] @ own["rnn.weight_ih_l0"].T + bias,
        "weight": np.rint(weight / scales[:, None]).astype(np.int8),
        "scales": scales,
        "zeros": np.zeros(len(scales), np.int8),
        "unit": np.array(1 / 127, np.float32),
        "middle": np.array(128, np.uint8),
    }
    graph = parser.parse_model(_GRAPH)
    (body,) = (one.g for one in graph.graph.node[0].attribute if one.name == "body")
    body.initializer.extend(numpy_helper.from_array(x, name) for name, x in constants.items())
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Idle threads would otherwise take the cores from torch.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(
        graph.SerializeToString(), options, ["CPUExecutionProvider"]
    )


def _in_int8(
    model: CharacterLM, session: onnxruntime.InferenceSession, ids: Tensor, state: State
) -> tuple[Tensor, State]:
    shape = ids.shape[1], model.settings["hidden"]
    hidden, cell = state or [torch.zeros(shape, dtype=torch.float32)] * 2
    inputs = {"ids": ids.numpy(), "hidden": hidden.numpy(), "cell": cell.numpy()}
    states, hidden, cell = map(torch.from_numpy, session.run(None, inputs))
    return model.proj(states), (hidden, cell)


def _in_floats(model: CharacterLM, ids: Tensor, state: State) -> tuple[Tensor, State]:
    with autocast(device := model.decoder.weight.device):
        return model(ids.to(device), state)


@torch.no_grad()
@torch.autocast("cpu", enabled=False)
def _faithful_session(model: CharacterLM) -> onnxruntime.InferenceSession | None:
    session, ids = _session(model), model.encode(model.settings["characters"])[:_PROBE, None]
    exact, rounded = model(ids)[0], _in_int8(model, session, ids, None)[0]
    return session if (rounded - exact).norm() < _TOLERANCE * exact.norm() else None


def reader(model: CharacterLM) -> Reader:
    """Return what does the work of `model.forward`, with no gradients."""
    if model.decoder.weight.is_cpu and model.settings["layers"] == 1:
        version = [(x.data_ptr(), x.is_inference() or x._version) for x in model.parameters()]
        if model not in _SESSIONS or _SESSIONS[model][0] != version:
            _SESSIONS[model] = version, _faithful_session(model)
        if session := _SESSIONS[model][1]:
            return partial(_in_int8, model, session)
    return partial(_in_floats, model)
