"""The dev score that a student's decoding is chosen by."""

from collections.abc import Sequence
from typing import NamedTuple

from sacrebleu.metrics import CHRF

from ikki.evaluation.scores import bleu_metric
from ikki.runtime.lexicon import MADE_UP
from ikki.runtime.modes import FAULTS
from ikki.text.languages import written_without_spaces
from ikki.text.segments import Result

# Points of BLEU or chrF, for each percent of all lines. Were it of the long lines alone, a corpus with few
# would have every translation padded for their sake.
_MADE_UP_WEIGHT, _CUT_SHORT_WEIGHT = 0.2, 0.5
_LONG = 60  # characters, or half as many in a script with no spaces
_CUT_SHORT = 0.6  # of the reference's length


class DevScores(NamedTuple):
    bleu: float
    chrf: float
    made_up: float  # the percentage of lines that hold a word that the lexicon refuses
    cut_short: float  # the percentage that have a long reference, and a far shorter translation

    @property
    def merit(self) -> float:
        """BLEU alone would favour leaving out hard words, and neither it nor chrF sees a non-word."""
        return self.bleu + self.chrf - _MADE_UP_WEIGHT * self.made_up - _CUT_SHORT_WEIGHT * self.cut_short


class DevJudge:
    def __init__(self, references: Sequence[str], language: str) -> None:
        self._metrics = bleu_metric(language, references), CHRF(references=[references])
        least = _LONG // 2 if written_without_spaces(language) else _LONG
        self._long = {place: len(line) for place, line in enumerate(references) if len(line) >= least}

    def __call__(self, results: Sequence[Result]) -> DevScores:
        bleu, chrf = (metric.corpus_score([each.text for each in results], None) for metric in self._metrics)
        cut = sum(len(results[place].text) < _CUT_SHORT * length for place, length in self._long.items())
        return DevScores(bleu.score, chrf.score, made_up_share(results), 100 * cut / len(results))


def made_up_share(results: Sequence[Result]) -> float:
    return 100 * sum(FAULTS[MADE_UP] in each.reasons for each in results) / len(results)
