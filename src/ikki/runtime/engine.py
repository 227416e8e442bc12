"""What every engine does, and how sentences are dealt out to one."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

Ids = list[int]


class Engine(Protocol):
    batch_pieces: int  # source pieces in a batch that runs well

    def translate(self, sources: list[Ids]) -> list[Ids]:
        """Translate sentences of one length, on one thread. Several threads may call at once."""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def translate_ids(engine: Engine, sources: Sequence[Ids], threads: int) -> list[Ids]:
    """Batch sentences of equal length, share the batches among threads, and restore the order."""
    by_length = defaultdict(list)
    for index, source in enumerate(sources):
        by_length[len(source)].append(index)
    batches = []
    for length, indices in by_length.items():
        size = max(engine.batch_pieces // (length + 1), 1)
        batches += [indices[start : start + size] for start in range(0, len(indices), size)]
    results: list[Ids] = [[] for _ in sources]

    def run(batch: list[int]) -> None:
        for index, result in zip(batch, engine.translate([sources[index] for index in batch]), strict=True):
            results[index] = result

    if threads == 1 or len(batches) < 2:
        for batch in batches:
            run(batch)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(run, batches))
    return results
