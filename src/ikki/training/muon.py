"""Muon: momentum, orthogonalised before it is applied.

`torch.optim.Muon` always works in bf16, which is several times slower than fp32 on processors without it.
"""

import math
from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

# A quintic that is steep at zero: five rounds bring singular values near 1, which is all Muon needs.
_A, _B, _C = 3.4445, -4.7750, 2.0315
_ROUNDS = 5
_MOMENTUM = 0.95


def _factor(gram: Tensor) -> Tensor:
    factor = torch.baddbmm(gram, gram, gram, beta=_B, alpha=_C)
    factor.diagonal(dim1=1, dim2=2).add_(_A)
    return factor


def orthogonalise(matrices: Tensor, dtype: torch.dtype) -> Tensor:
    """Newton-Schulz iteration on [N, rows, columns], with rows <= columns."""
    matrices = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)).to(dtype)
    if dtype != torch.float32 or matrices.shape[1] == matrices.shape[2]:
        for _ in range(_ROUNDS):
            matrices = _factor(matrices @ matrices.mT) @ matrices
        return matrices
    # The same rounds on the smaller, square Gram matrix. It squares the rounding error, so fp32 only.
    gram = matrices @ matrices.mT
    product = factor = _factor(gram)
    for _ in range(_ROUNDS - 1):
        gram = factor @ gram @ factor
        factor = _factor(gram)
        product = factor @ product
    return product @ matrices


def _wide(matrix: Tensor) -> Tensor:
    return matrix if matrix.shape[0] <= matrix.shape[1] else matrix.T


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        alike = defaultdict(list)
        for matrix in group["params"]:
            alike[_wide(matrix).shape].append(matrix)
        for (_, columns), matrices in alike.items():
            directions = torch.stack([_wide(self._direction(matrix)) for matrix in matrices])
            # Scaled to the size of an AdamW update, so that both optimisers share one learning rate.
            step_size = group["lr"] * 0.2 * math.sqrt(columns)
            for matrix, update in zip(matrices, orthogonalise(directions, self.dtype), strict=True):
                _wide(matrix).mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=step_size)

    def _direction(self, matrix: Tensor) -> Tensor:
        """Nesterov momentum."""
        assert matrix.grad is not None
        state = self.state[matrix]
        if not state:
            state["momentum"] = torch.zeros_like(matrix)
        return matrix.grad.lerp(state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)
