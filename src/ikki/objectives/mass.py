"""MASS (Song et al., 2019): the encoder's input has one span masked, and the decoder predicts that span."""

from collections.abc import Sequence
from random import Random
from typing import Any

from ikki.objectives.objective import Example, Objective


class Mass(Objective):
    tag, share_key = "<mass>", "mass_share"

    def draw(self, sentence: list[Any], marks: Sequence[int], random: Random) -> Example:
        length = self.how_many(len(sentence), random)
        last_start, lot = len(sentence) - length, random.random()
        start = 0 if lot < 0.2 else last_start if lot < 0.4 else random.randint(0, last_start)
        source, target = list(sentence), [self.mask] * len(sentence)
        for index in range(start, start + length):
            target[index], lot = sentence[index], random.random()
            if lot < 0.9:  # as in BERT: 80% masked, 10% random, 10% kept
                source[index] = self.mask if lot < 0.8 else random.choice(self.vocabulary)
        return source, target
