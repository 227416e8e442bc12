"""The Transformer as pre-training runs it: on targets whose masks stand for pieces not to be written."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ikki.nn.base import append_end
from ikki.nn.layers import Encoded, project
from ikki.nn.losses import cross_entropy
from ikki.nn.transformer import Transformer
from ikki.text.pieces import END, MASK, PAD, START


class Denoiser(Transformer):
    """As in the original MASS, the decoder skips the masks, and real pieces keep their positions."""

    def loss(self, source: Tensor, target: Tensor, label_smoothing: float) -> Tensor:
        if source.is_cpu:
            states, labels = self._predict(source, target)
        else:  # on a GPU, packing would make the host wait
            states, labels = self._decode(self.encode(source), target)
        return cross_entropy(states, self.embedding.weight, labels, labels != PAD, label_smoothing)

    def score(self, source: Tensor, target: Tensor) -> tuple[int, float]:
        """How many of the target's real pieces are predicted rightly, and their summed loss."""
        states, labels = self._predict(source, target)
        logits, labels = project(states[labels != END], self.embedding.weight).float(), labels[labels != END]
        return int((logits.argmax(-1) == labels).sum()), F.cross_entropy(
            logits, labels, reduction="sum"
        ).item()

    def _predict(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """The states that predict real pieces, [N, D], and those pieces, [N]."""
        # Masked targets are half as long as whole ones, so each kind is decoded in a batch of its own.
        masked = (target == MASK).any(1)
        order, split = masked.int().argsort(stable=True), int((~masked).sum())
        encoded, target = self.encode(source[order]), target[order]
        groups = [
            self._decode(Encoded(encoded.states[rows], encoded.real[rows]), target[rows])
            for rows in (slice(split), slice(split, None))
            if len(target[rows])
        ]
        return (
            torch.cat([states[labels != PAD] for states, labels in groups]),
            torch.cat([labels[labels != PAD] for _, labels in groups]),
        )

    def _decode(self, encoded: Encoded, target: Tensor) -> tuple[Tensor, Tensor]:
        """States, [B, T, D], and labels, [B, T], with the real pieces first and `PAD` for the others."""
        previous, labels = F.pad(target, (1, 0), value=START), append_end(target)
        real = (labels != PAD) & (labels != MASK) & ~((labels == END) & (previous == MASK))
        places = (~real).int().argsort(dim=1, stable=True)
        if target.is_cpu:
            places = places[:, : int(real.sum(1).max())]
        states = self.decoder(self.embed(previous.gather(1, places), places), None, encoded, places=places)
        return states, labels.masked_fill(~real, PAD).gather(1, places)
