"""The soft-copy student as an ONNX graph: S source positions, C length candidates, T the longest."""

import math

import numpy as np
import onnx

from ikki.export.layers import LayerWriter, ints
from ikki.export.quantising import Ranges
from ikki.students.soft_copy.network import SoftCopyStudent

_FLOAT = onnx.TensorProto.FLOAT


def student_graph(model: SoftCopyStudent, ranges: Ranges | None) -> bytes:
    """In int8 or, with no `ranges`, in float32."""
    writer = _Writer(model, ranges)
    return writer.graph.serialise(writer.soft_copy(model), *writer.logits)


class _Writer(LayerWriter):
    def soft_copy(self, model: SoftCopyStudent) -> str:
        """source [1, S] and lengths [C] -> the candidates, [C, T]. Past a candidate's length lies rubbish."""
        add = self.graph
        source, lengths = add.input("source", [1, "pieces"]), add.input("lengths", ["candidates"])
        encoded = self._encode(source, self._positions(source))
        copied = add("MatMul", self._soft_copy_weights(model, source, lengths), encoded)  # [C, T, D]
        states = self._stack(copied, model.decoder, lengths, encoded, self._positions(copied))
        return self._best_rows(states, model.embedding.weight)

    def _soft_copy_weights(self, model: SoftCopyStudent, source: str, lengths: str) -> str:
        add, one = self.graph, np.float32(1)
        source_length = add("Cast", add("Size", source), to=_FLOAT)
        lengths = add("Cast", lengths, to=_FLOAT)
        sources, targets = (
            add("Range", one, add("Add", last, one), one)
            for last in (source_length, add("ReduceMax", lengths, keepdims=0))
        )
        strides = add("Reshape", add("Div", source_length, lengths), ints(-1, 1, 1))
        centres = add("Mul", add("Reshape", targets, ints(-1, 1)), strides)  # [C, T, 1]
        distances = add("Sub", sources, centres)  # [C, T, S]
        sigma = model.log_sigma.exp()
        exponents = add("Mul", add("Mul", distances, distances), -0.5 / sigma**2)
        if model.normalise_kernel:
            return add("Softmax", exponents, axis=-1)
        return add("Div", add("Exp", exponents), sigma * math.sqrt(2 * math.pi))
