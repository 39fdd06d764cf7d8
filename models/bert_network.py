"""Writes a BERT model's published weights as an 8-bit ONNX network, so that running it needs no PyTorch."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open
from safetensors.numpy import load_file

_RUNTIME = "com.microsoft"  # onnxruntime's own fused operators
_LARGEST = 63  # seven bits: eight overflow on processors without VNNI
_TABLES = {"words": "word", "sides": "token_type", "positions": "position"}


class _Builder:
    def __init__(self, weights: Path, changes: Path | None) -> None:
        self._weights, self._changes = weights, load_file(changes) if changes else {}
        with safe_open(weights, "np") as file:
            self.names = {name.removeprefix("bert."): name for name in file.keys()}  # noqa: SIM118
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def weight(self, name: str) -> NDArray[np.float32]:
        with safe_open(self._weights, "np") as file:
            return np.asarray(file.get_tensor(self.names[name]), np.float32)

    def constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [f"n{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def dense(self, states: str, name: str) -> str:
        matrix = self.weight(f"{name}.weight").T
        if self._changes:
            down, up = (self._changes[f"{name}.{part}"].astype(np.float32) for part in ("down", "up"))
            matrix = matrix + (up @ down).T
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / _LARGEST
        rounded, bias = np.rint(matrix / scales).astype(np.int8), self.weight(f"{name}.bias")
        inputs = self.constant(rounded), self.constant(scales), "", self.constant(bias)
        return self.node("DynamicQuantizeMatMul", states, *inputs, domain=_RUNTIME)

    def normalised_sum(self, first: str, second: str, name: str) -> str:
        scale, bias = (self.constant(self.weight(f"{name}.LayerNorm.{part}")) for part in ("weight", "bias"))
        return self.node("SkipLayerNormalization", first, second, scale, bias, epsilon=1e-12, domain=_RUNTIME)

    def looked_up(self, ids: str) -> str:
        table = self.constant(self.weight(f"embeddings.{_TABLES[ids]}_embeddings.weight").astype(np.float16))
        return self.node("Cast", self.node("Gather", table, ids), to=TensorProto.FLOAT)


def build_network(config: Path, weights: Path, changes: Path | None = None) -> bytes:
    """Takes one sequence as `words`, `sides` and `positions`. Gives a cross-encoder's logit, or else the states."""
    shape, net = json.loads(config.read_bytes()), _Builder(weights, changes)
    words, sides, positions = map(net.looked_up, _TABLES)
    states = net.normalised_sum(net.node("Add", words, sides), positions, "embeddings")
    for number in range(shape["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        parts = [net.dense(states, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = net.node("MultiHeadAttention", *parts, num_heads=shape["num_attention_heads"], domain=_RUNTIME)
        attended = net.dense(attended, f"{layer}.attention.output.dense")
        states = net.normalised_sum(attended, states, f"{layer}.attention.output")
        widened = net.node("Gelu", net.dense(states, f"{layer}.intermediate.dense"), domain=_RUNTIME)
        states = net.normalised_sum(net.dense(widened, f"{layer}.output.dense"), states, f"{layer}.output")
    output = states
    sizes: list[int | str] = [1, "length", shape["hidden_size"]]
    if "classifier.weight" in net.names:
        first = net.node("Gather", states, net.constant(np.array(0, np.int64)), axis=1)
        output, sizes = net.dense(net.node("Tanh", net.dense(first, "pooler.dense")), "classifier"), [1, 1]
    graph = helper.make_graph(
        net.nodes,
        "bert",
        [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "length"]) for name in _TABLES],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, sizes)],
        net.constants,
    )
    operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
    return bytes(helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString())


if __name__ == "__main__":
    network_file, *sources = map(Path, sys.argv[1:])
    network_file.write_bytes(build_network(*sources))
