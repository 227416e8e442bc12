"""What every engine does, and how sentences are dealt out to one."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

Ids = list[int]
Rated = tuple[Ids, float]  # with a confidence: the geometric mean of its pieces' probabilities
Result = TypeVar("Result")


class Engine(Protocol):
    """Takes sentences of one length, and works on one thread. Several threads may call at once."""

    batch_pieces: int  # source pieces in a batch that runs well

    def translate(self, sources: list[Ids]) -> list[Ids]: ...

    def rate(self, sources: list[Ids]) -> list[Rated]:
        """The same translations, at a little more cost."""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def translate_ids(engine: Engine, sources: Sequence[Ids], threads: int) -> list[Ids]:
    return _in_batches(engine.translate, engine.batch_pieces, sources, threads)


def rate_ids(engine: Engine, sources: Sequence[Ids], threads: int) -> list[Rated]:
    return _in_batches(engine.rate, engine.batch_pieces, sources, threads)


def _in_batches(
    work: Callable[[list[Ids]], list[Result]], batch_pieces: int, sources: Sequence[Ids], threads: int
) -> list[Result]:
    """Batch sentences of equal length, share the batches among threads, and restore the order."""
    if len(sources) == 1:
        return work([sources[0]])
    by_length = defaultdict(list)
    for index, source in enumerate(sources):
        by_length[len(source)].append(index)
    batches = []
    for length, indices in by_length.items():
        size = max(batch_pieces // (length + 1), 1)
        batches += [indices[start : start + size] for start in range(0, len(indices), size)]
    results: dict[int, Result] = {}

    def run(batch: list[int]) -> None:
        results.update(zip(batch, work([sources[index] for index in batch]), strict=True))

    if threads == 1 or len(batches) < 2:
        for batch in batches:
            run(batch)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(run, batches))
    return [results[index] for index in range(len(sources))]
