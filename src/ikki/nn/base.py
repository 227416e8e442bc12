"""The base of every model: embeddings, an encoder, and the two methods that the trainer calls."""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from ikki.nn.layers import Dropout, EncoderOutput, Shape, Stack
from ikki.nn.positions import sinusoids
from ikki.text.pieces import END, MASK, MAX_POSITIONS, PAD


def append_end(ids: Tensor) -> Tensor:
    """Put the end token after each padded sentence: [B, T] -> [B, T + 1]."""
    lengths = (ids != PAD).sum(1, keepdim=True)
    return nn.functional.pad(ids, (0, 1), value=PAD).scatter(1, lengths, END)


@torch.no_grad()
def inherit(student: nn.Module, teacher: nn.Module) -> None:
    """Copy the weights that both have. A narrower student takes evenly spaced rows and columns.

    Even spacing thins every head alike, and keeps each position sinusoid near its old frequency.
    """
    given = teacher.state_dict()
    for name, weight in student.state_dict().items():
        if name in given:
            sizes = zip(weight.shape, given[name].shape, strict=True)
            kept = [torch.arange(narrow) * wide // narrow for narrow, wide in sizes]
            weight.copy_(given[name][torch.meshgrid(kept, indexing="ij")])


class Trainable(nn.Module, ABC):
    """All that the trainer asks of a model."""

    @abstractmethod
    def loss(self, source: Tensor, target: Tensor, label_smoothing: float) -> Tensor:
        """The batch's loss, summed over its tokens."""


class TranslationModel(Trainable):
    """Sentences come in and go out as bare piece ids, padded on the right with `PAD`."""

    positions: Tensor
    decoder: Stack
    needs_target_length = False  # whether `translate` must be told it

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = nn.Embedding(shape.vocabulary_size, shape.width)
        nn.init.normal_(self.embedding.weight, std=0.5 / math.sqrt(shape.width))
        self.register_buffer("positions", sinusoids(MAX_POSITIONS, shape.width), persistent=False)
        self.dropout = Dropout(shape.dropout)
        self.encoder = Stack(shape, shape.encoder_layers, attends_to_source=False)

    def embed(self, ids: Tensor, position_ids: Tensor | None = None) -> Tensor:
        """[B, T] -> [B, T, D]. `position_ids` default to 0, 1, 2 and so on."""
        if self.training and self.shape.piece_dropout:
            ids = ids.masked_fill(torch.rand(ids.shape, device=ids.device) < self.shape.piece_dropout, MASK)
        states = self.embedding(ids) * math.sqrt(self.shape.width)
        if not self.shape.rotary:
            states = states + (
                self.positions[: ids.shape[1]] if position_ids is None else self.positions[position_ids]
            )
        return self.dropout(states)

    def encode(self, source: Tensor) -> EncoderOutput:
        source = append_end(source)
        mask = source != PAD
        return EncoderOutput(self.encoder(self.embed(source), mask), mask)

    def rows_of(self, ids: Tensor, pieces: Tensor) -> Tensor:
        """Each id's row in an output layer cut down to `pieces`; 0 if it has none."""
        rows = ids.new_zeros(self.shape.vocabulary_size)
        rows[pieces] = torch.arange(len(pieces), device=ids.device)
        return rows[ids]

    @torch.no_grad()
    def start_from(self, teacher: "TranslationModel") -> None:
        """Initialise the embeddings and the encoder from the teacher's."""
        inherit(self.embedding, teacher.embedding)
        self.embedding.weight.mul_(math.sqrt(teacher.shape.width / self.shape.width))  # see `embed`
        inherit(self.encoder, teacher.encoder)

    @abstractmethod
    def translate(self, source: Tensor, target_lengths: Tensor) -> list[list[int]]:
        """Greedy translations, for validation."""
