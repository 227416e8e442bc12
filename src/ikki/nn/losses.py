"""Cross-entropy and CTC, each fused with the output projection.

Both have the gradient "softmax minus a sparse target" with respect to the logits. Writing it out keeps one
[positions, vocabulary] table in memory where autograd would make five, and a CPU spends its time on those.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ikki.nn.layers import as_rows

TAIL_THRESHOLD = 0.01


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


class _Logits:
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


def _add_at(table: Tensor, columns: Tensor, amounts: Tensor) -> None:
    """`scatter_add_` would copy a bf16 table to float32 and back."""
    starts = torch.arange(0, table.numel(), table.shape[-1], device=table.device).view(*table.shape[:-1], 1)
    table.put_(starts + columns, amounts, accumulate=True)


def _log_probabilities(table: Tensor, columns: Tensor) -> Tensor:
    """The table stays in the logits' precision, as their gradient must; only these few need float32."""
    return table.gather(-1, columns).float().clamp(min=torch.finfo(torch.float32).tiny).log()


def cross_entropy(
    states: Tensor, projection: Tensor, labels: Tensor, mask: Tensor, smoothing: float
) -> Tensor:
    """Label-smoothed, and summed. states [B, T, D], projection [V, D], labels and mask [B, T]."""
    if states.is_cpu:  # on a GPU, picking rows would make the host wait
        states, labels, mask = states[mask], labels[mask], mask[mask]
    # Zeroing padded states stops their gradient without a pass over the table.
    logits = _Logits(states * mask[..., None], projection)
    with torch.no_grad():
        labels = labels[..., None]
        above_mean = logits.values.gather(-1, labels)[..., 0] - (states.float() * projection.mean(0)).sum(-1)
        table = logits.softmax()
        losses = smoothing * above_mean - _log_probabilities(table, labels)[..., 0]
        table.sub_(smoothing / table.shape[-1])
        _add_at(table, labels, torch.full_like(labels, smoothing - 1, dtype=table.dtype))
    return logits.as_gradient_of((losses * mask).sum())


def ctc(
    states: Tensor, head: Tensor, tail: Tensor, labels: Tensor, mask: Tensor, label_counts: Tensor
) -> Tensor:
    """Summed CTC loss; a target that does not fit its frames adds nothing.

    states [B, F, D], mask [B, F], labels [B, T]. The output layer is an adaptive softmax: `head`, [C + 1, D],
    scores the blank, the other labels below C, and last the tail cluster. Label C + r has the cluster's
    probability times that of row r of `tail`. Where the cluster's is under `TAIL_THRESHOLD`, the tail
    counts as uniform, which saves scoring it.
    """
    head_logits, cluster = _Logits(states, head), len(head) - 1
    with torch.no_grad():
        head_table = head_logits.softmax()
        # Alignment needs only the blank and the sentence's own labels, so hand torch just those columns.
        columns = F.pad(labels, (1, 0))[:, None, :].expand(-1, states.shape[1], -1)  # [B, F, T + 1]
        head_columns, in_tail = columns.clamp(max=cluster), columns >= cluster
        likely = mask & (head_table[..., cluster] >= TAIL_THRESHOLD)
    scored = likely if states.is_cpu else ...  # on a GPU, picking rows would make the host wait
    tail_logits = _Logits(states[scored], tail)
    with torch.no_grad():
        tail_table, tail_columns = tail_logits.softmax(), (columns[scored] - cluster).clamp(min=0)
        within_tail = torch.zeros_like(columns, dtype=torch.float32)
        within_tail[scored] = _log_probabilities(tail_table, tail_columns)
        within_tail = torch.where(likely[..., None], within_tail, -math.log(len(tail)))
        narrow = _log_probabilities(head_table, head_columns) + in_tail * within_tail
    losses, posterior = _align(narrow, labels, mask, label_counts)
    with torch.no_grad():
        for table, at, shares in (
            (head_table, head_columns, posterior),
            (tail_table, tail_columns, (in_tail * likely[..., None] * posterior)[scored]),
        ):
            table.mul_(shares.sum(-1, keepdim=True).to(table.dtype))
            _add_at(table, at, -shares.to(table.dtype))
    loss = losses.sum()
    return head_logits.as_gradient_of(loss) + tail_logits.as_gradient_of(torch.zeros_like(loss))


def _align(narrow: Tensor, labels: Tensor, mask: Tensor, label_counts: Tensor) -> tuple[Tensor, Tensor]:
    """Each sentence's loss, and the posterior probability that each frame emits each of `narrow`'s columns."""
    # Equal labels must share a column: each points at its first occurrence.
    first_occurrence = (labels[:, :, None] == labels[:, None, :]).int().argmax(-1) + 1
    with torch.enable_grad():
        narrow.requires_grad_()
        losses = F.ctc_loss(
            narrow.transpose(0, 1), first_occurrence, mask.sum(1), label_counts, reduction="none"
        )
        (gradient,) = torch.autograd.grad(losses.sum(), narrow)
    fits = ~losses.isinf()  # NaN must reach the trainer
    # torch's CTC gradient is already "probability minus posterior", as if taken before a softmax.
    posterior = torch.where((mask & fits[:, None])[..., None], narrow.detach().exp() - gradient, 0)
    return torch.where(fits, losses.detach(), 0), posterior
