"""The CTC loss (Graves et al., 2006), fused with an adaptive softmax. `nn/losses.py` says why it is fused."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from ikki.nn.losses import Logits, add_at, log_probabilities

TAIL_THRESHOLD = 0.01


def ctc(
    states: Tensor, head: Tensor, tail: Tensor, labels: Tensor, mask: Tensor, label_counts: Tensor
) -> Tensor:
    """Summed CTC loss; a target that does not fit its frames adds nothing.

    states [B, F, D], mask [B, F], labels [B, T]. The output layer is an adaptive softmax: `head`, [C + 1, D],
    scores the blank, the other labels below C, and last the tail cluster. Label C + r has the cluster's
    probability times that of row r of `tail`. Where the cluster's is under `TAIL_THRESHOLD`, the tail
    counts as uniform, which saves scoring it.
    """
    head_logits, cluster = Logits(states, head), len(head) - 1
    with torch.no_grad():
        head_table = head_logits.softmax()
        # Alignment needs only the blank and the sentence's own labels, so hand torch just those columns.
        columns = F.pad(labels, (1, 0))[:, None, :].expand(-1, states.shape[1], -1)  # [B, F, T + 1]
        head_columns, in_tail = columns.clamp(max=cluster), columns >= cluster
        likely = mask & (head_table[..., cluster] >= TAIL_THRESHOLD)
    scored = likely if states.is_cpu else ...  # on a GPU, picking rows would make the host wait
    tail_logits = Logits(states[scored], tail)
    with torch.no_grad():
        tail_table, tail_columns = tail_logits.softmax(), (columns[scored] - cluster).clamp(min=0)
        within_tail = torch.zeros_like(columns, dtype=torch.float32)
        within_tail[scored] = log_probabilities(tail_table, tail_columns)
        within_tail = torch.where(likely[..., None], within_tail, -math.log(len(tail)))
        narrow = log_probabilities(head_table, head_columns) + in_tail * within_tail
    losses, posterior = _align(narrow, labels, mask, label_counts)
    with torch.no_grad():
        for table, at, shares in (
            (head_table, head_columns, posterior),
            (tail_table, tail_columns, (in_tail * likely[..., None] * posterior)[scored]),
        ):
            table.mul_(shares.sum(-1, keepdim=True).to(table.dtype))
            add_at(table, at, -shares.to(table.dtype))
    loss = losses.sum()
    return head_logits.as_gradient_of(loss) + tail_logits.as_gradient_of(torch.zeros_like(loss))


def _align(narrow: Tensor, labels: Tensor, mask: Tensor, label_counts: Tensor) -> tuple[Tensor, Tensor]:
    """Each sentence's loss, and the posterior that each frame emits each of `narrow`'s columns."""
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
