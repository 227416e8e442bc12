"""Timing systems by turns, so that drift in the machine's speed falls on all alike."""

import multiprocessing
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

from ikki.evaluation import contestants as worker
from ikki.evaluation.contestants import Contestant
from ikki.progress import progress_bar

_TURN_SENTENCES = 25
_BULK_ROUNDS = 5
_BATCH_SIZES = 16, 32, 64, 128


@dataclass
class Record:
    """What one system did. Bulk results are filed by the name of a group of sentences."""

    seconds_alone: list[float] = field(default_factory=list)
    translations_alone: list[str] = field(default_factory=list)
    bulk_seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    bulk_translations: dict[str, list[str]] = field(default_factory=dict)
    peak_memory_bytes: int = 0


@contextmanager
def _process(contestant: Contestant, warm_up: list[str]) -> Iterator[ProcessPoolExecutor]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(worker.load, contestant).result()
        process.submit(worker.time_each, warm_up).result()
        yield process


def run_once(contestant: Contestant, sentences: list[str]) -> tuple[float, list[str]]:
    with _process(contestant, sentences[:1]) as process:
        return process.submit(worker.time_together, sentences).result()


def at_best_batch_size(contestant: Contestant, sentences: list[str]) -> Contestant:
    candidates = (replace(contestant, batch_size=size) for size in _BATCH_SIZES)
    return min(candidates, key=lambda candidate: run_once(candidate, sentences)[0])


def race(contestants: list[Contestant], sentences: list[str], groups: dict[str, list[str]]) -> list[Record]:
    """Each system translates `sentences` one at a time, then each group in bulk. Only one runs at a time."""
    with ExitStack() as stack:
        lanes = [(stack.enter_context(_process(each, sentences[:10])), Record()) for each in contestants]
        with progress_bar("bench: one at a time", len(sentences)) as show:
            for start in range(0, len(sentences), _TURN_SENTENCES):
                turn = sentences[start : start + _TURN_SENTENCES]
                for process, record in lanes:
                    for seconds, translations in process.submit(worker.time_each, turn).result():
                        record.seconds_alone.append(seconds)
                        record.translations_alone += translations
                show(start + len(turn))
        turns = list(groups.items()) * _BULK_ROUNDS
        with progress_bar("bench: in bulk", len(turns)) as show:
            for done, (name, group) in enumerate(turns, 1):
                for process, record in lanes:
                    seconds, translations = process.submit(worker.time_together, group).result()
                    record.bulk_seconds[name].append(seconds)
                    record.bulk_translations[name] = translations
                show(done)
        for process, record in lanes:
            record.peak_memory_bytes = process.submit(worker.peak_memory_bytes).result()
    return [record for _, record in lanes]
