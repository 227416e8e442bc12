"""The autoregressive Transformer, with one embedding table for source, target and output."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn import functional as F

from ikki.nn.base import TranslationModel, append_end, inherit
from ikki.nn.layers import EncoderOutput, KeyValueCache, Shape, Stack, project
from ikki.nn.losses import cross_entropy
from ikki.text.pieces import END, PAD, START, UNKNOWN, output_limit


class Transformer(TranslationModel):
    output_pieces: Tensor  # [outputs], the piece of each row of the projection

    def __init__(self, shape: Shape, target_pieces: list[int] | None = None) -> None:
        """A student's output layer is cut down to `target_pieces`."""
        super().__init__(shape)
        self.decoder = Stack(shape, shape.decoder_layers, attends_to_source=True)
        self.write_only(range(shape.vocabulary_size) if target_pieces is None else target_pieces)

    def write_only(self, pieces: Iterable[int]) -> None:
        written = torch.tensor(sorted({PAD, UNKNOWN, START, END, *pieces}))
        self.register_buffer("output_pieces", written, persistent=False)

    def start_from(self, teacher: TranslationModel) -> None:
        assert isinstance(teacher, Transformer)
        super().start_from(teacher)
        inherit(self.decoder, teacher.decoder)

    def projection(self) -> Tensor:
        whole = len(self.output_pieces) == self.shape.vocabulary_size
        return self.embedding.weight if whole else self.embedding(self.output_pieces)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """The states that predict each target piece and then the end token, [B, T + 1, D]."""
        return self.decoder(self.embed(F.pad(target, (1, 0), value=START)), None, self.encode(source))

    def loss(self, source: Tensor, target: Tensor, label_smoothing: float) -> Tensor:
        # Row 0 is the padding's, so a piece of a dev reference that a student cannot write is left out too.
        rows = self.rows_of(append_end(target), self.output_pieces)
        return cross_entropy(self(source, target), self.projection(), rows, rows != 0, label_smoothing)

    def translate(self, source: Tensor, target_lengths: Tensor) -> list[list[int]]:
        encoded, projection = self.encode(source), self.projection()
        caches = [KeyValueCache() for _ in self.decoder.layers]
        latest = source.new_full((len(source), 1), START)
        written = source.new_full((len(source), output_limit(source.shape[1])), END)
        rows = torch.arange(len(source), device=source.device)  # of `written`, still being decoded
        for position, position_id in enumerate(torch.arange(written.shape[1], device=source.device)[:, None]):
            states = self.decoder(
                self.embed(latest, position_id), None, encoded, caches, position_ids=position_id
            )
            latest = self.output_pieces[project(states, projection).argmax(-1)]
            written[rows, position] = latest[:, 0]
            going = latest[:, 0] != END
            if not going.any():
                break
            if not going.all():  # or one looping sentence would keep the whole batch at work
                rows, latest, caches = rows[going], latest[going], [cache.select(going) for cache in caches]
                encoded = EncoderOutput(encoded.states[going], encoded.mask[going])
        return [[piece for piece in row if piece not in (END, PAD)] for row in written.tolist()]
