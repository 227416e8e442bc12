"""Scoring a model while it trains."""

from dataclasses import dataclass
from statistics import fmean
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from ikki.corpus.batches import Batch, Pairs
from ikki.evaluation.scores import bleu
from ikki.nn.base import TranslationModel
from ikki.nn.denoiser import Denoiser
from ikki.text.pieces import PAD
from ikki.text.subwords import Tokenizer

BATCH_TOKENS = 2_048

Scores = dict[str, float]


def to_device(batch: Batch, device: torch.device) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(batch.source).to(device), torch.from_numpy(batch.target).to(device)


class Validator(Protocol):
    def score(self, model: TranslationModel) -> Scores:
        """The first score chooses the checkpoint, and higher is better. `loss` is for each target piece."""


@dataclass(frozen=True)
class DevSet:
    pairs: Pairs
    tokenizer: Tokenizer
    language: str

    def score(self, model: TranslationModel) -> Scores:
        hypotheses: list[str] = []
        references: list[str] = []
        loss = 0.0
        for indices in self.pairs.batches(np.arange(len(self.pairs)), BATCH_TOKENS):
            source, target = to_device(self.pairs.load(indices), model.positions.device)
            loss += model.loss(source, target, label_smoothing=0.0).item()
            hypotheses += map(self.tokenizer.decode, model.translate(source, (target != PAD).sum(1)))
            references += (self.tokenizer.decode(self.pairs.target[index]) for index in indices)
        return {
            "bleu": bleu(hypotheses, references, self.language),
            "loss": loss / int(self.pairs.target.lengths.sum()),
        }


@dataclass(frozen=True)
class HeldOutText:
    """Pre-training's dev set. Accuracy is a percentage of real pieces, since predicting a mask is free."""

    tasks: dict[str, list[Batch]]

    def score(self, model: TranslationModel) -> Scores:
        assert isinstance(model, Denoiser)
        accuracies, losses = {}, []
        for task, batches in self.tasks.items():
            scored = [model.score(*to_device(batch, model.positions.device)) for batch in batches]
            right, loss = np.sum(scored, 0) / sum(batch.target_pieces for batch in batches)
            accuracies[task] = 100 * float(right)
            losses.append(loss)
        return {"accuracy": fmean(accuracies.values()), "loss": fmean(losses), **accuracies}
