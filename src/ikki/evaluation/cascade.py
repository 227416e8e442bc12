"""What a cascade gains from each share of sentences that it sends on to the teacher."""

import random
from collections.abc import Sequence

import numpy as np

from ikki.evaluation.scores import bleu_metric
from ikki.runtime.manifest import Calibration

_SHARES = [twentieths / 20 for twentieths in range(21)]
_TOLERATED_BLEU = 0.3
_STANDARD_ERRORS = 1.64  # a one-sided bound of 95%
_FOLDS = 10


def cascade_curve(
    rated: Sequence[tuple[str, float]],
    teacher: Sequence[str],
    references: Sequence[str],
    language: str,
    at_random: bool = False,
) -> list[tuple[float, float]]:
    """Shares, each with the BLEU when the teacher redoes that many: the least sure, or any."""
    metric, order = bleu_metric(language, references), sorted(range(len(rated)), key=lambda n: rated[n][1])
    if at_random:
        random.Random(1).shuffle(order)
    curve = []
    for share in _SHARES:
        sent = set(order[: round(share * len(order))])
        mixed = [teacher[n] if n in sent else text for n, (text, _) in enumerate(rated)]
        curve.append((share, metric.corpus_score(mixed, None).score))
    return curve


def calibrate_cascade(
    rated: Sequence[tuple[str, float]], teacher: Sequence[str], references: Sequence[str], language: str
) -> Calibration:
    """The default share is the least that comes close to the teacher, allowing for dev's sampling error.

    That error is about as large as the gap, so a student may match its teacher on dev by luck.
    """

    def gaps(lines: slice) -> np.ndarray:
        curve = np.array(cascade_curve(rated[lines], teacher[lines], references[lines], language))
        return curve[-1, 1] - curve[:, 1]

    folds = [gaps(slice(first, None, _FOLDS)) for first in range(min(_FOLDS, len(rated)))]
    bounds = gaps(slice(None)) + _STANDARD_ERRORS * np.std(folds, axis=0) / np.sqrt(max(len(folds) - 1, 1))
    share = _SHARES[int(np.argmax(bounds <= _TOLERATED_BLEU))]
    return Calibration(share, np.percentile([confidence for _, confidence in rated], range(101)).tolist())
