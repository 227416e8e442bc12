"""A non-autoregressive student's Transformer layers as standard ONNX operators, which compute in float32.

Shapes: B sentences, S positions, D width, H heads.
"""

import math

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from ikki.export.graph import Graph, Value
from ikki.export.quantising import FULL_LEVELS, quantise_rows
from ikki.nn.base import TranslationModel
from ikki.nn.layers import CrossAttention, FeedForward, SelfAttention, Stack
from ikki.nn.positions import rotary_embeddings

FILE = "student.onnx"
FLOAT = onnx.TensorProto.FLOAT


def ints(*values: int) -> np.ndarray:
    return np.array(values, np.int64)


class LayerWriter:
    def __init__(self, model: TranslationModel, int8: bool) -> None:
        """With `int8`, matrices are stored in a quarter of the space, and widened as they are loaded."""
        self.graph, self._model, self._int8 = Graph(), model, int8
        self._head_width = model.shape.width // model.shape.heads
        self._position_table = self.graph.constant(model.positions)

    def positions(self, sequences: str) -> str:
        """[B, S, ...] -> the sinusoids, [S, D]."""
        length = self.graph("Shape", sequences, start=1, end=2)
        return self.graph("Slice", self._position_table, ints(0), length)

    def counted(self, sequences: str) -> str:
        """[B, S, ...] -> the numbers from 0 to S − 1, as floats."""
        length = self.graph("Gather", self.graph("Shape", sequences), np.int64(1))
        return self.graph("Cast", self.graph("Range", np.int64(0), length, np.int64(1)), to=FLOAT)

    def encode(self, source: str) -> str:
        add, model = self.graph, self._model
        states = add("Gather", self._matrix(model.embedding.weight * math.sqrt(model.shape.width)), source)
        placed = states if model.shape.rotary else add("Add", states, self.positions(source))
        return self.stack(placed, model.encoder)

    def stack(self, states: str, stack: Stack, mask: str = "", encoded: str = "", positions: str = "") -> str:
        """`mask`, [B, 1, 1, S], is added to self-attention's scores. `positions` are added at every layer."""
        add, rotary = self.graph, self._rotary(states) if self._model.shape.rotary else None
        for layer in stack:
            if positions:
                states = add("Add", states, positions)
            states = add("Add", states, self._self_attention(states, layer.self_attention, mask, rotary))
            if layer.source_attention is not None:
                states = add("Add", states, self._cross_attention(states, layer.source_attention, encoded))
            states = add("Add", states, self._feed_forward(states, layer.feed_forward))
        return self._norm(states, stack.norm)

    def linear(self, states: str, layer: nn.Linear) -> str:
        return self.graph("Add", self.product(states, layer.weight), layer.bias)

    def product(self, states: str, weight: Tensor) -> str:
        return self.graph("MatMul", states, self.graph("Transpose", self._matrix(weight)))

    def parts(self, joined: str, width: int, count: int) -> list[str]:
        """[B, S, count · width] -> count × [B, S, width]."""
        starts = range(0, count * width, width)
        return [self.graph("Slice", joined, ints(at), ints(at + width), ints(2)) for at in starts]

    def _matrix(self, weight: Tensor) -> Value:
        if not self._int8:
            return weight
        values, scales = quantise_rows(weight, FULL_LEVELS)
        return self.graph("Mul", self.graph("Cast", values, to=FLOAT), scales[:, None])

    def _norm(self, states: str, norm: nn.LayerNorm) -> str:
        return self.graph("LayerNormalization", states, norm.weight, norm.bias, epsilon=norm.eps)

    def _feed_forward(self, states: str, block: FeedForward) -> str:
        add, states, width = self.graph, self._norm(states, block.norm), self._model.shape.width
        if block.blend is not None:
            taps = torch.stack([block.blend.before, torch.ones(width), block.blend.after], 1)[:, None]
            blended = add("Conv", add("Transpose", states, perm=[0, 2, 1]), taps, group=width, pads=[1, 1])
            states = add("Transpose", blended, perm=[0, 2, 1])
        return self.linear(add("Relu", self.linear(states, block.widen)), block.output)

    def _heads(self, states: str, layer: nn.Linear) -> list[str]:
        """[B, S, D] -> each of the layer's parts, as [B, H, S, D / H]."""
        add, width = self.graph, self._model.shape.width
        parts = self.parts(self.linear(states, layer), width, layer.out_features // width)
        split = (add("Reshape", part, ints(0, 0, -1, self._head_width)) for part in parts)
        return [add("Transpose", part, perm=[0, 2, 1, 3]) for part in split]

    def _rotary(self, states: str) -> tuple[str, str]:
        """Cosines and sines, [S, D / H]. The first of each pair of channels has its angle negated."""
        rates = rotary_embeddings(torch.tensor(1), self._head_width).angle()
        column = self.graph("Unsqueeze", self.counted(states), ints(1))
        angles = self.graph("Mul", column, torch.stack([-rates, rates], 1).flatten())
        return self.graph("Cos", angles), self.graph("Sin", angles)

    def _rotated(self, heads: str, cosines: str, sines: str) -> str:
        add = self.graph
        partners = add("Gather", heads, np.arange(self._head_width) ^ 1, axis=3)
        return add("Add", add("Mul", heads, cosines), add("Mul", partners, sines))

    def _attend(self, query: str, keys: str, values: str, mask: str = "") -> str:
        add = self.graph
        scores = add("MatMul", query, add("Transpose", keys, perm=[0, 1, 3, 2]))
        scores = add("Mul", scores, np.float32(self._head_width**-0.5))
        mixed = add("MatMul", add("Softmax", add("Add", scores, mask) if mask else scores), values)
        return add("Reshape", add("Transpose", mixed, perm=[0, 2, 1, 3]), ints(0, 0, -1))

    def _self_attention(
        self, states: str, attention: SelfAttention, mask: str, rotary: tuple[str, str] | None
    ) -> str:
        query, keys, values = self._heads(self._norm(states, attention.norm), attention.query_key_value)
        if rotary:
            query, keys = self._rotated(query, *rotary), self._rotated(keys, *rotary)
        return self.linear(self._attend(query, keys, values, mask), attention.output)

    def _cross_attention(self, states: str, attention: CrossAttention, encoded: str) -> str:
        (query,) = self._heads(self._norm(states, attention.norm), attention.query)
        keys, values = self._heads(encoded, attention.key_value)
        return self.linear(self._attend(query, keys, values), attention.output)
