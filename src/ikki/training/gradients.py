"""Gradient accumulation and data parallelism. An update's gradient does not depend on the number of ranks."""

from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from ikki.corpus.batches import Batch, Position
from ikki.nn.base import Trainable
from ikki.training.hardware import Hardware
from ikki.training.validation import to_device


class _Loss(nn.Module):
    """The loss as a `forward`, which is all that DistributedDataParallel wraps."""

    def __init__(self, model: Trainable, label_smoothing: float) -> None:
        super().__init__()
        self.model, self._label_smoothing = model, label_smoothing

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        return self.model.loss(source, target, self._label_smoothing)


class Gradients:
    def __init__(self, model: Trainable, label_smoothing: float, seed: int, hardware: Hardware) -> None:
        self._seed, self._hardware, self._ranks = seed, hardware, hardware.ranks
        self._loss: nn.Module = _Loss(model, label_smoothing)
        if self._ranks.size > 1:
            self._loss = DistributedDataParallel(self._loss)
            # No buffer changes. The argument for this has different names in torch's versions.
            self._loss.broadcast_buffers = False

    def accumulate(self, drawn: list[tuple[Batch, Position]]) -> Tensor:
        """Every rank is given the whole update. Returns this rank's estimate of the loss for each piece."""
        pieces, shares = sum(batch.target_pieces for batch, _ in drawn), self._shares(drawn)
        total = torch.zeros((), device=self._hardware.device)
        for number, (batch, position, weight) in enumerate(shares, 1):
            # Dropout follows from the batch's place in the stream, so there is no generator to save.
            entropy = np.random.SeedSequence([self._seed, position.epoch, position.batch])
            torch.manual_seed(int(entropy.generate_state(1)[0]) + self._ranks.rank)
            more = isinstance(self._loss, DistributedDataParallel) and number < len(shares)
            with self._loss.no_sync() if more else nullcontext():  # type: ignore[operator]
                with self._hardware.autocast():
                    loss = self._loss(*to_device(batch, self._hardware.device)) * weight / pieces
                loss.backward()
            total += loss.detach()
        return total

    def _shares(self, drawn: list[tuple[Batch, Position]]) -> list[tuple[Batch, Position, int]]:
        """This rank's batches, and its rows of those left over. The weight undoes DDP's mean over ranks."""
        rank, size = self._ranks.rank, self._ranks.size
        whole = len(drawn) - len(drawn) % size
        shares = [(batch, position, size) for batch, position in drawn[rank:whole:size]]
        for batch, position in drawn[whole:]:
            # A rank that gets no row must still take part, so it takes another's with no weight.
            rows = len(batch.source)
            shares.append((batch.rows(slice(rank % rows, None, size)), position, size * (rank < rows)))
        return shares
