"""Scoring a model while it trains."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt
from statistics import fmean
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from ikki.corpus.batches import Batch, Pairs
from ikki.evaluation.scores import bleu
from ikki.nn.base import Trainable, TranslationModel
from ikki.nn.denoiser import Denoiser
from ikki.text.pieces import PAD
from ikki.text.subwords import Tokenizer

BATCH_TOKENS = 2_048

Scores = dict[str, float]


def to_device(batch: Batch, device: torch.device) -> tuple[Tensor, Tensor]:
    source, target = torch.from_numpy(batch.source), torch.from_numpy(batch.target)
    if device.type == "cuda":  # a copy from unpinned memory makes the host wait
        source, target = source.pin_memory(), target.pin_memory()
    return source.to(device, non_blocking=True), target.to(device, non_blocking=True)


def _batches(model: TranslationModel, pairs: Pairs) -> Iterator[tuple[list[int], Tensor, Tensor]]:
    for indices in pairs.batches(np.arange(len(pairs)), BATCH_TOKENS):
        yield indices.tolist(), *to_device(pairs.load(indices), model.positions.device)


def mean_loss(model: TranslationModel, pairs: Pairs) -> float:
    """The loss for each target piece, with no label smoothing."""
    total = sum(model.loss(source, target, 0.0).item() for _, source, target in _batches(model, pairs))
    return total / max(int(pairs.target.lengths.sum()), 1)


def translations(model: TranslationModel, pairs: Pairs) -> list[list[int]]:
    """Greedy, in order. A model that needs a length is given the gold one."""
    written: dict[int, list[int]] = {}
    for indices, source, target in _batches(model, pairs):
        written.update(zip(indices, model.translate(source, (target != PAD).sum(1)), strict=True))
    return [written[index] for index in range(len(pairs))]


class Validator(Protocol):
    def score(self, model: Trainable) -> Scores:
        """The first score chooses the checkpoint, and higher is better. `loss` is for each target piece."""


@dataclass(frozen=True)
class DevSet:
    pairs: Pairs
    tokenizer: Tokenizer
    language: str

    def score(self, model: Trainable) -> Scores:
        assert isinstance(model, TranslationModel)
        hypotheses = list(map(self.tokenizer.decode, translations(model, self.pairs)))
        references = list(map(self.tokenizer.decode, self.pairs.target))
        return {"bleu": bleu(hypotheses, references, self.language), "loss": mean_loss(model, self.pairs)}


@dataclass(frozen=True)
class TwoDomains:
    """For adapting. The geometric mean weighs a share lost in one domain as a share gained in the other."""

    new: Validator
    old: Validator

    def score(self, model: Trainable) -> Scores:
        new, old = self.new.score(model), self.old.score(model)
        return {"both_bleu": sqrt(new["bleu"] * old["bleu"]), **new, "old_bleu": old["bleu"]}


@dataclass(frozen=True)
class HeldOutText:
    """Pre-training's dev set. Accuracy is over unmasked pieces, since predicting a mask is free."""

    tasks: dict[str, list[Batch]]

    def score(self, model: Trainable) -> Scores:
        assert isinstance(model, Denoiser)
        accuracies, losses = {}, []
        for task, batches in self.tasks.items():
            scored = [model.score(*to_device(batch, model.positions.device)) for batch in batches]
            right, loss = np.sum(scored, 0) / sum(batch.target_pieces for batch in batches)
            accuracies[task] = 100 * float(right)
            losses.append(loss)
        return {"accuracy": fmean(accuracies.values()), "loss": fmean(losses), **accuracies}
