"""BRSS (Mao et al., 2020): translating between Japanese and its bunsetsu in an SVO-like order."""

from collections.abc import Sequence
from itertools import chain
from random import Random
from typing import Any

from ikki.japanese.analysis import reorder
from ikki.objectives.objective import Example, Objective


class BrssForward(Objective):
    """BRSS.F: from the reordered sentence to the original."""

    tag, needs_bunsetsu = "<brss.f>", True

    def draw(self, sentence: list[Any], marks: Sequence[int], random: Random) -> Example:
        return list(chain.from_iterable(reorder(sentence, marks))), list(sentence)


class BrssReverse(BrssForward):
    """BRSS.R: from the original to the reordered sentence."""

    tag = "<brss.r>"

    def draw(self, sentence: list[Any], marks: Sequence[int], random: Random) -> Example:
        return super().draw(sentence, marks, random)[::-1]
