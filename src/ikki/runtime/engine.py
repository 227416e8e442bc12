"""What every engine does, and how sentences are dealt out to one."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeVar

Ids = list[int]
Rated = tuple[Ids, float]  # with a confidence: the geometric mean of its pieces' probabilities
Task = TypeVar("Task")
Result = TypeVar("Result")

WIDER_BEAM = 4  # of an autoregressive model, for a sentence that it translates again

_LEAST_SHARED_PIECES = 128  # fewer are done before a thread would have started


class Engine(Protocol):
    """Works on one thread; several may call at once. All but the native one need sentences of one length."""

    batch_pieces: int  # source pieces in a batch that runs well

    def translate(self, sources: list[Ids]) -> list[Ids]: ...

    def rate(self, sources: list[Ids]) -> list[Rated]:
        """The same translations, at a little more cost."""


class Answer(NamedTuple):
    """What a mode gives for a sentence."""

    ids: Ids
    confidence: float = 1.0
    reasons: tuple[str, ...] = ()  # for review
    by_teacher: bool = False


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def translate_ids(engine: Engine, sources: Sequence[Ids], threads: int) -> list[Ids]:
    return by_length(engine.translate, engine.batch_pieces, sources, threads)


def side_by_side(work: Callable[[Task], list[Result]], tasks: Sequence[Task], threads: int) -> list[Result]:
    """The tasks' results, joined in order. No thread outlives the call, so a fork finds none."""
    if threads == 1 or len(tasks) < 2:
        return [result for task in tasks for result in work(task)]
    from concurrent.futures import ThreadPoolExecutor  # here, so that a first line does not wait for it

    with ThreadPoolExecutor(threads) as pool:
        return [result for results in pool.map(work, tasks) for result in results]


def in_order(
    work: Callable[[list[Ids]], list[Result]], batch_pieces: int, sources: Sequence[Ids], threads: int
) -> list[Result]:
    """Batch the sentences as they come."""
    pieces = sum(map(len, sources)) + len(sources)
    batch_pieces = min(batch_pieces, max(pieces // threads, _LEAST_SHARED_PIECES))
    size = len(sources) * batch_pieces // max(pieces, 1) + 1
    return side_by_side(work, [list(sources[at : at + size]) for at in range(0, len(sources), size)], threads)


def by_length(
    work: Callable[[list[Ids]], list[Result]], batch_pieces: int, sources: Sequence[Ids], threads: int
) -> list[Result]:
    """Batch sentences of equal length, and restore the order."""
    groups = defaultdict(list)
    for index, source in enumerate(sources):
        groups[len(source)].append(index)
    batches = []
    for length, indices in groups.items():
        size = max(batch_pieces // (length + 1), 1)
        batches += [indices[start : start + size] for start in range(0, len(indices), size)]
    done = side_by_side(lambda batch: work([sources[index] for index in batch]), batches, threads)
    results = dict(zip((index for batch in batches for index in batch), done, strict=True))
    return [results[index] for index in range(len(sources))]
