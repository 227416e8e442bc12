"""MASS, BMASS and BRSS: a sentence in, a training pair out. All chance comes from the `random` handed in."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from random import Random
from typing import Generic

from ikki.japanese.analysis import Symbol, bunsetsu_spans, reorder

OBJECTIVES = "mass", "bmass", "brss.f", "brss.r"

Example = tuple[list[Symbol], list[Symbol]]  # the encoder's input, and the decoder's target


def _how_many(share: float, total: int, random: Random) -> int:
    """Rounded up or down by lot, so that short sentences get their share on average. Never none."""
    return min(max(int(share * total + random.random()), 1), total)


@dataclass(frozen=True)
class Objectives(Generic[Symbol]):
    mask: Symbol
    vocabulary: Sequence[Symbol]  # where MASS finds its random symbols
    mass_share: float = 0.5
    bmass_share: float = 0.5

    def draw(
        self, name: str, sentence: list[Symbol], marks: Sequence[int], random: Random
    ) -> Example[Symbol]:
        """`marks` are the sentence's bunsetsu, which MASS does without."""
        if name == "mass":
            return self._mass(sentence, random)
        if name == "bmass":
            return self._bmass(sentence, marks, random)
        reordered = list(chain.from_iterable(reorder(sentence, marks)))
        return (reordered, list(sentence)) if name == "brss.f" else (list(sentence), reordered)

    def target_share(self, name: str) -> float:
        """About how much of a sentence the decoder must write."""
        return {"mass": self.mass_share, "bmass": self.bmass_share}.get(name, 1.0)

    def _mass(self, sentence: list[Symbol], random: Random) -> Example[Symbol]:
        length = _how_many(self.mass_share, len(sentence), random)
        last_start, lot = len(sentence) - length, random.random()
        start = 0 if lot < 0.2 else last_start if lot < 0.4 else random.randint(0, last_start)
        source, target = list(sentence), [self.mask] * len(sentence)
        for index in range(start, start + length):
            target[index], lot = sentence[index], random.random()
            if lot < 0.9:
                source[index] = self.mask if lot < 0.8 else random.choice(self.vocabulary)
        return source, target

    def _bmass(self, sentence: list[Symbol], marks: Sequence[int], random: Random) -> Example[Symbol]:
        spans = bunsetsu_spans(marks)
        source, target = list(sentence), [self.mask] * len(sentence)
        for start, stop in random.sample(spans, _how_many(self.bmass_share, len(spans), random)):
            source[start:stop], target[start:stop] = target[start:stop], source[start:stop]
        return source, target
