"""Speed, memory and quality of every mode, beside the teacher in bare CTranslate2."""

import platform
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from statistics import fmean, median
from typing import Any

import cpuinfo
import numpy as np

from ikki.errors import IkkiError
from ikki.evaluation.contestants import Contestant
from ikki.evaluation.lengths import length_groups
from ikki.evaluation.race import Record, at_best_batch_size, race, run_once
from ikki.evaluation.scores import bleu_metric
from ikki.runtime.library import chosen_kernel
from ikki.runtime.manifest import Manifest, read_manifest
from ikki.text.normalising import normalise_source
from ikki.text.pieces import MAX_POSITIONS

BASELINE = "ctranslate2-greedy"
_WHOLE = "all"
_LONGEST_IN_GROUP = 10, 20, 40, 70, 100

Manifests = dict[Path, Manifest]


def _read_manifests(models: list[Path]) -> Manifests:
    manifests = {model: read_manifest(model) for model in models}
    directions = sorted({f"{manifest.source} to {manifest.target}" for manifest in manifests.values()})
    if len(directions) > 1:
        raise IkkiError(f"the models translate between different languages: {', '.join(directions)}")
    return manifests


def _contestants(manifests: Manifests, threads: int) -> list[Contestant]:
    """Every mode of the first model, and the others' students. Autoregressive ones run bare too."""
    (first, manifest), *others = manifests.items()
    wrapped = [Contestant(mode, first, mode, threads) for mode in manifest.modes]
    wrapped += [Contestant(str(model), model, "student", threads) for model, _ in others]
    bare = []
    for each in wrapped:
        if each.mode not in manifests[each.model].modes:
            raise IkkiError(f"{each.model} has no student to compare")
        if each.mode == "teacher":
            bare += [
                replace(each, name=BASELINE, bare_beam=1),
                replace(each, name="ctranslate2-beam4", bare_beam=4),
            ]
        elif each.mode == "student" and manifests[each.model].systems["student"].kind == "autoregressive":
            bare.append(replace(each, name=f"ctranslate2-{each.name}", bare_beam=1))
    return wrapped + bare


def _source_lengths(contestant: Contestant, manifests: Manifests, lines: list[str]) -> list[int]:
    tokenizer, _ = manifests[contestant.model].first_system(contestant.mode).open_tokenizers(contestant.model)
    lengths = [len(tokenizer.encode(normalise_source(line))) for line in lines]
    if contestant.bare_beam and max(lengths) >= MAX_POSITIONS:
        raise IkkiError(
            f"source line {np.argmax(lengths) + 1} has {MAX_POSITIONS} pieces or more, "
            "too many for bare CTranslate2"
        )
    return lengths


def _disk_bytes(contestant: Contestant, manifest: Manifest) -> int:
    system = manifest.first_system(contestant.mode)
    if contestant.bare_beam:
        system = system.portable or system
    with_teacher = contestant.mode == "cascade" or system.options.get("half_width")
    names = {
        *system.files,
        *system.tokenizers.values(),
        *(() if contestant.bare_beam else manifest.tables),
        *(manifest.systems["teacher"].files if with_teacher else []),
    }
    return sum((contestant.model / name).stat().st_size for name in names)


def _changed_lines(contestant: Contestant, record: Record, sentences: list[str]) -> int:
    """Between one at a time, in bulk, and in bulk on another number of threads."""
    _, rethreaded = run_once(replace(contestant, threads=2 if contestant.threads == 1 else 1), sentences)
    ways = zip(record.translations_alone, record.bulk_translations[_WHOLE], rethreaded, strict=True)
    return sum(len(set(translations)) > 1 for translations in ways)


def _speedups(record: Record, baseline: Record, group: str, places: list[int]) -> dict[str, float]:
    ours, theirs = (median(each.seconds_alone[place] for place in places) for each in (record, baseline))
    return {
        "latency_speedup": theirs / ours,
        "bulk_speedup": median(baseline.bulk_seconds[group]) / median(record.bulk_seconds[group]),
    }


def bench(models: list[Path], sources: list[str], references: list[str], threads: int = 1) -> dict[str, Any]:
    """All times are text in to text out."""
    manifests = _read_manifests(models)
    metric = bleu_metric(manifests[models[0]].target, references)
    sentences = list(filter(str.strip, sources))  # a blank line would flatter every system
    if not sentences:
        raise IkkiError("the source file has no text")
    field = _contestants(manifests, threads)
    lengths, *_ = [_source_lengths(contestant, manifests, sources) for contestant in field]
    lengths = [size for size, line in zip(lengths, sources, strict=True) if line.strip()]
    by_length = length_groups(lengths, _LONGEST_IN_GROUP)
    places = {_WHOLE: list(range(len(sentences))), **by_length}
    field = [at_best_batch_size(each, sentences) if each.bare_beam else each for each in field]
    groups = {group: [sentences[place] for place in chosen] for group, chosen in places.items()}
    records = dict(zip(field, race(field, sentences, groups), strict=True))
    baseline = next((record for each, record in records.items() if each.name == BASELINE), None)

    def row(contestant: Contestant, record: Record) -> dict[str, Any]:
        translated = iter(record.bulk_translations[_WHOLE])
        hypotheses = [next(translated) if line.strip() else "" for line in sources]
        p50, p95 = 1000 * np.percentile(record.seconds_alone, [50, 95])
        measured: dict[str, Any] = {
            "name": contestant.name,
            "mean_ms": 1000 * fmean(record.seconds_alone),
            "p50_ms": float(p50),
            "p95_ms": float(p95),
            "sentences_per_second": len(sentences) / median(record.bulk_seconds[_WHOLE]),
            "batch_size": contestant.batch_size,
            "changed_lines": _changed_lines(contestant, record, sentences),
            "peak_memory_mb": record.peak_memory_bytes / 1e6,
            "disk_mb": _disk_bytes(contestant, manifests[contestant.model]) / 1e6,
            "bleu": metric.corpus_score(hypotheses, None).score,
        }
        if baseline:
            measured |= _speedups(record, baseline, _WHOLE, places[_WHOLE])
            measured["by_length"] = [
                {"pieces": group, "sentences": len(chosen), **_speedups(record, baseline, group, chosen)}
                for group, chosen in by_length.items()
            ]
        return measured

    return {
        "systems": [row(contestant, record) for contestant, record in records.items()],
        "sentences": len(sentences),
        "threads": threads,
        "processor": cpuinfo.get_cpu_info().get("brand_raw", platform.machine()),
        "kernel": chosen_kernel(),
        "versions": {package: version(package) for package in ("ikki", "onnxruntime", "ctranslate2")},
        "bleu_signature": str(metric.get_signature()),
    }
