"""Cross-entropy fused with the output projection, and the parts that CTC shares with it.

Both have the gradient "softmax minus a sparse target" with respect to the logits. Writing it out keeps one
[positions, vocabulary] table in memory where autograd would make five, and a CPU spends its time on those.
"""

from typing import Any

import torch
from torch import Tensor

from ikki.nn.layers import as_rows


class _KnownGradient(torch.autograd.Function):
    """Ties a loss computed outside autograd to `rows @ weight.T`, given its gradient by those logits."""

    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, gradient: Tensor, loss: Tensor) -> Tensor:
        context.save_for_backward(rows, weight, gradient)
        return loss.clone()

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, Tensor, None, None]:
        rows, weight, gradient = context.saved_tensors
        return (gradient @ weight) * upstream, gradient.T @ (rows * upstream), None, None


class Logits:
    """One buffer, which holds the logits, then the probabilities, then the gradient."""

    def __init__(self, states: Tensor, projection: Tensor) -> None:
        self._rows = as_rows(states)
        self._weight = projection.to(self._rows.dtype)
        self._padded = self._rows.detach() @ self._weight.detach().T
        self.values = self._padded[: states.shape[:-1].numel()].unflatten(0, states.shape[:-1])

    def softmax(self) -> Tensor:
        return torch.softmax(self.values, -1, out=self.values)

    def as_gradient_of(self, loss: Tensor) -> Tensor:
        return _KnownGradient.apply(self._rows, self._weight, self._padded, loss)


def add_at(table: Tensor, columns: Tensor, amounts: Tensor) -> None:
    """`scatter_add_` would copy a bf16 table to float32 and back."""
    starts = torch.arange(0, table.numel(), table.shape[-1], device=table.device).view(*table.shape[:-1], 1)
    table.put_(starts + columns, amounts, accumulate=True)


def log_probabilities(table: Tensor, columns: Tensor) -> Tensor:
    """The table stays in the logits' precision, as their gradient must; only these few need float32."""
    return table.gather(-1, columns).float().clamp(min=torch.finfo(torch.float32).tiny).log()


def cross_entropy(
    states: Tensor, projection: Tensor, labels: Tensor, mask: Tensor, smoothing: float
) -> Tensor:
    """Label-smoothed, and summed. states [B, T, D], projection [V, D], labels and mask [B, T]."""
    if states.is_cpu:  # on a GPU, picking rows would make the host wait
        states, labels, mask = states[mask], labels[mask], mask[mask]
    # Zeroing padded states stops their gradient without a pass over the table.
    logits = Logits(states * mask[..., None], projection)
    with torch.no_grad():
        labels = labels[..., None]
        above_mean = logits.values.gather(-1, labels)[..., 0] - (states.float() * projection.mean(0)).sum(-1)
        table = logits.softmax()
        losses = smoothing * above_mean - log_probabilities(table, labels)[..., 0]
        table.sub_(smoothing / table.shape[-1])
        add_at(table, labels, torch.full_like(labels, smoothing - 1, dtype=table.dtype))
    return logits.as_gradient_of((losses * mask).sum())
