"""Results by the length of the source."""

from collections.abc import Sequence

import numpy as np

from ikki.evaluation.scores import bleu

_LONGEST_IN_GROUP = 10, 15, 20, 30, 50


def length_groups(lengths: Sequence[int], bounds: Sequence[int]) -> dict[str, list[int]]:
    """The sentences' places, under names such as `11-20`. `bounds` has the longest length of each group."""
    groups: dict[str, list[int]] = {}
    for place in np.argsort(lengths, kind="stable").tolist():
        low = max((longest for longest in bounds if longest < lengths[place]), default=0)
        high = min((longest for longest in bounds if longest > low), default="")
        groups.setdefault(f"{low + 1}-{high}", []).append(place)
    return groups


def bleu_by_length(
    lengths: Sequence[int], hypotheses: Sequence[str], references: Sequence[str], language: str
) -> list[tuple[str, int, float]]:
    """Each group's name, size and BLEU."""
    return [
        (name, len(places), bleu([hypotheses[n] for n in places], [references[n] for n in places], language))
        for name, places in length_groups(lengths, _LONGEST_IN_GROUP).items()
    ]
