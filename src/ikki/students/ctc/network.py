"""A non-autoregressive Transformer trained with CTC (Libovický and Helcl, 2018).

Each encoder state is upsampled to a few frames, and each frame emits a piece or a blank.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ikki.nn.base import TranslationModel, append_end
from ikki.nn.layers import EncoderOutput, Linear, Shape, Stack, project
from ikki.students.ctc.loss import ctc
from ikki.students.ctc.ordering import Ordering, hinted, ordering_loss, reordered
from ikki.text.pieces import BLANK, PAD

# Export fits one from 0 to 2. With none, the checkpoint that happens to write the most would be chosen.
_VALIDATION_BLANK_PENALTY = 1.0


class CtcStudent(TranslationModel):
    """Its output layer is an adaptive softmax (Grave et al., 2017) over the pieces that the teacher wrote.

    The head holds the blank, the common pieces and the tail cluster. The tail holds the rare pieces, which
    are scored only where their cluster wins.
    """

    output_pieces: Tensor  # [outputs], the piece of each row of the projection: blank, common, rare

    def __init__(
        self,
        shape: Shape,
        frames_per_piece: int,
        common_pieces: list[int],
        rare_pieces: list[int],
        reorders: bool = False,
    ) -> None:
        super().__init__(shape)
        self.frames_per_piece = frames_per_piece
        self.head_size = 1 + len(common_pieces)
        self.expand = Linear(shape.width, frames_per_piece * shape.width)
        self.decoder = Stack(shape, shape.decoder_layers, attends_to_source=False)
        pieces = torch.tensor([BLANK, *common_pieces, *rare_pieces])
        self.register_buffer("output_pieces", pieces, persistent=False)
        self.output_embedding = nn.Embedding.from_pretrained(
            self.embedding.weight.detach()[pieces], freeze=False
        )
        self.gate = nn.Parameter(torch.zeros(shape.width))  # the tail cluster's row, by its stored name
        self.ordering = Ordering(shape) if reorders else None

    @torch.no_grad()
    def start_from(self, teacher: TranslationModel) -> None:
        super().start_from(teacher)
        self.output_embedding.weight.copy_(self.embedding.weight[self.output_pieces])
        self.output_embedding.weight[0] = 0  # the teacher learnt never to write a blank

    def projections(self) -> tuple[Tensor, Tensor]:
        """The head's weights, with the tail cluster last, and the tail's."""
        weight = self.output_embedding.weight
        return torch.cat([weight[: self.head_size], self.gate[None]]), weight[self.head_size :]

    def forward(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """The frames' states, [B, F, D], and their padding mask, [B, F]."""
        encoded = self.encode(source)
        return self._decode(reordered(encoded, self.ordering(encoded.states)) if self.ordering else encoded)

    def _decode(self, encoded: EncoderOutput) -> tuple[Tensor, Tensor]:
        frames = self.expand(encoded.states).unflatten(-1, (self.frames_per_piece, -1))  # [B, S, frames, D]
        frames = (frames + self.positions[: frames.shape[1], None]).flatten(1, 2)
        mask = encoded.mask.repeat_interleave(self.frames_per_piece, 1)
        return self.decoder(self.dropout(frames), mask), mask

    def loss(self, source: Tensor, target: Tensor, label_smoothing: float) -> Tensor:
        rows = self.rows_of(target, self.output_pieces)
        # Padding, and any piece of a dev reference that this student cannot write, moves to the end.
        rows = rows.gather(1, (rows == 0).int().argsort(dim=1, stable=True))
        encoded, lengths, loss = self.encode(source), (rows != 0).sum(1), self.positions.new_zeros(())
        if self.ordering:
            log_odds = self.ordering(encoded.states)
            observed = self.ordering.observed(append_end(source), target)
            loss = ordering_loss(log_odds, observed, lengths)
            encoded = reordered(encoded, hinted(log_odds, observed) if self.training else log_odds)
        states, mask = self._decode(encoded)
        return loss + ctc(states, *self.projections(), rows, mask, lengths)

    def best_pieces(self, states: Tensor, blank_penalty: float = 0) -> Tensor:
        """[B, F, D] -> [B, F]. A rare piece's probability is its own times its cluster's."""
        head, tail = (project(states, weight).float() for weight in self.projections())
        best_in_tail, tail_rows = tail.log_softmax(-1).max(-1)
        head[..., 0] -= blank_penalty
        head[..., -1] += best_in_tail
        first = head.argmax(-1)
        return self.output_pieces[first + tail_rows * (first == self.head_size)]

    def translate(self, source: Tensor, target_lengths: Tensor) -> list[list[int]]:
        states, mask = self(source)
        best = self.best_pieces(states, _VALIDATION_BLANK_PENALTY)
        kept = mask & (best != BLANK) & (best != F.pad(best, (1, -1), value=PAD))
        return [row[keep].tolist() for row, keep in zip(best.cpu(), kept.cpu(), strict=True)]
