"""A model folder's modes: one of its systems alone, or the cascade of both."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from ikki.errors import IkkiError
from ikki.runtime.engine import Engine, Ids, Rated, by_length, in_order
from ikki.runtime.manifest import Manifest
from ikki.runtime.native import NativeEngine
from ikki.runtime.opening import open_engine

Result = TypeVar("Result")


class Alone(NamedTuple):
    engine: Engine
    threads: int

    @property
    def is_native(self) -> bool:
        return isinstance(self.engine, NativeEngine)

    def translate(self, sources: Sequence[Ids]) -> list[Ids]:
        return self._in_batches(self.engine.translate, sources)

    def rate(self, sources: Sequence[Ids]) -> list[Rated]:
        return self._in_batches(self.engine.rate, sources)

    def _in_batches(self, work: Callable[[list[Ids]], list[Result]], sources: Sequence[Ids]) -> list[Result]:
        return (in_order if self.is_native else by_length)(
            work, self.engine.batch_pieces, sources, self.threads
        )


class Cascade(NamedTuple):
    """The threshold is fixed, so a sentence's fate does not depend on its neighbours."""

    student: Alone
    teacher: Alone
    threshold: float

    def translate(self, sources: Sequence[Ids]) -> list[Ids]:
        rated = self.student.rate(sources)
        return self._redo(sources, rated, [ids for ids, _ in rated], self.teacher.translate)

    def rate(self, sources: Sequence[Ids]) -> list[Rated]:
        rated = self.student.rate(sources)
        return self._redo(sources, rated, list(rated), self.teacher.rate)

    def _redo(
        self,
        sources: Sequence[Ids],
        rated: list[Rated],
        results: list[Result],
        again: Callable[[list[Ids]], list[Result]],
    ) -> list[Result]:
        unsure = [index for index, (_, confidence) in enumerate(rated) if confidence < self.threshold]
        for index, result in zip(unsure, again([sources[index] for index in unsure]), strict=True):
            results[index] = result
        return results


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
    mode: str,
    threads: int,
    beam: int,
    teacher_share: float | None,
    device: str,
) -> Alone | Cascade:
    def alone(name: str, beam: int) -> Alone:
        if beam > 1 and "beam" not in manifest.systems[name].abilities:
            raise IkkiError(f"the {name} translates in one pass and has no beam; use the teacher mode")
        return Alone(open_engine(folder, manifest, manifest.systems[name], threads, beam, device), threads)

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
