"""What every pre-training objective does: a sentence in, a training pair out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar

# The encoder's input and the decoder's target, as piece ids or, for people to read, as strings.
Example = tuple[list[Any], list[Any]]


@dataclass(frozen=True)
class Objective(ABC):
    mask: Any
    vocabulary: Sequence[Any]  # where random replacements come from
    share: float = 1.0  # about how much of a sentence the decoder must predict

    tag: ClassVar[str]  # the reserved piece that starts its inputs
    share_key: ClassVar[str | None] = None  # the `[pretrain]` key that sets `share`
    needs_bunsetsu: ClassVar[bool] = False

    @abstractmethod
    def draw(self, sentence: list[Any], marks: Sequence[int], random: Random) -> Example:
        """`marks` are the sentence's bunsetsu, if it needs them. All randomness comes from `random`."""

    def how_many(self, total: int, random: Random) -> int:
        """Rounded stochastically, so that short sentences get their share on average. Never none."""
        return min(max(int(self.share * total + random.random()), 1), total)
