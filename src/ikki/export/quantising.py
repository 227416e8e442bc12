"""Rounding weights to int8, with a scale for each row. No activation is calibrated."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ikki.runtime.library import GROUP_LIMIT, RUN

# Without VNNI, CTranslate2 adds two unsigned × signed products in 16 bits: 2 · 255 · 64 fits.
MATRIX_LEVELS = 64
FULL_LEVELS = 127  # for weights that are never multiplied as integers

_SCALE_SHARES = [1 - step / 50 for step in range(12)]


def quantise_rows(matrix: Tensor, levels: int) -> tuple[Tensor, Tensor]:
    """[rows, columns] -> int8 values, and a scale for each row."""
    scales = matrix.detach().abs().amax(1).clamp(min=1e-8) / levels
    return (matrix.detach() / scales[:, None]).round().to(torch.int8), scales


@torch.no_grad()
def quantise_groups(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """The same, within the native engine's bound on the sums of each group of weights.

    A finer scale rounds every weight better, but must shrink the largest groups. Each row takes its best.
    """
    columns, limit = matrix.shape[1], GROUP_LIMIT - RUN // 4  # rounding adds up to a half to each weight
    groups = F.pad(matrix, (0, -columns % RUN)).unflatten(1, (-1, RUN // 4, 2, 2))
    positive, negative = (side.relu().sum((2, 4), keepdim=True) for side in (groups, -groups))
    sums = torch.where(groups > 0, positive, negative).flatten(1)[:, :columns]  # of each one's group and sign
    coarsest = sums.amax(1, keepdim=True).clamp(min=1e-8) / limit

    def rounded(scales: Tensor) -> Tensor:
        return (matrix / torch.maximum(scales, sums / limit)).round()

    tried = torch.stack([coarsest * share for share in _SCALE_SHARES])
    errors = torch.stack([(rounded(scales) * scales - matrix).square().sum(1) for scales in tried])
    scales = tried[errors.argmin(0), torch.arange(len(matrix))]
    return rounded(scales).to(torch.int8), scales[:, 0]
