"""Either one-pass student as an ONNX graph of fused operators, written directly from its weights.

The graphs take sources of one length, end token included, so they spend nothing on padding or its masks.
Shapes: B sentences, S source positions, C length candidates, T the longest candidate, D width.
"""

import math
from functools import cached_property, partial

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from ikki.export.graph import Graph, Value
from ikki.export.quantising import EMBEDDING_LEVELS, MATRIX_LEVELS, Ranges, quantise_rows
from ikki.nn.ctc_student import CtcStudent
from ikki.nn.layers import Blend, FeedForward, SelfAttention, SourceAttention, Stack, rotary_turns
from ikki.nn.losses import OPEN_GATE
from ikki.nn.ordering import Ordering
from ikki.nn.soft_copy_student import SoftCopyStudent
from ikki.text.pieces import MAX_POSITIONS

CANDIDATES = 4  # K, for each frame

_FLOAT = onnx.TensorProto.FLOAT


def _ints(*values: int) -> np.ndarray:
    return np.array(values, np.int64)


def student_graph(
    model: CtcStudent | SoftCopyStudent, ranges: Ranges | None, blank_penalty: float = 0
) -> bytes:
    """In int8 or, with no `ranges`, in float32."""
    writer = _Writer(model, ranges)
    pieces = writer.ctc(model, blank_penalty) if isinstance(model, CtcStudent) else writer.soft_copy(model)
    return writer.graph.serialise(pieces, *writer.logits)


def candidates_graph(model: CtcStudent, ranges: Ranges | None) -> bytes:
    """The CTC student for a search, which needs more than each frame's best piece."""
    writer = _Writer(model, ranges)
    return writer.graph.serialise(*writer.candidates(model))


class _Writer:
    def __init__(self, model: CtcStudent | SoftCopyStudent, ranges: Ranges | None) -> None:
        self.graph = Graph()
        self.logits: list[str] = []
        self._model = model
        self._ranges = ranges
        self._already_int8: set[str] = set()
        self._width = model.shape.width
        self._position_table = self.graph.constant(model.positions)

    def ctc(self, model: CtcStudent, blank_penalty: float) -> str:
        """source [B, S] -> each frame's best piece, [B, frames · S]."""
        add, states = self.graph, self._frames(model)
        rows = self._gated_rows(add("Reshape", states, _ints(-1, self._width)), model, blank_penalty)
        shape = add("Shape", states, end=2)
        return add("Gather", model.output_pieces, add("Reshape", rows, shape))

    def candidates(self, model: CtcStudent) -> tuple[str, str]:
        """source [B, S] -> each frame's likeliest pieces and their log-probabilities, [B · frames · S, K]."""
        add, (common, rare), gate = self.graph, model.projections(), model.first_rare_row
        states = add("Reshape", self._frames(model), _ints(-1, self._width))
        first = add("LogSoftmax", self._product(states, common, None, model.decoder))
        at_gate = add("Gather", first, np.int64(gate), axis=1)
        before_gate = add("Slice", first, _ints(0), _ints(gate), _ints(1))
        common_scores, common_rows = add.top(before_gate, min(gate, CANDIDATES))

        is_open = add("GreaterOrEqual", at_gate, np.float32(math.log(OPEN_GATE)))  # as in training
        opened = add("Reshape", add("NonZero", is_open), _ints(-1))
        behind = add("LogSoftmax", self._product(add("Gather", states, opened), rare, None, model.decoder))
        rare_scores, rare_rows = add.top(behind, count := min(len(rare), CANDIDATES))
        # Open frames count from 1, and the others take row 0, which holds hopeless candidates.
        flags = add("Cast", is_open, to=onnx.TensorProto.INT64)
        places = add("Mul", add("CumSum", flags, np.int64(0)), flags)
        rare_scores, rare_rows = (
            add("Gather", add("Concat", np.full((1, count), filler), found, axis=0), places)
            for filler, found in ((np.float32("-inf"), rare_scores), (np.int64(0), rare_rows))
        )

        rare_scores = add("Add", rare_scores, add("Unsqueeze", at_gate, _ints(1)))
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
        frames = add("Add", frames, add("Tile", positions, _ints(1, model.frames_per_piece)))
        return self._stack(add("Reshape", frames, _ints(0, -1, self._width)), model.decoder)

    def _reordered(self, encoded: str, ordering: Ordering) -> str:
        add, both = self.graph, self._linear(encoded, ordering.earlier_later)
        earlier, later = self._parts(both, ordering.earlier_later.out_features // 2)
        swap = partial(add, "Transpose", perm=[0, 2, 1])
        scores = add("MatMul", later, swap(earlier))  # [B, S, S], for the column's piece coming first
        places = add("ReduceSum", add("Sigmoid", add("Sub", scores, swap(scores))), _ints(2), keepdims=0)
        order = add("TopK", places, add("Shape", places, start=1), largest=0, output=1)
        return add("GatherND", encoded, add("Unsqueeze", order, _ints(2)), batch_dims=1)

    def _gated_rows(self, states: str, model: CtcStudent, blank_penalty: float) -> str:
        """[N, D] -> [N], as `CtcStudent.best_pieces` chooses. Only the gate's frames score rare pieces."""
        add, (common, rare), gate = self.graph, model.projections(), np.int64(model.first_rare_row)
        bias, at_gate = common.new_zeros(2, len(common))
        bias[0], at_gate[-1] = -blank_penalty, 1
        rows = self._best_rows(states, common, bias)
        gated = add("Reshape", add("NonZero", add("Equal", rows, gate)), _ints(-1))
        rare_rows = add("Add", self._best_rows(add("Gather", states, gated), rare), gate)
        common_logits, rare_logits = self.logits
        best_rare = add("ReduceMax", add("LogSoftmax", rare_logits), axes=[1])
        rivals = add("Add", add("Gather", common_logits, gated), add("Mul", best_rare, at_gate))
        winners = add("ArgMax", rivals, axis=1, keepdims=0)
        return add(
            "ScatterElements", rows, gated, add("Where", add("Equal", winners, gate), rare_rows, winners)
        )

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
        strides = add("Reshape", add("Div", source_length, lengths), _ints(-1, 1, 1))
        centres = add("Mul", add("Reshape", targets, _ints(-1, 1)), strides)  # [C, T, 1]
        distances = add("Sub", sources, centres)  # [C, T, S]
        sigma = model.log_sigma.exp()
        exponents = add("Mul", add("Mul", distances, distances), -0.5 / sigma**2)
        if model.normalise_kernel:
            return add("Softmax", exponents, axis=-1)
        return add("Div", add("Exp", exponents), sigma * math.sqrt(2 * math.pi))

    def _positions(self, sequences: str) -> str:
        length = self.graph("Shape", sequences, start=1, end=2)
        return self.graph("Slice", self._position_table, _ints(0), length)

    def _encode(self, source: str, positions: str) -> str:
        add = self.graph
        table = self._model.embedding.weight * math.sqrt(self._width)
        if self._ranges is None:
            embedded = add("Gather", table, source)
        else:
            values, scales = quantise_rows(table, EMBEDDING_LEVELS)
            rows = add("Cast", add("Gather", values, source), to=_FLOAT)
            embedded = add("Mul", rows, add("Gather", scales[:, None], source))
        placed = embedded if self._model.shape.rotary else add("Add", embedded, positions)
        return self._stack(placed, self._model.encoder)

    def _stack(
        self, states: str, stack: Stack, lengths: str = "", encoded: str = "", positions: str = ""
    ) -> str:
        add = self.graph
        for layer in stack:
            if positions:
                states = add("Add", states, positions)
            states = add("Add", states, self._self_attention(states, layer.self_attention, lengths))
            if layer.source_attention is not None:
                states = add("Add", states, self._source_attention(states, layer.source_attention, encoded))
            states = add("Add", states, self._feed_forward(states, layer.feed_forward))
        return self._norm(states, stack.norm)

    def _feed_forward(self, states: str, block: FeedForward) -> str:
        states = self._norm(states, block.norm)
        if block.blend is not None:
            states = self._blend(states, block.blend, block.widen)
        wide = self._linear(states, block.widen)
        if self._ranges is None:  # in int8, quantising to a range that starts at zero is the ReLU
            wide = self.graph("Relu", wide)
        return self._linear(wide, block.output)

    def _blend(self, states: str, blend: Blend, reader: nn.Linear) -> str:
        """A depthwise convolution. In int8, ONNX Runtime has one that needs no transposes, and drops them."""
        add, taps = self.graph, torch.stack([blend.before, torch.ones(self._width), blend.after], 1)  # [D, 3]
        convolve = partial(add, group=self._width, pads=[1, 1])
        swap = partial(add, "Transpose", perm=[0, 2, 1])
        if self._ranges is None:
            return swap(convolve("Conv", swap(states), taps[:, None]))
        states, weights, scale, weight_scales, zero_point = self._quantise(states, taps, blend)
        kernel = weights.T[:, None], weight_scales, np.zeros(self._width, np.int8)
        result = self._ranges[reader].scale, self._ranges[reader].zero_point
        blended = swap(convolve("QLinearConv", swap(states), scale, zero_point, *kernel, *result))
        self._already_int8.add(blended)
        return blended

    def _self_attention(self, states: str, attention: SelfAttention, lengths: str) -> str:
        states, layer = self._norm(states, attention.norm), attention.query_key_value
        if self._model.shape.rotary:
            mixed = self._rotary_attention(self._linear(states, layer), attention.heads, lengths)
        elif self._ranges is None:
            mixed = self.graph(
                "Attention", states, layer.weight.T, layer.bias, lengths, num_heads=attention.heads
            )
        else:
            states, weights, scale, weight_scales, zero_point = self._quantise(states, layer.weight, layer)
            inputs = states, weights, layer.bias, scale, weight_scales, lengths, zero_point
            mixed = self.graph("QAttention", *inputs, num_heads=attention.heads)
        return self._linear(mixed, attention.output)

    def _rotary_attention(self, projected: str, heads: int, lengths: str) -> str:
        """On a CPU, the fused operators cannot turn queries and keys."""
        query, keys, values = self._parts(projected, self._width, 3)
        query, keys = (
            self.graph("RotaryEmbedding", part, _ints(0), *self._turns, interleaved=1)
            for part in (query, keys)
        )
        return self.graph("MultiHeadAttention", query, keys, values, "", lengths, num_heads=heads)

    @cached_property
    def _turns(self) -> list[str]:
        """Cosines and sines for every position of every frame."""
        frames = self._model.frames_per_piece if isinstance(self._model, CtcStudent) else 1
        turns = rotary_turns(self._model.shape, torch.arange(frames * MAX_POSITIONS))
        return [self.graph.constant(turns.real), self.graph.constant(turns.imag)]

    def _source_attention(self, states: str, attention: SourceAttention, encoded: str) -> str:
        add, width = self.graph, self._width
        # All candidates read one source, so their positions form one list of queries, [1, C · T, D].
        query = add(
            "Reshape", self._linear(self._norm(states, attention.norm), attention.query), _ints(1, -1, width)
        )
        keys, values = self._parts(self._linear(encoded, attention.key_value), width)
        mixed = add("MultiHeadAttention", query, keys, values, num_heads=attention.heads)
        return self._linear(add("Reshape", mixed, add("Shape", states)), attention.output)

    def _parts(self, joined: str, width: int, count: int = 2) -> list[str]:
        """[B, S, count · width] -> count × [B, S, width]."""
        starts = range(0, count * width, width)
        return [self.graph("Slice", joined, _ints(at), _ints(at + width), _ints(2)) for at in starts]

    def _best_rows(self, states: str, projection: Tensor, bias: Tensor | None = None) -> str:
        self.logits.append(self._product(states, projection, bias, self._model.decoder))
        return self.graph("ArgMax", self.logits[-1], axis=-1, keepdims=0)

    def _norm(self, states: str, norm: nn.LayerNorm) -> str:
        return self.graph("LayerNormalization", states, norm.weight, norm.bias, epsilon=norm.eps)

    def _linear(self, states: str, layer: nn.Linear) -> str:
        return self._product(states, layer.weight, layer.bias, layer)

    def _product(self, states: str, weight: Tensor, bias: Tensor | None, owner: nn.Module) -> str:
        if self._ranges is None:
            product = self.graph("MatMul", states, weight.T)
            return product if bias is None else self.graph("Add", product, bias)
        biases = () if bias is None else ("", bias)
        return self.graph("MatMulIntegerToFloat", *self._quantise(states, weight, owner), *biases)

    def _quantise(
        self, states: str, weight: Tensor, owner: nn.Module
    ) -> tuple[str, Tensor, Value, Value, Value]:
        """The int8 states and weights, their scales, and the states' zero point."""
        assert self._ranges is not None
        seen = self._ranges[owner]
        weights, weight_scales = quantise_rows(weight, MATRIX_LEVELS)
        if states not in self._already_int8:
            states = self.graph("QuantizeLinear", states, seen.scale, seen.zero_point)
        return states, weights.T, seen.scale, weight_scales, seen.zero_point
