"""Exporting the CTC student, with its blank penalty and its n-gram weight fitted on dev."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from ikki.corpus.batches import write_pairs
from ikki.corpus.ngrams import ngram_automaton
from ikki.corpus.slot_pairs import slot_pairs
from ikki.export import layers, native
from ikki.runtime.manifest import System
from ikki.runtime.weights import NativeShape
from ikki.students.ctc.graph import student_graph
from ikki.students.ctc.network import CtcStudent
from ikki.students.kind import ExportJob, Summary

_NGRAMS = "ngrams.safetensors"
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

    def graph(penalty: float, weight: float | None, int8: bool) -> System:
        path, in_graph = layers.FILE, penalty if weight is None else 0
        (job.folder / path).write_bytes(student_graph(job.model, int8, in_graph))
        system = replace(job.system, kind="ctc-candidates", engine="onnxruntime", path=path, files=[path])
        return system if weight is None else _decoded(system, penalty, weight)

    # In float32, so that the noise of rounding takes no part in the choice.
    tried = {decoding: job.score(graph(*decoding, int8=False)) for decoding in decodings}
    # By BLEU alone, a search would leave out the words that it is unsure of, so there chrF counts too.
    penalty, weight = max(tried, key=lambda each: sum(tried[each]) if job.decoding.ngrams else tried[each][0])
    system = native.native_system(job.system, "ctc", write_native(job.model, job.folder / native.FILE))
    int8, _ = job.score(
        replace(_decoded(system, penalty, weight), portable=graph(penalty, weight, int8=True))
    )
    return {
        "dev_bleu": {"float32": tried[penalty, weight][0], "int8": int8},
        "blank_penalty": penalty,
        "ngram_weight": weight,
        "dev_bleu_by_blank_penalty": [[each, tried[each, at][0]] for each, at in tried if at == weight],
    }


def write_native(model: CtcStudent, path: Path) -> NativeShape:
    output, ordering = (model.projections(), model.output_pieces), model.ordering
    return native.write_native(
        path, model, model.decoder, *output, model.expand, ordering.earlier_later if ordering else None
    )


def _decoded(system: System, penalty: float, ngram_weight: float | None) -> System:
    if ngram_weight is None:
        return replace(system, options=system.options | {"blank_penalty": penalty})
    # The insertion bonus repays what the n-grams take from a usual piece, so the penalty keeps its range.
    options = {"ngram_weight": ngram_weight, "piece_bonus": ngram_weight * _USUAL_SURPRISE + penalty}
    return replace(
        system, kind="ctc-ngrams", files=[*system.files, _NGRAMS], options=system.options | options
    )


def _write_ngrams(job: ExportJob) -> None:
    """Of the student's own targets, with slots, or the search would shun those."""
    pairs, share = job.distilled, min(_NGRAM_PIECES / job.distilled.pieces()["target"], 1)
    drawn = map(int, np.flatnonzero(np.random.default_rng(job.seed).random(len(pairs)) < share))
    sample = write_pairs(job.work, "sample", ((pairs.source[n], pairs.target[n]) for n in drawn))
    slotted = slot_pairs(sample, job.tokenizer, job.languages, job.seed)
    targets = (target for _, target in chain(sample, slotted if "slots" in job.system.abilities else ()))
    arrays = ngram_automaton(targets, len(job.tokenizer.pieces))
    (job.folder / _NGRAMS).write_bytes(save(arrays))
