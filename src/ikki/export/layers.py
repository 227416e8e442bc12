"""A non-autoregressive student's layers as ONNX operators, in int8 or, with no ranges, in float32.

Shapes: B sentences, S positions, C length candidates, T the longest candidate, D width.
"""

import math
from functools import cached_property, partial

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from ikki.export.graph import Graph, Value
from ikki.export.quantising import EMBEDDING_LEVELS, MATRIX_LEVELS, Ranges, quantise_rows
from ikki.nn.base import TranslationModel
from ikki.nn.layers import CrossAttention, DepthwiseConvolution, FeedForward, SelfAttention, Stack
from ikki.nn.positions import rotary_embeddings
from ikki.text.pieces import MAX_POSITIONS


def ints(*values: int) -> np.ndarray:
    return np.array(values, np.int64)


class LayerWriter:
    def __init__(self, model: TranslationModel, ranges: Ranges | None, frames_per_piece: int = 1) -> None:
        self.graph = Graph()
        self.logits: list[str] = []
        self._model, self._frames_per_piece = model, frames_per_piece
        self._ranges = ranges
        self._already_int8: set[str] = set()
        self._width = model.shape.width
        self._position_table = self.graph.constant(model.positions)

    def _best_rows(self, states: str, projection: Tensor, bias: Tensor | None = None) -> str:
        self.logits.append(self._product(states, projection, bias, self._model.decoder))
        return self.graph("ArgMax", self.logits[-1], axis=-1, keepdims=0)

    def _positions(self, sequences: str) -> str:
        length = self.graph("Shape", sequences, start=1, end=2)
        return self.graph("Slice", self._position_table, ints(0), length)

    def _encode(self, source: str, positions: str) -> str:
        add = self.graph
        table = self._model.embedding.weight * math.sqrt(self._width)
        if self._ranges is None:
            embedded = add("Gather", table, source)
        else:
            values, scales = quantise_rows(table, EMBEDDING_LEVELS)
            rows = add("Cast", add("Gather", values, source), to=onnx.TensorProto.FLOAT)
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

    def _blend(self, states: str, blend: DepthwiseConvolution, reader: nn.Linear) -> str:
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
        """On a CPU, the fused operators cannot rotate queries and keys."""
        query, keys, values = self._parts(projected, self._width, 3)
        query, keys = (
            self.graph("RotaryEmbedding", part, ints(0), *self._rotary, interleaved=1)
            for part in (query, keys)
        )
        return self.graph("MultiHeadAttention", query, keys, values, "", lengths, num_heads=heads)

    @cached_property
    def _rotary(self) -> list[str]:
        """Cosines and sines for every position of every frame."""
        frames = self._frames_per_piece
        rotary = rotary_embeddings(
            torch.arange(frames * MAX_POSITIONS), self._width // self._model.shape.heads
        )
        return [self.graph.constant(rotary.real), self.graph.constant(rotary.imag)]

    def _source_attention(self, states: str, attention: CrossAttention, encoded: str) -> str:
        add, width = self.graph, self._width
        # All candidates read one source, so their positions form one list of queries, [1, C · T, D].
        query = add(
            "Reshape", self._linear(self._norm(states, attention.norm), attention.query), ints(1, -1, width)
        )
        keys, values = self._parts(self._linear(encoded, attention.key_value), width)
        mixed = add("MultiHeadAttention", query, keys, values, num_heads=attention.heads)
        return self._linear(add("Reshape", mixed, add("Shape", states)), attention.output)

    def _parts(self, joined: str, width: int, count: int = 2) -> list[str]:
        """[B, S, count · width] -> count × [B, S, width]."""
        starts = range(0, count * width, width)
        return [self.graph("Slice", joined, ints(at), ints(at + width), ints(2)) for at in starts]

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
