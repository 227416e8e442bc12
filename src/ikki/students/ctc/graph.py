"""The CTC student as an ONNX graph: B sentences of S positions each, end token included, with no padding."""

import math
from functools import partial

import numpy as np
import onnx

from ikki.export.layers import LayerWriter, ints
from ikki.export.quantising import Ranges
from ikki.students.ctc.loss import TAIL_THRESHOLD
from ikki.students.ctc.network import CtcStudent
from ikki.students.ctc.ordering import Ordering

CANDIDATES = 4  # K, for each frame


def student_graph(model: CtcStudent, ranges: Ranges | None, blank_penalty: float = 0) -> bytes:
    """In int8 or, with no `ranges`, in float32."""
    writer = _Writer(model, ranges, model.frames_per_piece)
    return writer.graph.serialise(writer.ctc(model, blank_penalty), *writer.logits)


def candidates_graph(model: CtcStudent, ranges: Ranges | None) -> bytes:
    """The CTC student for a search, which needs more than each frame's best piece."""
    writer = _Writer(model, ranges, model.frames_per_piece)
    return writer.graph.serialise(*writer.candidates(model))


class _Writer(LayerWriter):
    def ctc(self, model: CtcStudent, blank_penalty: float) -> str:
        """source [B, S] -> each frame's best piece, [B, frames · S]."""
        add, states = self.graph, self._frames(model)
        rows = self._gated_rows(add("Reshape", states, ints(-1, self._width)), model, blank_penalty)
        shape = add("Shape", states, end=2)
        return add("Gather", model.output_pieces, add("Reshape", rows, shape))

    def candidates(self, model: CtcStudent) -> tuple[str, str]:
        """source [B, S] -> each frame's likeliest pieces and their log-probabilities, [B · frames · S, K]."""
        add, (common, rare), gate = self.graph, model.projections(), model.head_size
        states = add("Reshape", self._frames(model), ints(-1, self._width))
        first = add("LogSoftmax", self._product(states, common, None, model.decoder))
        at_gate = add("Gather", first, np.int64(gate), axis=1)
        before_gate = add("Slice", first, ints(0), ints(gate), ints(1))
        common_scores, common_rows = add.top(before_gate, min(gate, CANDIDATES))

        is_open = add("GreaterOrEqual", at_gate, np.float32(math.log(TAIL_THRESHOLD)))  # as in training
        opened = add("Reshape", add("NonZero", is_open), ints(-1))
        behind = add("LogSoftmax", self._product(add("Gather", states, opened), rare, None, model.decoder))
        rare_scores, rare_rows = add.top(behind, count := min(len(rare), CANDIDATES))
        # Open frames count from 1, and the others take row 0, which holds hopeless candidates.
        flags = add("Cast", is_open, to=onnx.TensorProto.INT64)
        places = add("Mul", add("CumSum", flags, np.int64(0)), flags)
        rare_scores, rare_rows = (
            add("Gather", add("Concat", np.full((1, count), filler), found, axis=0), places)
            for filler, found in ((np.float32("-inf"), rare_scores), (np.int64(0), rare_rows))
        )

        rare_scores = add("Add", rare_scores, add("Unsqueeze", at_gate, ints(1)))
        rows = add("Concat", common_rows, add("Add", rare_rows, np.int64(gate)), axis=1)
        both = add("Concat", common_scores, rare_scores, axis=1)
        scores, columns = add.top(both, min(gate + len(rare), CANDIDATES))
        return add("Gather", model.output_pieces, add("GatherElements", rows, columns, axis=1)), scores

    def _frames(self, model: CtcStudent) -> str:
        add = self.graph
        source = add.input("source", ["sentences", "pieces"])
        positions = self._positions(source)
        encoded = self._encode(source, positions)
        if model.ordering:
            encoded = self._reordered(encoded, model.ordering)
        frames = self._linear(encoded, model.expand)  # [B, S, frames · D]
        frames = add("Add", frames, add("Tile", positions, ints(1, model.frames_per_piece)))
        return self._stack(add("Reshape", frames, ints(0, -1, self._width)), model.decoder)

    def _reordered(self, encoded: str, ordering: Ordering) -> str:
        add, both = self.graph, self._linear(encoded, ordering.earlier_later)
        earlier, later = self._parts(both, ordering.earlier_later.out_features // 2)
        swap = partial(add, "Transpose", perm=[0, 2, 1])
        scores = add("MatMul", later, swap(earlier))  # [B, S, S], for the column's piece coming first
        places = add("ReduceSum", add("Sigmoid", add("Sub", scores, swap(scores))), ints(2), keepdims=0)
        order = add("TopK", places, add("Shape", places, start=1), largest=0, output=1)
        return add("GatherND", encoded, add("Unsqueeze", order, ints(2)), batch_dims=1)

    def _gated_rows(self, states: str, model: CtcStudent, blank_penalty: float) -> str:
        """[N, D] -> [N], as `CtcStudent.best_pieces` chooses. Only the gate's frames score rare pieces."""
        add, (common, rare), gate = self.graph, model.projections(), np.int64(model.head_size)
        bias, at_gate = common.new_zeros(2, len(common))
        bias[0], at_gate[-1] = -blank_penalty, 1
        rows = self._best_rows(states, common, bias)
        gated = add("Reshape", add("NonZero", add("Equal", rows, gate)), ints(-1))
        rare_rows = add("Add", self._best_rows(add("Gather", states, gated), rare), gate)
        common_logits, rare_logits = self.logits
        best_rare = add("ReduceMax", add("LogSoftmax", rare_logits), axes=[1])
        rivals = add("Add", add("Gather", common_logits, gated), add("Mul", best_rare, at_gate))
        winners = add("ArgMax", rivals, axis=1, keepdims=0)
        return add(
            "ScatterElements", rows, gated, add("Where", add("Equal", winners, gate), rare_rows, winners)
        )
