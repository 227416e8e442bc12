"""The autoregressive Transformer, with one embedding table for source, target and output."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ikki.nn.base import TranslationModel, append_end
from ikki.nn.layers import Cache, Shape, Stack, project
from ikki.nn.losses import cross_entropy
from ikki.text.pieces import END, PAD, START, output_limit


class Transformer(TranslationModel):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.decoder = Stack(shape, shape.decoder_layers, attends_to_source=True)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """The states that predict each target piece and then the end token, [B, T + 1, D]."""
        return self.decoder(self.embed(F.pad(target, (1, 0), value=START)), None, self.encode(source))

    def loss(self, source: Tensor, target: Tensor, label_smoothing: float) -> Tensor:
        labels = append_end(target)
        return cross_entropy(
            self(source, target), self.embedding.weight, labels, labels != PAD, label_smoothing
        )

    def translate(self, source: Tensor, target_lengths: Tensor) -> list[list[int]]:
        encoded = self.encode(source)
        caches = [Cache() for _ in self.decoder.layers]
        latest = source.new_full((len(source), 1), START)
        ended = torch.zeros_like(latest, dtype=torch.bool)
        written = []
        for position in range(output_limit(source.shape[1])):
            states = self.decoder(self.embed(latest, position), None, encoded, caches)
            latest = project(states, self.embedding.weight).argmax(-1)
            ended |= latest == END
            written.append(latest.masked_fill(ended, PAD))
            if ended.all():
                break
        return [[piece for piece in row if piece != PAD] for row in torch.cat(written, 1).tolist()]
