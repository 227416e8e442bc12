"""Speed, memory and quality of every mode, beside the teacher in bare CTranslate2."""

import multiprocessing
import platform
import statistics
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cpuinfo
import numpy as np

from ikki.errors import IkkiError
from ikki.evaluation import contestants as worker
from ikki.evaluation.contestants import Contestant
from ikki.evaluation.scores import bleu_metric
from ikki.progress import progress_bar
from ikki.runtime.manifest import Manifest, read_manifest
from ikki.text.pieces import MAX_POSITIONS
from ikki.text.subwords import normalise_source

BASELINE = "ctranslate2-greedy"
_TURN_SENTENCES = 25  # short enough that drift in the machine's speed falls on all systems alike
_BULK_ROUNDS = 3
_BATCH_SIZES = 16, 32, 64, 128


@contextmanager
def _process(contestant: Contestant, warm_up: list[str]) -> Iterator[ProcessPoolExecutor]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(worker.load, contestant).result()
        process.submit(worker.time_each, warm_up).result()
        yield process


def _at_best_batch_size(contestant: Contestant, sources: list[str]) -> Contestant:
    def seconds(candidate: Contestant) -> float:
        with _process(candidate, sources[:1]) as process:
            return process.submit(worker.time_together, sources).result()[0]

    return min((replace(contestant, batch_size=size) for size in _BATCH_SIZES), key=seconds)


def _disk_bytes(model: Path, manifest: Manifest, mode: str) -> int:
    system = manifest.systems[mode]
    reranker = manifest.systems["teacher"].files if system.options.get("half_width") else []
    return sum(
        (model / name).stat().st_size for name in {*system.files, *system.tokenizers.values(), *reranker}
    )


def _check_lengths(model: Path, manifest: Manifest, sources: list[str]) -> None:
    tokenizer, _ = manifest.systems["teacher"].open_tokenizers(model)
    for number, line in enumerate(sources, 1):
        if len(tokenizer.encode(normalise_source(line))) >= MAX_POSITIONS:
            raise IkkiError(
                f"source line {number} has {MAX_POSITIONS} pieces or more, too many for bare CTranslate2"
            )


def bench(model: Path, sources: list[str], references: list[str], threads: int = 1) -> dict[str, Any]:
    """All times are text in to text out. The systems take turns, and only one runs at a time."""
    manifest = read_manifest(model)
    metric = bleu_metric(manifest.target, references)
    sentences = list(filter(str.strip, sources))  # a blank line would flatter every system
    if not sentences:
        raise IkkiError("the source file has no text")
    field = [Contestant(model, mode, threads) for mode in manifest.systems]
    if "teacher" in manifest.systems:
        _check_lengths(model, manifest, sources)
        field += [
            _at_best_batch_size(Contestant(model, "teacher", threads, beam), sentences) for beam in (1, 4)
        ]

    latencies: dict[Contestant, list[float]] = {contestant: [] for contestant in field}
    bulk: dict[Contestant, list[float]] = {contestant: [] for contestant in field}
    translations = {}
    with ExitStack() as stack:
        processes = {
            contestant: stack.enter_context(_process(contestant, sentences[:10])) for contestant in field
        }
        with progress_bar("bench: one at a time", len(sentences)) as show:
            for start in range(0, len(sentences), _TURN_SENTENCES):
                turn = sentences[start : start + _TURN_SENTENCES]
                for contestant, process in processes.items():
                    latencies[contestant] += process.submit(worker.time_each, turn).result()
                show(start + len(turn))
        with progress_bar("bench: in bulk", _BULK_ROUNDS) as show:
            for done in range(1, _BULK_ROUNDS + 1):
                for contestant, process in processes.items():
                    seconds, translations[contestant] = process.submit(
                        worker.time_together, sentences
                    ).result()
                    bulk[contestant].append(seconds)
                show(done)
        peaks = {
            contestant: process.submit(worker.peak_memory_bytes).result()
            for contestant, process in processes.items()
        }

    rows: dict[str, dict[str, Any]] = {}
    for contestant in field:
        translated = iter(translations[contestant])
        hypotheses = [next(translated) if line.strip() else "" for line in sources]
        p50, p95 = 1000 * np.percentile(latencies[contestant], [50, 95])
        rows[contestant.name] = {
            "name": contestant.name,
            "p50_ms": float(p50),
            "p95_ms": float(p95),
            "sentences_per_second": len(sentences) / statistics.median(bulk[contestant]),
            "batch_size": contestant.batch_size,
            "peak_memory_mb": peaks[contestant] / 1e6,
            "disk_mb": _disk_bytes(model, manifest, contestant.mode) / 1e6,
            "bleu": metric.corpus_score(hypotheses, None).score,
        }
    if baseline := rows.get(BASELINE):
        for row in rows.values():
            row["latency_speedup"] = baseline["p50_ms"] / row["p50_ms"]
            row["bulk_speedup"] = row["sentences_per_second"] / baseline["sentences_per_second"]
    return {
        "systems": list(rows.values()),
        "sentences": len(sentences),
        "threads": threads,
        "processor": cpuinfo.get_cpu_info().get("brand_raw", platform.machine()),
        "versions": {package: version(package) for package in ("ikki", "onnxruntime", "ctranslate2")},
        "bleu_signature": str(metric.get_signature()),
    }
