"""Token-based batching, bucketed by length, in an order that depends on the seed alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Protocol

import numpy as np

from ikki.corpus.sentences import Indices, Sentences, writing_sentences
from ikki.text.pieces import PAD


@dataclass(frozen=True)
class Position:
    """Where in the stream of batches a run has got to."""

    epoch: int = 0
    batch: int = 0


@dataclass(frozen=True)
class Batch:
    source: Indices  # [sentences, longest], padded on the right
    target: Indices
    target_pieces: int  # those that the loss is taken over

    def rows(self, chosen: slice) -> "Batch":
        """Those rows, less the padding that they do not need. The count of pieces stays the whole batch's."""
        source, target = self.source[chosen], self.target[chosen]
        return Batch(source[:, (source != PAD).any(0)], target[:, (target != PAD).any(0)], self.target_pieces)


class TrainingData(Protocol):
    def stream(self, batch_tokens: int, seed: int, start: Position) -> Iterator[tuple[Batch, Position]]:
        """Endless shuffled batches, each with the position that follows it."""


def write_pairs(folder: Path, split: str, pairs: Iterable[tuple[list[int], list[int]]]) -> "Pairs":
    with (
        writing_sentences(folder / f"{split}.source") as write_source,
        writing_sentences(folder / f"{split}.target") as write_target,
    ):
        for source, target in pairs:
            write_source(source)
            write_target(target)
    return Pairs.open(folder, split)


@dataclass(frozen=True)
class Pairs:
    source: Sentences
    target: Sentences

    @classmethod
    def open(cls, folder: Path, split: str) -> "Pairs":
        return cls(Sentences(folder / f"{split}.source"), Sentences(folder / f"{split}.target"))

    def __len__(self) -> int:
        return len(self.source)

    def __iter__(self) -> Iterator[tuple[list[int], list[int]]]:
        return zip(self.source, self.target, strict=True)

    def pieces(self) -> dict[str, int]:
        return {"source": int(self.source.lengths.sum()), "target": int(self.target.lengths.sum())}

    def batches(self, indices: Indices, batch_tokens: int) -> list[Indices]:
        """Group pairs of like length, up to `batch_tokens` a side, padding and end tokens included."""
        source_lengths, target_lengths = self.source.lengths[indices], self.target.lengths[indices]
        # Target lengths rise and fall by turns, so they do not jump where the source length steps up.
        order = np.lexsort((np.where(source_lengths % 2, -target_lengths, target_lengths), source_lengths))
        indices, widths = indices[order], np.maximum(source_lengths, target_lengths)[order] + 1
        batches = []
        start = 0
        while start < len(indices):
            widest = np.maximum.accumulate(widths[start : start + batch_tokens // widths[start]])
            size = max(1, int(np.sum(widest * np.arange(1, len(widest) + 1) <= batch_tokens)))
            batches.append(indices[start : start + size])
            start += size
        return batches

    def load(self, indices: Indices) -> Batch:
        pieces = int(self.target.lengths[indices].sum())
        return Batch(self.source.padded(indices), self.target.padded(indices), pieces)

    def stream(self, batch_tokens: int, seed: int, start: Position) -> Iterator[tuple[Batch, Position]]:
        for epoch in count(start.epoch):
            random = np.random.default_rng([seed, epoch])
            batches = self.batches(random.permutation(len(self)), batch_tokens)
            order = random.permutation(len(batches))
            for index in range(start.batch if epoch == start.epoch else 0, len(batches)):
                yield self.load(batches[order[index]]), Position(epoch, index + 1)
