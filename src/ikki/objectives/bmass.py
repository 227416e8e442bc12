"""BMASS (Mao et al., 2020): MASS in which the masked spans are whole bunsetsu."""

from collections.abc import Sequence
from random import Random
from typing import Any

from ikki.japanese.analysis import bunsetsu_spans
from ikki.objectives.objective import Example, Objective


class Bmass(Objective):
    tag, share_key, needs_bunsetsu = "<bmass>", "bmass_share", True

    def draw(self, sentence: list[Any], marks: Sequence[int], random: Random) -> Example:
        spans = bunsetsu_spans(marks)
        source, target = list(sentence), [self.mask] * len(sentence)
        for start, stop in random.sample(spans, self.how_many(len(spans), random)):
            source[start:stop], target[start:stop] = target[start:stop], source[start:stop]
        return source, target
