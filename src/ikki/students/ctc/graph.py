"""The CTC student as an ONNX graph. It takes sources of one length, so it needs no padding mask.

Shapes: B sentences, S source positions with the end token, F frames, K candidates, D width.
"""

import math

import numpy as np
import torch

from ikki.export.layers import LayerWriter, ints
from ikki.runtime.library import CANDIDATES
from ikki.students.ctc.loss import TAIL_THRESHOLD
from ikki.students.ctc.network import CtcStudent
from ikki.students.ctc.ordering import Ordering

_CLUSTER_MARGIN = 2.0  # as in native/softmax.c


def student_graph(model: CtcStudent, int8: bool, blank_penalty: float = 0) -> bytes:
    """source [B, S] -> each frame's likeliest pieces and their log-probabilities, both [B, F, K]."""
    writer, (head, tail), cluster = LayerWriter(model, int8), model.projections(), model.head_size
    add, states = writer.graph, _frames(writer, model)
    bias = torch.zeros(len(head))
    bias[0] = -blank_penalty
    in_head = add("LogSoftmax", add("Add", writer.product(states, head), bias))
    common, of_cluster = (
        add("Slice", in_head, ints(start), ints(stop), ints(2))
        for start, stop in ((0, cluster), (cluster, len(head)))
    )
    near_best = add("Sub", add.top(common, 1)[0], np.float32(_CLUSTER_MARGIN))
    for least in near_best, np.float32(math.log(TAIL_THRESHOLD)):  # the second is as in training
        of_cluster = add("Where", add("Less", of_cluster, least), np.float32("-inf"), of_cluster)
    rare = add("Add", of_cluster, add("LogSoftmax", writer.product(states, tail)))
    scores, rows = add.top(add("Concat", common, rare, axis=2), min(len(model.output_pieces), CANDIDATES))
    shape = ["sentences", "frames", "candidates"]
    return add.serialise(add("Gather", model.output_pieces, rows), shape, scores=(scores, shape))


def _frames(writer: LayerWriter, model: CtcStudent) -> str:
    add = writer.graph
    source = add.input("source", ["sentences", "pieces"])
    encoded = writer.encode(source)
    if model.ordering:
        encoded = _reordered(writer, encoded, model.ordering)
    positions = add("Tile", writer.positions(source), ints(1, model.frames_per_piece))
    frames = add("Add", writer.linear(encoded, model.expand), positions)  # [B, S, frames · D]
    return writer.stack(add("Reshape", frames, ints(0, -1, model.shape.width)), model.decoder)


def _reordered(writer: LayerWriter, encoded: str, ordering: Ordering) -> str:
    add, layer = writer.graph, ordering.earlier_later
    earlier, later = writer.parts(writer.linear(encoded, layer), layer.out_features // 2, 2)
    scores = add(
        "MatMul", later, add("Transpose", earlier, perm=[0, 2, 1])
    )  # that the column's piece is first
    log_odds = add("Sub", scores, add("Transpose", scores, perm=[0, 2, 1]))
    ranks = add("ReduceSum", add("Sigmoid", log_odds), ints(2), keepdims=0)
    order = add("TopK", ranks, add("Shape", ranks, start=1), largest=0, output=1)
    return add("GatherND", encoded, add("Unsqueeze", order, ints(2)), batch_dims=1)
