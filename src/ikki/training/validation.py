"""Scoring a model on the dev set while it trains."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ikki.corpus.batches import Pairs
from ikki.corpus.sentences import Indices
from ikki.evaluation.scores import bleu
from ikki.nn.base import TranslationModel
from ikki.text.pieces import PAD
from ikki.text.subwords import Tokenizer

_BATCH_TOKENS = 2_048


def load_batch(pairs: Pairs, indices: Indices, device: torch.device) -> tuple[Tensor, Tensor]:
    source, target = (
        torch.from_numpy(side.padded(indices)).to(device) for side in (pairs.source, pairs.target)
    )
    return source, target


@dataclass(frozen=True)
class DevSet:
    pairs: Pairs
    tokenizer: Tokenizer
    language: str

    @torch.no_grad()
    def score(self, model: TranslationModel) -> tuple[float, float]:
        """Greedy BLEU, and the loss for each target piece."""
        model.eval()
        hypotheses: list[str] = []
        references: list[str] = []
        loss = 0.0
        for indices in self.pairs.batches(np.arange(len(self.pairs)), _BATCH_TOKENS):
            source, target = load_batch(self.pairs, indices, model.positions.device)
            loss += model.loss(source, target, label_smoothing=0.0).item()
            hypotheses += map(self.tokenizer.decode, model.translate(source, (target != PAD).sum(1)))
            references += (self.tokenizer.decode(self.pairs.target[index]) for index in indices)
        return bleu(hypotheses, references, self.language), loss / int(self.pairs.target.lengths.sum())
