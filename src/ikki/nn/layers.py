"""The pre-norm Transformer layers that every model is made of.

Shapes: B sentences, S source positions, T target positions, D width, H heads.
A `mask` is a padding mask, [B, positions], which is false on padding.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ikki.nn import native_attention
from ikki.nn.positions import apply_rotary, rotary_embeddings

KeysValues = tuple[Tensor, Tensor]  # each [B, H, positions, D/H]

_ROW_MULTIPLE = 64


@dataclass(frozen=True)
class Shape:
    """A model's hyperparameters. Stored weights record these names."""

    vocabulary_size: int
    width: int
    feed_forward_width: int
    heads: int
    encoder_layers: int
    decoder_layers: int
    dropout: float = 0.0
    blends_neighbours: bool = False  # a depthwise convolution in each layer; not for a causal decoder
    rotary: bool = False  # rotary position embeddings, in place of sinusoidal ones
    piece_dropout: float = 0.0  # word dropout: the share of input pieces that training masks


def as_rows(states: Tensor) -> Tensor:
    """[..., D] -> [N, D], in the precision of matrix products.

    A CPU compiles a bf16 kernel for each shape, which is slow, so there rows of zeros round N up.
    """
    rows, device = states.flatten(0, -2), states.device.type
    if not torch.is_autocast_enabled(device):
        return rows
    rows, missing = rows.to(torch.get_autocast_dtype(device)), -len(rows) % _ROW_MULTIPLE
    return F.pad(rows, (0, 0, 0, missing)) if missing and device == "cpu" else rows


def project(states: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    rows, sizes = F.linear(as_rows(states), weight, bias), states.shape[:-1]
    # A slice's gradient is a fresh copy, even if the slice is the whole.
    return (rows if len(rows) == sizes.numel() else rows[: sizes.numel()]).unflatten(0, sizes)


class Linear(nn.Linear):
    def __init__(self, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__(inputs, outputs)
        nn.init.normal_(self.weight, std=gain / math.sqrt(2 * inputs))
        nn.init.zeros_(self.bias)

    def forward(self, input: Tensor) -> Tensor:
        return project(input, self.weight, self.bias)


class Dropout(nn.Dropout):
    """Dropout from one random byte a value on a CPU, where torch's own takes a fifth of a step."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0 or input.device.type != "cpu":
            return super().forward(input)
        draws = torch.empty(input.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        dropped = round(self.p * 256)
        # 1 where the byte is at least `dropped`, otherwise 0.
        kept = draws.view(torch.uint8)[: input.numel()].to(input.dtype).sub_(dropped - 1).clamp_(0, 1)
        return input * kept.mul_(256 / (256 - dropped)).view(input.shape)


def _split_heads(states: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    """[B, T, parts·D] -> parts × [B, H, T, D/H]."""
    if states.is_cpu:  # where attention over a sentence is five times slower in bf16
        states = states.float()
    return tuple(part.transpose(1, 2) for part in states.unflatten(-1, (parts, heads, -1)).unbind(2))


def _attend(query: Tensor, keys_values: KeysValues, mask: Tensor | None, causal: bool = False) -> Tensor:
    mask = None if mask is None else mask[:, None, None, :]
    with torch.autocast("cpu", enabled=False):
        mixed = F.scaled_dot_product_attention(query, *keys_values, attn_mask=mask, is_causal=causal)
    return mixed.transpose(1, 2).flatten(2)


@dataclass
class KeyValueCache:
    """One decoder layer's key-value cache, for incremental decoding."""

    past: KeysValues | None = None
    source: KeysValues | None = None

    def select(self, rows: Tensor) -> "KeyValueCache":
        return KeyValueCache(*(pair and (pair[0][rows], pair[1][rows]) for pair in (self.past, self.source)))


@dataclass(frozen=True)
class EncoderOutput:
    states: Tensor  # [B, S, D]
    mask: Tensor  # [B, S], false on padding


class SelfAttention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.norm = nn.LayerNorm(shape.width)
        self.query_key_value = Linear(shape.width, 3 * shape.width)
        self.output = Linear(shape.width, shape.width, gain=0.5)

    def forward(
        self, states: Tensor, mask: Tensor | None, cache: KeyValueCache | None, rotary: Tensor | None
    ) -> Tensor:
        """With no `mask`, attention is causal."""
        projected = self.query_key_value(self.norm(states))
        if cache is None and native_attention.is_suited(projected):
            return self.output(native_attention.attend(projected, None, self.heads, mask, rotary))
        query, keys, values = _split_heads(projected, 3, self.heads)
        if rotary is not None:
            query, keys = apply_rotary(query, rotary), apply_rotary(keys, rotary)
        if cache is not None:
            if cache.past is not None:
                keys, values = torch.cat([cache.past[0], keys], 2), torch.cat([cache.past[1], values], 2)
            cache.past = keys, values
        return self.output(_attend(query, (keys, values), mask, causal=mask is None and cache is None))


class CrossAttention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.norm = nn.LayerNorm(shape.width)
        self.query = Linear(shape.width, shape.width)
        self.key_value = Linear(shape.width, 2 * shape.width)
        self.output = Linear(shape.width, shape.width, gain=0.5)

    def forward(self, states: Tensor, source: EncoderOutput, cache: KeyValueCache | None) -> Tensor:
        projected = self.query(self.norm(states))
        if cache is None and native_attention.is_suited(projected):
            keys_values = self.key_value(source.states)
            return self.output(native_attention.attend(projected, keys_values, self.heads, source.mask))
        cache = cache or KeyValueCache()
        if cache.source is None:
            keys, values = _split_heads(self.key_value(source.states), 2, self.heads)
            cache.source = keys, values
        (query,) = _split_heads(projected, 1, self.heads)
        return self.output(_attend(query, cache.source, source.mask))


class DepthwiseConvolution(nn.Module):
    """A depthwise convolution of kernel size 3, whose centre tap is 1.

    Attention learns slowly to find a neighbour by its position, and a small model has few heads to spare.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.before, self.after = (nn.Parameter(0.3 * torch.randn(width)) for _ in range(2))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        padded = F.pad(states * mask[..., None], (0, 0, 1, 1))
        return states.addcmul(self.before, padded[:, :-2]).addcmul(self.after, padded[:, 2:])


class FeedForward(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(shape.width)
        self.blend = DepthwiseConvolution(shape.width) if shape.blends_neighbours else None
        self.widen = Linear(shape.width, shape.feed_forward_width)
        self.output = Linear(shape.feed_forward_width, shape.width, gain=0.5)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        states = self.norm(states)
        if self.blend is not None:
            states = self.blend(states, mask)
        return self.output(F.relu(self.widen(states)))


class Layer(nn.Module):
    def __init__(self, shape: Shape, attends_to_source: bool) -> None:
        super().__init__()
        self.self_attention = SelfAttention(shape)
        self.source_attention = CrossAttention(shape) if attends_to_source else None
        self.feed_forward = FeedForward(shape)
        self.dropout = Dropout(shape.dropout)

    def forward(
        self,
        states: Tensor,
        mask: Tensor | None,
        source: EncoderOutput | None,
        cache: KeyValueCache | None,
        rotary: Tensor | None,
    ) -> Tensor:
        states = states + self.dropout(self.self_attention(states, mask, cache, rotary))
        if self.source_attention is not None:
            states = states + self.dropout(self.source_attention(states, source, cache))
        return states + self.dropout(self.feed_forward(states, mask))


class Stack(nn.Module):
    """A Transformer encoder or decoder: layers, then a final LayerNorm."""

    def __init__(self, shape: Shape, depth: int, attends_to_source: bool) -> None:
        super().__init__()
        self.shape = shape
        self.layers = nn.ModuleList(Layer(shape, attends_to_source) for _ in range(depth))
        self.norm = nn.LayerNorm(shape.width)

    def __iter__(self) -> Iterator[Layer]:
        return cast(Iterator[Layer], iter(self.layers))

    def forward(
        self,
        states: Tensor,
        mask: Tensor | None,
        source: EncoderOutput | None = None,
        caches: list[KeyValueCache] | None = None,
        positions: Tensor | None = None,
        position_ids: Tensor | None = None,
    ) -> Tensor:
        """[B, T, D] -> [B, T, D]. `positions`, embeddings [T, D], are added before every layer.

        `position_ids`, [T] or [B, T], default to 0, 1, 2 and so on.
        """
        rotary = None
        if self.shape.rotary:
            counted = torch.arange(states.shape[1], device=states.device)
            rotary = rotary_embeddings(
                counted if position_ids is None else position_ids, self.shape.width // self.shape.heads
            )
        for index, layer in enumerate(self.layers):
            if positions is not None:
                states = states + positions
            states = layer(states, mask, source, caches[index] if caches else None, rotary)
        return self.norm(states)
