"""The two ways to tell a model where its pieces stand."""

import math

import torch
from torch import Tensor

ROTARY_BASE = 100  # the slowest pair of channels turns once in some 600 positions


def sinusoids(positions: int, width: int) -> Tensor:
    """Fixed position embeddings, [positions, D]."""
    rates = torch.exp(torch.arange(width // 2) * (-math.log(10_000) / (width // 2)))
    angles = torch.arange(positions)[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


def rotary_turns(places: Tensor, head_width: int) -> Tensor:
    """[...] -> [..., head_width / 2], complex: how far each pair of a head's channels turns."""
    pairs = head_width // 2
    angles = places[..., None] * ROTARY_BASE ** (-torch.arange(pairs, device=places.device) / pairs)
    return torch.polar(torch.ones_like(angles), angles)


def turned(heads: Tensor, turns: Tensor) -> Tensor:
    pairs = torch.view_as_complex(heads.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * turns.unsqueeze(-3)).flatten(-2).to(heads.dtype)
