"""The autoregressive Transformer, with one embedding table for source, target and output."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ikki.nn.base import TranslationModel, append_end
from ikki.nn.layers import Cache, Encoded, Shape, Stack, project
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
        written = source.new_full((len(source), output_limit(source.shape[1])), END)
        rows = torch.arange(len(source), device=source.device)  # of `written`, still being decoded
        for position in range(written.shape[1]):
            states = self.decoder(self.embed(latest, position), None, encoded, caches)
            latest = project(states, self.embedding.weight).argmax(-1)
            written[rows, position] = latest[:, 0]
            going = latest[:, 0] != END
            if not going.any():
                break
            if not going.all():  # or one looping sentence would keep the whole batch at work
                rows, latest, caches = rows[going], latest[going], [cache.select(going) for cache in caches]
                encoded = Encoded(encoded.states[going], encoded.real[going])
        return [[piece for piece in row if piece not in (END, PAD)] for row in written.tolist()]
