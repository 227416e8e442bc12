"""The dev score that a student's decoding is chosen by."""

from collections.abc import Sequence
from typing import NamedTuple

from sacrebleu.metrics import CHRF

from ikki.evaluation.scores import bleu_metric
from ikki.runtime.lexicon import MADE_UP
from ikki.runtime.modes import FAULTS
from ikki.text.segments import Result

_MADE_UP_WEIGHT = 0.2  # points of BLEU or chrF, for each percent of lines


class DevScores(NamedTuple):
    bleu: float
    chrf: float
    made_up: float  # the percentage of lines that hold a word that the lexicon refuses

    @property
    def merit(self) -> float:
        """BLEU alone would favour leaving out hard words, and neither it nor chrF sees a non-word."""
        return self.bleu + self.chrf - _MADE_UP_WEIGHT * self.made_up


class DevJudge:
    def __init__(self, references: Sequence[str], language: str) -> None:
        self._metrics = bleu_metric(language, references), CHRF(references=[references])

    def __call__(self, results: Sequence[Result]) -> DevScores:
        bleu, chrf = (metric.corpus_score([each.text for each in results], None) for metric in self._metrics)
        return DevScores(bleu.score, chrf.score, made_up_share(results))


def made_up_share(results: Sequence[Result]) -> float:
    return 100 * sum(FAULTS[MADE_UP] in each.reasons for each in results) / len(results)
