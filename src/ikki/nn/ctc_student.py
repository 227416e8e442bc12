"""The CTC student: each source state becomes a few frames, and each frame a piece or a blank."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ikki.nn.base import TranslationModel
from ikki.nn.layers import Linear, Shape, Stack, project
from ikki.nn.losses import ctc
from ikki.text.pieces import BLANK, PAD


class CtcStudent(TranslationModel):
    output_pieces: Tensor  # [outputs], the piece id of each row of the projection; the blank comes first

    def __init__(self, shape: Shape, frames_per_piece: int, target_pieces: list[int]) -> None:
        """Only `target_pieces` can be written: the rest of a shared vocabulary is wasted arithmetic."""
        super().__init__(shape)
        self.frames_per_piece = frames_per_piece
        self.expand = Linear(shape.width, frames_per_piece * shape.width)
        self.decoder = Stack(shape, shape.decoder_layers, attends_to_source=False)
        self.register_buffer("output_pieces", torch.tensor([BLANK, *target_pieces]), persistent=False)
        self.output_embedding = nn.Embedding.from_pretrained(
            self.embedding.weight.detach()[self.output_pieces], freeze=False
        )

    @torch.no_grad()
    def start_from(self, teacher: TranslationModel) -> None:
        super().start_from(teacher)
        self.output_embedding.weight.copy_(teacher.embedding.weight[self.output_pieces])
        self.output_embedding.weight[0] = 0  # the teacher learnt never to write a blank

    def forward(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """The frames' states, [B, F, D], and which are real, [B, F]."""
        encoded = self.encode(source)
        frames = self.expand(encoded.states).unflatten(-1, (self.frames_per_piece, -1))  # [B, S, frames, D]
        frames = (frames + self.positions[: frames.shape[1], None]).flatten(1, 2)
        real = encoded.real.repeat_interleave(self.frames_per_piece, 1)
        return self.decoder(self.dropout(frames), real), real

    def loss(self, source: Tensor, target: Tensor, label_smoothing: float) -> Tensor:
        row_of_piece = source.new_zeros(self.shape.vocabulary_size)
        row_of_piece[self.output_pieces] = torch.arange(len(self.output_pieces), device=source.device)
        rows = row_of_piece[target]
        # Padding, and any piece of a dev reference that this student cannot write, moves to the end.
        rows = rows.gather(1, (rows == 0).int().argsort(dim=1, stable=True))
        states, real = self(source)
        return ctc(states, self.output_embedding.weight, rows, real, (rows != 0).sum(1))

    def translate(self, source: Tensor, target_lengths: Tensor) -> list[list[int]]:
        states, real = self(source)
        best = self.output_pieces[project(states, self.output_embedding.weight).argmax(-1)]
        kept = real & (best != BLANK) & (best != F.pad(best, (1, -1), value=PAD))
        return [row[keep].tolist() for row, keep in zip(best.cpu(), kept.cpu(), strict=True)]
