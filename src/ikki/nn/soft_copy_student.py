"""The student of Zhou and Keung (2020), whose decoder reads a Gaussian soft copy of the encoder's states."""

import math

import torch
from torch import Tensor, nn

from ikki.nn.base import TranslationModel
from ikki.nn.layers import Shape, Stack, project
from ikki.nn.losses import cross_entropy
from ikki.text.pieces import PAD


def soft_copy_weights(
    source_real: Tensor, target_lengths: Tensor, length: int, log_sigma: Tensor, normalise: bool
) -> Tensor:
    """K(i, t), the density at source position i of a Gaussian centred on t·T/T′, as [B, T′, S].

    Positions count from 1, so that the last target position is centred on the last source position.
    """
    device = source_real.device
    sources = torch.arange(1, source_real.shape[1] + 1, device=device)
    targets = torch.arange(1, length + 1, device=device)
    centres = targets * (source_real.sum(1) / target_lengths)[:, None]  # [B, T′]
    exponents = -0.5 * ((sources - centres[..., None]) / log_sigma.exp()).square()
    exponents = exponents.masked_fill(~source_real[:, None, :], -math.inf)
    if normalise:
        return exponents.softmax(-1)
    return (exponents - log_sigma).exp() / math.sqrt(2 * math.pi)


class SoftCopyStudent(TranslationModel):
    def __init__(self, shape: Shape, normalise_kernel: bool) -> None:
        super().__init__(shape)
        self.normalise_kernel = normalise_kernel
        self.log_sigma = nn.Parameter(torch.zeros(()))
        self.decoder = Stack(shape, shape.decoder_layers, attends_to_source=True)

    def forward(
        self, source: Tensor, target_lengths: Tensor, length: int | None = None
    ) -> tuple[Tensor, Tensor]:
        """The target positions' states, [B, T′, D], and which are real, [B, T′].

        `length` is T′. Reading it from `target_lengths` makes the host wait for a GPU.
        """
        encoded, length = self.encode(source), length or int(target_lengths.max())
        weights = soft_copy_weights(
            encoded.real, target_lengths, length, self.log_sigma, self.normalise_kernel
        )
        real = torch.arange(length, device=source.device) < target_lengths[:, None]
        copied = self.dropout(weights @ encoded.states)
        return self.decoder(copied, real, encoded, positions=self.positions[:length]), real

    def loss(self, source: Tensor, target: Tensor, label_smoothing: float) -> Tensor:
        states, real = self(source, (target != PAD).sum(1), target.shape[1])
        return cross_entropy(states, self.embedding.weight, target, real, label_smoothing)

    def translate(self, source: Tensor, target_lengths: Tensor) -> list[list[int]]:
        states, real = self(source, target_lengths)
        best = project(states, self.embedding.weight).argmax(-1)
        return [
            row[keep].unique_consecutive().tolist() for row, keep in zip(best.cpu(), real.cpu(), strict=True)
        ]
