"""Piece ids on disk: `NAME.ids` holds every sentence end to end, and `NAME.lengths` says where they part."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ikki.files import replacing
from ikki.text.pieces import PAD

Indices = NDArray[np.int64]


def _paths(stem: Path) -> tuple[Path, Path]:
    return stem.with_name(f"{stem.name}.ids"), stem.with_name(f"{stem.name}.lengths")


@contextmanager
def writing_sentences(stem: Path) -> Iterator[Callable[[Sequence[int]], None]]:
    """Yield a function that appends a sentence. The lengths appear last, and only if all went well."""
    ids_path, lengths_path = _paths(stem)
    with (
        replacing(lengths_path) as lengths_temporary,
        replacing(ids_path) as ids_temporary,
        lengths_temporary.open("wb") as lengths,
        ids_temporary.open("wb") as ids,
    ):

        def append(sentence: Sequence[int]) -> None:
            ids.write(array("i", sentence))
            lengths.write(array("i", [len(sentence)]))

        yield append


class Sentences:
    """A memory-mapped, read-only list of sentences."""

    def __init__(self, stem: Path) -> None:
        ids_path, lengths_path = _paths(stem)
        self.lengths: Indices = np.fromfile(lengths_path, np.int32).astype(np.int64)
        self._starts = np.cumsum(self.lengths) - self.lengths
        # An empty file cannot be mapped.
        self._ids = np.asarray(
            np.memmap(ids_path, np.int32, "r") if self.lengths.any() else np.empty(0, np.int32)
        )

    @staticmethod
    def exist(stem: Path) -> bool:
        return _paths(stem)[1].exists()

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int) -> list[int]:
        start = self._starts[index]
        return self._ids[start : start + self.lengths[index]].tolist()

    def __iter__(self) -> Iterator[list[int]]:
        return (self[index] for index in range(len(self)))

    def piece_counts(self) -> Counter[int]:
        counts: Counter[int] = Counter()
        chunk = 1 << 22  # `unique` copies what it sorts
        for start in range(0, len(self._ids), chunk):
            pieces, numbers = np.unique(self._ids[start : start + chunk], return_counts=True)
            counts.update(dict(zip(pieces.tolist(), numbers.tolist(), strict=True)))
        return counts

    def padded(self, indices: Indices) -> Indices:
        """[sentences, longest]."""
        mask = np.arange(self.lengths[indices].max()) < self.lengths[indices, None]
        rows, columns = mask.nonzero()
        batch = np.full(mask.shape, PAD, np.int64)
        batch[mask] = self._ids[self._starts[indices][rows] + columns]
        return batch
