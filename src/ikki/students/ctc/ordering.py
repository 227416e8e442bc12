"""Learnt pre-ordering: the encoder's states are sorted into the target's word order, since CTC is monotonic.

Shapes: B sentences, S source positions with the end token, T target positions, K translations of a piece.
"""

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional as F

from ikki.nn.layers import EncoderOutput, Linear, Shape
from ikki.text.pieces import PAD

_KEY_WIDTH = 64
_LOSS_WEIGHT = 2  # against CTC's
_HINT_WEIGHT = 3
_NULL_PROBABILITY = 0.01  # that a target piece translates nothing that the table knows


class Ordering(nn.Module):
    """A pairwise ranker: of every two source pieces, whose translation comes first."""

    # The IBM Model 1 table that supervises it, each [vocabulary, K]. Only training reads it.
    table_pieces: Tensor
    table_probabilities: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.earlier_later = Linear(shape.width, 2 * _KEY_WIDTH, gain=0.3)
        self.learn_from(torch.full((shape.vocabulary_size, 1), PAD), torch.zeros(shape.vocabulary_size, 1))

    def learn_from(self, pieces: ArrayLike, probabilities: ArrayLike) -> None:
        self.register_buffer("table_pieces", torch.as_tensor(pieces), persistent=False)
        self.register_buffer("table_probabilities", torch.as_tensor(probabilities), persistent=False)

    def forward(self, states: Tensor) -> Tensor:
        """[B, S, D] -> [B, S, S], the log-odds that the row's piece comes before the column's."""
        earlier, later = self.earlier_later(states).float().chunk(2, -1)
        with torch.autocast(states.device.type, enabled=False):
            scores = earlier @ later.mT
        return scores - scores.mT

    def observed(self, source: Tensor, target: Tensor) -> Tensor:
        """[B, S, S]: how many pairs of target pieces put the row's piece before the column's."""
        matches = self.table_pieces[source][:, :, None] == target[:, None, :, None]  # [B, S, T, K]
        probabilities = (matches * self.table_probabilities[source][:, :, None]).sum(-1)
        aligned = probabilities / (probabilities.sum(1, keepdim=True) + _NULL_PROBABILITY)  # [B, S, T]
        with torch.autocast(source.device.type, enabled=False):
            return (aligned.cumsum(-1) - aligned) @ aligned.mT


def ordering_loss(log_odds: Tensor, observed: Tensor, target_lengths: Tensor) -> Tensor:
    """Summed over the batch. Pairs grow as the square of the length, so each sentence's is divided by it."""
    losses = (observed * F.softplus(-log_odds)).sum((1, 2)) / target_lengths.clamp(min=1)
    return _LOSS_WEIGHT * losses.sum()


def hinted(log_odds: Tensor, observed: Tensor) -> Tensor:
    """Soft teacher forcing towards this target's order, so that the decoder learns to follow the sort."""
    return log_odds + _HINT_WEIGHT * (observed - observed.mT)


def reordered(encoded: EncoderOutput, log_odds: Tensor) -> EncoderOutput:
    """Sorted by how many pieces are expected before each. Padding stays at the end."""
    ranks = (log_odds.detach().sigmoid() * encoded.mask[..., None]).sum(1)
    order = ranks.masked_fill(~encoded.mask, torch.inf).argsort(dim=1, stable=True)
    return EncoderOutput(encoded.states.take_along_dim(order[..., None], 1), encoded.mask)
