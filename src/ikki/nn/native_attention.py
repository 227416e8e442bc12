"""Attention with its gradient in the native engine, for training on one or two cores.

On a CPU, torch calls BLAS once for each head of each sentence, and for a sentence the call costs more than
the product. The engine also rotates queries and keys, and reads and writes bf16 where it lies.
"""

import math
from typing import Any

import torch
from torch import Tensor

from ikki.runtime import library

_MOST_THREADS = 2  # the engine uses one, so with more torch wins on long sentences


def is_suited(projected: Tensor) -> bool:
    known = projected.is_cpu and projected.dtype in (torch.float32, torch.bfloat16)
    return known and torch.get_num_threads() <= _MOST_THREADS


def attend(
    queries: Tensor, keys_values: Tensor | None, heads: int, mask: Tensor | None, rotary: Tensor | None = None
) -> Tensor:
    """queries [B, T, D] and keys_values [B, S, 2D] -> [B, T, D]. With no `mask`, attention is causal.

    In self-attention, `queries` is [B, T, 3D] and holds the keys and values too.
    """
    given = (each if each is None else each.contiguous() for each in (queries, keys_values, mask, rotary))
    return _Attention.apply(heads, *given)


def _rows(*tensors: Tensor | None, width: int) -> list[library.Rows]:
    """Each stretch of `width` channels in each tensor."""
    return [
        library.Rows(each.data_ptr() + start * each.element_size(), each.shape[-1])
        for each in tensors
        if each is not None
        for start in range(0, each.shape[-1], width)
    ]


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        heads: int,
        queries: Tensor,
        keys_values: Tensor | None,
        mask: Tensor | None,
        rotary: Tensor | None,
    ) -> Tensor:
        sentences, count, width = queries.shape
        keys, width = (queries, width // 3) if keys_values is None else (keys_values, width)
        length, head_width = keys.shape[1], width // heads
        # The engine gets bare addresses, so nothing may be left to broadcasting.
        assert keys.dtype == queries.dtype and len(keys) == sentences and head_width * heads == width
        assert mask is None or (mask.shape == (sentences, length) and mask.dtype == torch.bool)
        turns = (count, head_width // 2)
        assert rotary is None or (
            rotary.shape in (turns, (sentences, *turns)) and rotary.dtype == torch.cfloat
        )

        mixed = queries.new_empty(sentences, count, width)
        padded = math.ceil(length / library.LANES) * library.LANES
        weights = torch.empty(sentences, heads, count, padded, dtype=torch.float32)
        context.job = library.Attention(
            *_rows(queries, keys_values, mixed, width=width),
            *(sentences, heads, count, length, head_width),
            *(each if each is None else each.data_ptr() for each in (weights, mask, rotary)),
            count * head_width if rotary is not None and rotary.ndim == 3 else 0,
            queries.dtype == torch.bfloat16,
        )
        context.save_for_backward(queries, keys_values, weights, mask, rotary)  # all that the job points to
        library.attend(context.job)
        return mixed

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        upstream, width = upstream.contiguous(), upstream.shape[-1]
        gradients = [each if each is None else torch.empty_like(each) for each in context.saved_tensors[:2]]
        (context.job.mixed,) = _rows(upstream, width=width)
        library.attend(context.job, _rows(*gradients, width=width))
        return None, *gradients, None, None
