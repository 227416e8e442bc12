"""Position embeddings: sinusoidal (Vaswani et al., 2017) and rotary (RoPE; Su et al., 2021)."""

import math

import torch
from torch import Tensor

ROTARY_BASE = 100  # the longest wavelength is some 600 positions


def sinusoids(positions: int, width: int) -> Tensor:
    """Fixed position embeddings, [positions, D]."""
    rates = torch.exp(torch.arange(width // 2) * (-math.log(10_000) / (width // 2)))
    angles = torch.arange(positions)[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


def rotary_embeddings(position_ids: Tensor, head_width: int) -> Tensor:
    """[...] -> [..., head_width / 2], complex: the rotation of each interleaved pair of channels."""
    pairs = head_width // 2
    angles = position_ids[..., None] * ROTARY_BASE ** (
        -torch.arange(pairs, device=position_ids.device) / pairs
    )
    return torch.polar(torch.ones_like(angles), angles)


def apply_rotary(heads: Tensor, rotary: Tensor) -> Tensor:
    pairs = torch.view_as_complex(heads.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * rotary.unsqueeze(-3)).flatten(-2).to(heads.dtype)
