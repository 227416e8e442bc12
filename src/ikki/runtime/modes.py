"""A model folder's modes: one of its systems alone, or the cascade of both."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ikki.errors import IkkiError
from ikki.runtime.engine import Answer, Engine, Ids, Rated, by_length, in_order
from ikki.runtime.lexicon import MADE_UP, OMISSION, STUTTER, Lexicon, read_lexicon
from ikki.runtime.manifest import Manifest
from ikki.runtime.native import NativeEngine
from ikki.runtime.opening import open_engine
from ikki.text.subwords import Tokenizer

if TYPE_CHECKING:
    from ikki.runtime.retrying import Retries

Result = TypeVar("Result")

FAULTS = {
    MADE_UP: "a word may be made up",
    OMISSION: "part of the source may be left out",
    STUTTER: "words may be repeated",
}
_faults = itemgetter(1)
_REASONS = [tuple(why for bit, why in FAULTS.items() if faults & bit) for faults in range(sum(FAULTS) + 1)]


@dataclass
class Reviewer:
    lexicon: Lexicon
    tokenizer: Tokenizer
    target: str
    typed_slots: bool

    @cached_property
    def retries(self) -> "Retries":
        from ikki.runtime.retrying import Retries

        return Retries(self.tokenizer, self.lexicon, self.target, self.typed_slots)


class Alone(NamedTuple):
    engine: Engine
    threads: int
    reviewer: Reviewer | None = None
    is_teacher: bool = False

    @property
    def is_native(self) -> bool:
        return isinstance(self.engine, NativeEngine)

    def translate(self, sources: Sequence[Ids]) -> list[Ids]:
        return self._in_batches(self.engine.translate, sources)

    def answer(self, sources: Sequence[Ids], rate: bool = True) -> list[Answer]:
        """A translation with a fault is tried again, and gets a reason for review if the fault stays."""
        if not self.reviewer:
            if not rate:
                return [Answer(ids, 1.0, (), self.is_teacher) for ids in self.translate(sources)]
            return [
                Answer(*rated, (), self.is_teacher) for rated in self._in_batches(self.engine.rate, sources)
            ]
        checked = self._checked(self.reviewer.lexicon, sources)
        if any(map(_faults, checked)):
            flawed = [index for index, (_, faults) in enumerate(checked) if faults]
            given = [(sources[index], *checked[index]) for index in flawed]
            for index, better in zip(flawed, self._retried(self.reviewer, given), strict=True):
                checked[index] = better
        return [Answer(*rated, _REASONS[faults], self.is_teacher) for rated, faults in checked]

    def _checked(self, lexicon: Lexicon, sources: Sequence[Ids]) -> list[tuple[Rated, int]]:
        if isinstance(self.engine, NativeEngine) and self.engine.reads_lexicon:
            return self._in_batches(self.engine.rate_with_faults, sources)
        rated = self._in_batches(self.engine.rate, sources)
        verdicts = lexicon.review(sources, [ids for ids, _ in rated])
        return [(each, faults) for each, (faults, _) in zip(rated, verdicts, strict=True)]

    def _retried(self, reviewer: Reviewer, flawed: list[tuple[Ids, Rated, int]]) -> list[tuple[Rated, int]]:
        sources, retries = [source for source, _, _ in flawed], reviewer.retries
        search = getattr(self.engine, "alternatives", None)
        rivals: list[list[Rated]] = self._in_batches(search, sources) if search else [[] for _ in sources]
        clauses = [retries.clauses(source) if faults & OMISSION else [] for source, _, faults in flawed]
        parts = iter(self._in_batches(self.engine.rate, [part for both in clauses for part in both]))
        chosen = []
        for (source, first, faults), others, both in zip(flawed, rivals, clauses, strict=True):
            if both:
                (start, sure), (end, also_sure) = next(parts), next(parts)
                others.append((retries.joined(start, end), min(sure, also_sure)))
            if (aligned := retries.with_pairs_aligned(source, first[0])) != first[0]:
                others.insert(0, (aligned, first[1]))
            targets = [ids for ids, _ in (first, *others)]
            (_, cost), *verdicts = reviewer.lexicon.review([source] * len(targets), targets)
            better = (
                (other, left)
                for other, (left, its_cost) in zip(others, verdicts, strict=True)
                if left != faults == left | faults and its_cost < cost  # fewer faults, and no new one
            )
            chosen.append(min(better, key=lambda each: each[1].bit_count(), default=(first, faults)))
        return chosen

    def _in_batches(self, work: Callable[[list[Ids]], list[Result]], sources: Sequence[Ids]) -> list[Result]:
        if len(sources) == 1:
            return work([sources[0]])
        return (in_order if self.is_native else by_length)(
            work, self.engine.batch_pieces, sources, self.threads
        )


class Cascade(NamedTuple):
    """The threshold is fixed, so a sentence's fate does not depend on its neighbours."""

    student: Alone
    teacher: Alone
    threshold: float

    def answer(self, sources: Sequence[Ids], rate: bool = True) -> list[Answer]:
        """The teacher gets what the student is unsure of and, unless its share is 0, what has a fault."""
        answers = self.student.answer(sources)
        unsure = [
            index
            for index, answer in enumerate(answers)
            if answer.confidence < self.threshold or (answer.reasons and self.threshold)
        ]
        for index, answer in zip(
            unsure, self.teacher.answer([sources[n] for n in unsure], rate), strict=True
        ):
            answers[index] = answer
        return answers


def threshold_at(share: float, percentiles: list[float]) -> float:
    """The confidence that `share` of the dev sentences fell below."""
    if share in (0, 1):
        return math.inf if share else 0.0
    below, beyond = divmod(share * (len(percentiles) - 1), 1)
    low, high = percentiles[int(below)], percentiles[min(int(below) + 1, len(percentiles) - 1)]
    return low + beyond * (high - low)


def open_mode(
    folder: Path,
    manifest: Manifest,
    tokenizer: Tokenizer,
    mode: str,
    threads: int,
    beam: int,
    teacher_share: float | None,
    device: str,
) -> Alone | Cascade:
    def alone(name: str, beam: int) -> Alone:
        if beam > 1 and "beam" not in manifest.systems[name].abilities:
            raise IkkiError(f"the {name} translates in one pass and has no beam; use the teacher mode")
        system, reviewer = manifest.systems[name], None
        if lexicon and system.tokenizers == manifest.systems["student"].tokenizers:
            reviewer = Reviewer(lexicon, tokenizer, manifest.target, "typed slots" in system.abilities)
        engine = open_engine(folder, manifest, system, threads, beam, device, lexicon)
        return Alone(engine, threads, reviewer, name == "teacher")

    lexicon = read_lexicon(folder / manifest.lexicon) if manifest.lexicon else None

    if mode != "cascade":
        if teacher_share is not None:
            raise IkkiError("the teacher's share is a setting of the cascade mode alone")
        return alone(mode, beam)
    assert manifest.cascade
    share = manifest.cascade.teacher_share if teacher_share is None else teacher_share
    if not 0 <= share <= 1:
        raise IkkiError(f"the teacher's share must be from 0 to 1, not {share}")
    threshold = threshold_at(share, manifest.cascade.confidence_percentiles)
    return Cascade(alone("student", 1), alone("teacher", beam), threshold)
