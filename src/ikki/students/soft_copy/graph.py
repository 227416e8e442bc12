"""The soft-copy student as an ONNX graph: S source positions, C length candidates, T the longest."""

import math

import numpy as np

from ikki.export.graph import Graph
from ikki.export.layers import FLOAT, LayerWriter, ints
from ikki.students.soft_copy.network import SoftCopyStudent


def student_graph(model: SoftCopyStudent, int8: bool) -> bytes:
    """source [1, S] and lengths [C] -> the candidates, [C, T], and their logits. Padding holds rubbish."""
    writer = LayerWriter(model, int8)
    add = writer.graph
    source = add.input("source", [1, "pieces"])
    lengths = add("Cast", add.input("lengths", ["candidates"]), to=FLOAT)
    encoded = writer.encode(source)
    copied = add("MatMul", _soft_copy_weights(add, model, source, lengths), encoded)  # [C, T, D]
    is_real = add("Less", writer.counted(copied), add("Reshape", lengths, ints(-1, 1, 1, 1)))
    mask = add("Where", is_real, np.float32(0), np.float32("-inf"))
    states = writer.stack(copied, model.decoder, mask, encoded, writer.positions(copied))
    logits, shape = writer.product(states, model.embedding.weight), ["candidates", "positions"]
    pieces = add("ArgMax", logits, axis=2, keepdims=0)
    return add.serialise(pieces, shape, logits=(logits, [*shape, "vocabulary"]))


def _soft_copy_weights(add: Graph, model: SoftCopyStudent, source: str, lengths: str) -> str:
    one, source_length = np.float32(1), add("Cast", add("Size", source), to=FLOAT)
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
