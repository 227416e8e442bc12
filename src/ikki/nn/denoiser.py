"""The Transformer as a denoising autoencoder, for pre-training. Masked target positions take no loss."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ikki.nn.base import append_end
from ikki.nn.layers import EncoderOutput, project
from ikki.nn.losses import cross_entropy
from ikki.nn.transformer import Transformer
from ikki.text.pieces import END, MASK, PAD, START


class Denoiser(Transformer):
    """As in the original MASS, the decoder runs only on unmasked pieces, at their original positions."""

    def loss(self, source: Tensor, target: Tensor, label_smoothing: float) -> Tensor:
        if source.is_cpu:
            states, labels = self._predict(source, target)
        else:  # on a GPU, packing would make the host wait
            states, labels = self._decode(self.encode(source), target)
        return cross_entropy(states, self.embedding.weight, labels, labels != PAD, label_smoothing)

    def score(self, source: Tensor, target: Tensor) -> tuple[int, float]:
        """How many of the target's unmasked pieces are predicted rightly, and their summed loss."""
        states, labels = self._predict(source, target)
        logits, labels = project(states[labels != END], self.embedding.weight).float(), labels[labels != END]
        return int((logits.argmax(-1) == labels).sum()), F.cross_entropy(
            logits, labels, reduction="sum"
        ).item()

    def _predict(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """The states that predict unmasked pieces, [N, D], and those pieces, [N]."""
        # Masked targets are half as long as whole ones, so each kind is decoded in a batch of its own.
        masked = (target == MASK).any(1)
        order, split = masked.int().argsort(stable=True), int((~masked).sum())
        encoded, target = self.encode(source[order]), target[order]
        groups = [
            self._decode(EncoderOutput(encoded.states[rows], encoded.mask[rows]), target[rows])
            for rows in (slice(split), slice(split, None))
            if len(target[rows])
        ]
        return (
            torch.cat([states[labels != PAD] for states, labels in groups]),
            torch.cat([labels[labels != PAD] for _, labels in groups]),
        )

    def _decode(self, encoded: EncoderOutput, target: Tensor) -> tuple[Tensor, Tensor]:
        """States, [B, T, D], and labels, [B, T], with the unmasked pieces first and `PAD` for the others."""
        previous, labels = F.pad(target, (1, 0), value=START), append_end(target)
        predicted = (labels != PAD) & (labels != MASK) & ~((labels == END) & (previous == MASK))
        position_ids = (~predicted).int().argsort(dim=1, stable=True)
        if target.is_cpu:
            position_ids = position_ids[:, : int(predicted.sum(1).max())]
        states = self.decoder(
            self.embed(previous.gather(1, position_ids), position_ids),
            None,
            encoded,
            position_ids=position_ids,
        )
        return states, labels.masked_fill(~predicted, PAD).gather(1, position_ids)
