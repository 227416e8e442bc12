"""Exporting the CTC student, with its blank penalty and its n-gram weight fitted on dev."""

from dataclasses import replace
from itertools import chain

import numpy as np

from ikki.corpus.batches import write_pairs
from ikki.corpus.ngrams import ngram_automaton
from ikki.corpus.slot_pairs import slot_pairs
from ikki.export.quantising import Ranges, calibrate_on
from ikki.runtime import ngrams
from ikki.students.ctc.graph import candidates_graph, student_graph
from ikki.students.kind import ExportJob, Summary

_GRAPH = "student.onnx"
# An unsure frame spreads its probability over many pieces, so with no penalty the blank wins too often.
_BLANK_PENALTIES = [quarters / 4 for quarters in range(9)]
_NGRAM_WEIGHTS = [0.15, 0.3, 0.45, 0.6]
_NGRAM_PIECES = 3_000_000  # bounds the time, the memory and the size of the table
_USUAL_SURPRISE = 5  # in nats, of a piece that the student proposes


def export(job: ExportJob) -> Summary:
    penalties = _BLANK_PENALTIES if job.decoding.blank_penalty is None else [job.decoding.blank_penalty]
    decodings: list[tuple[float, float | None]] = [(penalty, None) for penalty in penalties]
    if job.decoding.ngrams:
        _write_ngrams(job)
        decodings = [(penalty, weight) for weight in _NGRAM_WEIGHTS for penalty in penalties[::2]]
    tried = {decoding: _write_and_score(job, None, *decoding) for decoding in decodings}
    penalty, weight = max(tried, key=tried.__getitem__)
    _, int8 = _write_and_score(job, calibrate_on(job.model, job.distilled, job.seed), penalty, weight)
    return {
        "dev_bleu": {"float32": tried[penalty, weight][1], "int8": int8},
        "blank_penalty": penalty,
        "ngram_weight": weight,
        "dev_bleu_by_blank_penalty": [[each, tried[each, at][1]] for each, at in tried if at == weight],
    }


def _write_and_score(
    job: ExportJob, ranges: Ranges | None, penalty: float, ngram_weight: float | None
) -> tuple[float, float]:
    """The merit and the BLEU. By BLEU alone, a search would leave out the words that it is unsure of."""
    system = replace(job.system, kind="ctc", engine="onnxruntime", path=_GRAPH, files=[_GRAPH])
    if ngram_weight is None:
        (job.folder / _GRAPH).write_bytes(student_graph(job.model, ranges, penalty))
    else:
        (job.folder / _GRAPH).write_bytes(candidates_graph(job.model, ranges))
        # The insertion bonus repays what the n-grams take from a usual piece, so the penalty keeps its range.
        options = {"ngram_weight": ngram_weight, "piece_bonus": ngram_weight * _USUAL_SURPRISE + penalty}
        system = replace(system, kind="ctc-ngrams", files=[_GRAPH, ngrams.FILE], options=options)
    bleu, chrf = job.score(system)
    return bleu + (chrf if ngram_weight else 0), bleu


def _write_ngrams(job: ExportJob) -> None:
    """Of the student's own targets, with slots, or the search would shun those."""
    pairs, share = job.distilled, min(_NGRAM_PIECES / job.distilled.pieces()["target"], 1)
    drawn = map(int, np.flatnonzero(np.random.default_rng(job.seed).random(len(pairs)) < share))
    sample = write_pairs(job.work, "sample", ((pairs.source[n], pairs.target[n]) for n in drawn))
    slotted = slot_pairs(sample, job.tokenizer, job.languages, job.seed)
    targets = (target for _, target in chain(sample, slotted if "slots" in job.system.abilities else ()))
    arrays = ngram_automaton(targets, len(job.tokenizer.pieces))
    np.savez_compressed(job.folder / ngrams.FILE, allow_pickle=False, **arrays)
