"""The non-autoregressive Transformer of Zhou and Keung (2020), sections 2.2 and 2.3.

Its decoder's input is a Gaussian soft copy of the encoder's states.
"""

import math

import torch
from torch import Tensor, nn

from ikki.nn.base import TranslationModel
from ikki.nn.layers import Shape, Stack, project
from ikki.nn.losses import cross_entropy
from ikki.text.pieces import PAD


def soft_copy_weights(
    source_mask: Tensor, target_lengths: Tensor, length: int, log_sigma: Tensor, normalise: bool
) -> Tensor:
    """K(i, t), the density at source position i of a Gaussian centred on t·T/T′, as [B, T′, S].

    Positions count from 1, so that the last target position is centred on the last source position.
    """
    device = source_mask.device
    sources = torch.arange(1, source_mask.shape[1] + 1, device=device)
    targets = torch.arange(1, length + 1, device=device)
    centres = targets * (source_mask.sum(1) / target_lengths)[:, None]  # [B, T′]
    exponents = -0.5 * ((sources - centres[..., None]) / log_sigma.exp()).square()
    exponents = exponents.masked_fill(~source_mask[:, None, :], -math.inf)
    if normalise:
        return exponents.softmax(-1)
    return (exponents - log_sigma).exp() / math.sqrt(2 * math.pi)


class SoftCopyStudent(TranslationModel):
    needs_target_length = True

    def __init__(self, shape: Shape, normalise_kernel: bool) -> None:
        super().__init__(shape)
        self.normalise_kernel = normalise_kernel
        self.log_sigma = nn.Parameter(torch.zeros(()))
        self.decoder = Stack(shape, shape.decoder_layers, attends_to_source=True)

    def forward(
        self, source: Tensor, target_lengths: Tensor, length: int | None = None
    ) -> tuple[Tensor, Tensor]:
        """The target positions' states, [B, T′, D], and their padding mask, [B, T′].

        `length` is T′. Reading it from `target_lengths` makes the host wait for a GPU.
        """
        encoded, length = self.encode(source), length or int(target_lengths.max())
        weights = soft_copy_weights(
            encoded.mask, target_lengths, length, self.log_sigma, self.normalise_kernel
        )
        mask = torch.arange(length, device=source.device) < target_lengths[:, None]
        copied = self.dropout(weights @ encoded.states)
        return self.decoder(copied, mask, encoded, positions=self.positions[:length]), mask

    def loss(self, source: Tensor, target: Tensor, label_smoothing: float) -> Tensor:
        states, mask = self(source, (target != PAD).sum(1), target.shape[1])
        return cross_entropy(states, self.embedding.weight, target, mask, label_smoothing)

    def translate(self, source: Tensor, target_lengths: Tensor) -> list[list[int]]:
        states, mask = self(source, target_lengths)
        best = project(states, self.embedding.weight).argmax(-1)
        return [
            row[keep].unique_consecutive().tolist() for row, keep in zip(best.cpu(), mask.cpu(), strict=True)
        ]
