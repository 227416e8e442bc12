"""A small builder of ONNX graphs. Values are referred to by name."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from torch import Tensor

Value = str | np.ndarray | np.generic | Tensor  # a name, or a constant


class Graph:
    def __init__(self) -> None:
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def input(self, name: str, shape: list[str | int]) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.INT32, shape))
        return name

    def constant(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def __call__(self, operator: str, *inputs: Value, output: int = 0, **attributes: Any) -> str:
        """Add a node, and return the name of that output."""
        name = f"{operator}{len(self._nodes)}"
        outputs = [*(f"{name}.{unused}" for unused in range(output)), name]
        names = [self.constant(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, names, outputs, name, **attributes))
        return name

    def top(self, scores: str, count: int) -> tuple[str, str]:
        """The largest of each row, in falling order, and their columns."""
        columns = self("TopK", scores, np.array([count], np.int64), output=1)
        return f"{columns}.0", columns

    def serialise(self, pieces: str, shape: list[str], **floats: tuple[str, list[str]]) -> bytes:
        """The finished model. Its outputs are `pieces`, a table of ids, and then the named values."""
        outputs = []
        for name, (value, sizes) in ({"pieces": (pieces, shape)} | floats).items():
            self._nodes.append(helper.make_node("Identity", [value], [name]))
            kind = onnx.TensorProto.FLOAT if name in floats else onnx.TensorProto.INT64
            outputs.append(helper.make_tensor_value_info(name, kind, sizes))
        graph = helper.make_graph(self._nodes, "student", self._inputs, outputs, self._constants)
        # Versions are pinned, so that a newer `onnx` package does not write what an older runtime refuses.
        opsets = [helper.make_opsetid("", 17)]
        return helper.make_model(
            graph, opset_imports=opsets, ir_version=8, producer_name="ikki"
        ).SerializeToString()
