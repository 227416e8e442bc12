"""A CTC or an autoregressive student as int8 safetensors, for the native engine."""

import math
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors.torch import save
from torch import Tensor, nn

from ikki.export.quantising import EMBEDDING_LEVELS, quantise_rows
from ikki.nn.ctc_student import CtcStudent
from ikki.nn.layers import Stack
from ikki.nn.transformer import Transformer
from ikki.runtime.library import GROUP_LIMIT, RUN
from ikki.runtime.weights import NativeShape, model_layout

_SCALE_SHARES = [1 - step / 50 for step in range(12)]


@torch.no_grad()
def export_native(model: CtcStudent | Transformer, path: Path) -> NativeShape:
    shape = _native_shape(model)
    names = (name for name, _, _ in model_layout(shape))
    tensors = {name: tensor.detach().contiguous() for name, tensor in zip(names, _tensors(model), strict=True)}
    path.write_bytes(save(tensors))
    return shape


def quantise_groups(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """[rows, columns] -> int8 values within the engine's bound on each group's sums, and a scale for each row.

    A finer scale rounds every weight better, but must shrink the largest groups. Each row takes its best.
    """
    columns, limit = matrix.shape[1], GROUP_LIMIT - RUN // 4  # rounding adds up to a half to each weight
    groups = nn.functional.pad(matrix.detach(), (0, -columns % RUN)).unflatten(1, (-1, RUN // 4, 2, 2))
    positive, negative = (side.relu().sum((2, 4), keepdim=True) for side in (groups, -groups))
    sums = torch.where(groups > 0, positive, negative).flatten(1)[:, :columns]  # of each weight's group and sign
    coarsest = sums.amax(1, keepdim=True).clamp(min=1e-8) / limit

    def rounded(scales: Tensor) -> Tensor:
        return (matrix.detach() / torch.maximum(scales, sums / limit)).round()

    tried = torch.stack([coarsest * share for share in _SCALE_SHARES])
    errors = torch.stack([(rounded(scales) * scales - matrix).square().sum(1) for scales in tried])
    scales = tried[errors.argmin(0), torch.arange(len(matrix))]
    return rounded(scales).to(torch.int8), scales[:, 0]


def _native_shape(model: CtcStudent | Transformer) -> NativeShape:
    shape, frames, ordering_width, common = model.shape, 0, 0, len(model.output_pieces)
    if isinstance(model, CtcStudent):
        frames, common = model.frames_per_piece, model.first_rare_row
        ordering_width = model.ordering.earlier_later.out_features // 2 if model.ordering else 0
    return NativeShape(
        vocabulary_size=shape.vocabulary_size,
        width=shape.width,
        feed_forward_width=shape.feed_forward_width,
        heads=shape.heads,
        encoder_layers=shape.encoder_layers,
        decoder_layers=shape.decoder_layers,
        rotary=shape.rotary,
        blends=shape.blends_neighbours,
        frames_per_piece=frames,
        ordering_width=ordering_width,
        common_pieces=common,
        rare_pieces=len(model.output_pieces) - common,
    )


def _tensors(model: CtcStudent | Transformer) -> Iterator[Tensor]:
    """In the order of `model_layout`."""
    yield from quantise_rows(model.embedding.weight * math.sqrt(model.shape.width), EMBEDDING_LEVELS)
    yield from _stack(model.encoder)
    if isinstance(model, CtcStudent):
        if model.ordering:
            yield from _linears(model.ordering.earlier_later)
        yield from _linears(model.expand)
        common, rare = model.projections()
        projections = [common, rare] if len(rare) else [common[:-1]]
    else:
        projections = [model.projection()]
    yield from _stack(model.decoder)
    for matrix in projections:
        yield from (*quantise_groups(matrix), torch.zeros(len(matrix)))
    yield model.output_pieces.int()


def _stack(stack: Stack) -> Iterator[Tensor]:
    for layer in stack:
        attention, source, feed_forward = layer.self_attention, layer.source_attention, layer.feed_forward
        yield from (attention.norm.weight, attention.norm.bias)
        yield from _linears(attention.query_key_value, attention.output)
        if source is not None:
            yield from (source.norm.weight, source.norm.bias)
            yield from _linears(source.query, source.key_value, source.output)
        yield from (feed_forward.norm.weight, feed_forward.norm.bias)
        if feed_forward.blend is not None:
            yield from (feed_forward.blend.before, feed_forward.blend.after)
        yield from _linears(feed_forward.widen, feed_forward.output)
    yield from (stack.norm.weight, stack.norm.bias)


def _linears(*layers: nn.Linear) -> Iterator[Tensor]:
    for layer in layers:
        yield from (*quantise_groups(layer.weight), layer.bias)
