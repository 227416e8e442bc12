"""A model as int8 safetensors, for the native engine."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn import functional as F

from ikki.export.quantising import FULL_LEVELS, quantise_groups, quantise_rows
from ikki.nn.base import TranslationModel
from ikki.nn.layers import Stack
from ikki.nn.transformer import Transformer
from ikki.runtime.manifest import System
from ikki.runtime.weights import NativeShape, model_layout

FILE = "student.safetensors"


class Shortlists(NamedTuple):
    """The rows of an adaptive softmax's tail that each source piece lets a sentence write."""

    rows: Tensor  # [vocabulary, shortlist], padded with the number of rows
    # One more row, whose logit stands for all the unlisted ones together: [1, width] and [1].
    unlisted: Tensor
    unlisted_bias: Tensor


@torch.no_grad()
def write_native(
    path: Path,
    model: TranslationModel,
    decoder: Stack,
    projections: Sequence[Tensor],
    output_pieces: Tensor,
    expand: nn.Linear | None = None,
    ordering: nn.Linear | None = None,
    shortlists: Shortlists | None = None,
) -> NativeShape:
    """`projections` is the output layer, or an adaptive softmax's head and tail. Options are for CTC."""
    given, rare_pieces = model.shape, sum(map(len, projections[1:]))
    shape = NativeShape(
        vocabulary_size=given.vocabulary_size,
        width=given.width,
        feed_forward_width=given.feed_forward_width,
        heads=given.heads,
        encoder_layers=given.encoder_layers,
        decoder_layers=given.decoder_layers,
        rotary=given.rotary,
        blends=given.blends_neighbours,
        frames_per_piece=expand.out_features // given.width if expand else 0,
        ordering_width=ordering.out_features // 2 if ordering else 0,
        common_pieces=len(output_pieces) - rare_pieces,
        rare_pieces=rare_pieces,
        shortlist=shortlists.rows.shape[1] if shortlists else 0,
    )
    # In the order of `model_layout`.
    tensors = [*quantise_rows(model.embedding.weight * math.sqrt(given.width), FULL_LEVELS)]
    tensors += [*_stack(model.encoder), *_linears(*filter(None, [ordering, expand])), *_stack(decoder)]
    for matrix in projections[:-1] if shortlists else projections:
        tensors += [*quantise_groups(matrix), torch.zeros(len(matrix))]
    if shortlists:
        tail, biases = projections[-1], F.pad(shortlists.unlisted_bias, (rare_pieces, 0))
        tensors += [*quantise_groups(torch.cat([tail, shortlists.unlisted])), biases, shortlists.rows.int()]
    named = zip(model_layout(shape), [*tensors, output_pieces.int()], strict=True)
    path.write_bytes(save({name: tensor.detach().contiguous() for (name, _, _), tensor in named}))
    return shape


def native_system(system: System, kind: str, shape: NativeShape, file: str = FILE) -> System:
    return replace(
        system, kind=kind, engine="native", path=file, files=[file], options={"shape": shape._asdict()}
    )


def write_autoregressive(model: Transformer, path: Path) -> NativeShape:
    return write_native(path, model, model.decoder, [model.projection()], model.output_pieces)


def native_autoregressive(model: Transformer, path: Path, portable: System) -> System:
    """`portable` is the same model in CTranslate2, which alone can score a given translation."""
    system = native_system(portable, "autoregressive", write_autoregressive(model, path), path.name)
    abilities = [each for each in portable.abilities if each != "score"]
    return replace(system, abilities=abilities, portable=portable)


def _stack(stack: Stack) -> Iterator[Tensor]:
    for layer in stack:
        attention, cross, feed_forward = layer.self_attention, layer.source_attention, layer.feed_forward
        yield from (attention.norm.weight, attention.norm.bias)
        yield from _linears(attention.query_key_value, attention.output)
        if cross is not None:
            yield from (cross.norm.weight, cross.norm.bias)
            yield from _linears(cross.query, cross.key_value, cross.output)
        yield from (feed_forward.norm.weight, feed_forward.norm.bias)
        if feed_forward.blend is not None:
            yield from (feed_forward.blend.before, feed_forward.blend.after)
        yield from _linears(feed_forward.widen, feed_forward.output)
    yield from (stack.norm.weight, stack.norm.bias)


def _linears(*layers: nn.Linear) -> Iterator[Tensor]:
    for layer in layers:
        yield from (*quantise_groups(layer.weight), layer.bias)
