"""Exporting the CTC student, with its blank penalty and its n-gram weight fitted on dev."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from ikki.corpus.batches import write_pairs
from ikki.corpus.examples import Examples
from ikki.corpus.ngrams import ngram_automaton
from ikki.export import layers, native
from ikki.runtime.manifest import System
from ikki.runtime.weights import NativeShape
from ikki.students.ctc.graph import student_graph
from ikki.students.ctc.network import CtcStudent
from ikki.students.ctc.shortlists import learn_shortlists
from ikki.students.kind import ExportJob, Summary
from ikki.text.slots import SlotTokenizer, slots_of

_NGRAMS = "ngrams.safetensors"
# An unsure frame spreads its probability over many pieces, so with no penalty the blank wins too often.
_BLANK_PENALTIES = [halves / 2 for halves in range(-2, 5)]
_NGRAM_WEIGHTS: list[float | None] = [0.1, 0.2, 0.3, 0.45, 0.6]
# Past this weight the search looks further, and each tenth adds about 5% to the time. It must earn that.
_QUICKEST_WEIGHT, _MERIT_FOR_A_TENTH = 0.2, 0.2
_NGRAM_PIECES = 3_000_000  # bounds the time, the memory and the size of the table
_MOST_SHORTLIST_COST = 0.5  # of BLEU and chrF together
_USUAL_SURPRISE = 5  # in nats, of a piece that the student proposes


def export(job: ExportJob) -> Summary:
    penalties = _BLANK_PENALTIES if job.decoding.blank_penalty is None else [job.decoding.blank_penalty]
    weights = _NGRAM_WEIGHTS if job.decoding.ngrams else [None]
    if job.decoding.ngrams:
        _write_ngrams(job)
    # One at a time, from the middle of each range: the two hardly act on each other.
    penalty, weight = penalties[len(penalties) // 2], weights[len(weights) // 2]
    system = _native_system(job, lambda system: job.score(_decoded(system, penalty, weight)).merit)
    scores = cache(lambda penalty, weight: job.score(_decoded(system, penalty, weight)))
    weight = best_ngram_weight({each: scores(penalty, each).merit for each in weights})
    penalty = max(penalties, key=lambda each: scores(each, weight).merit)

    def graph(int8: bool) -> System:
        path, in_graph = layers.FILE, penalty if weight is None else 0
        (job.folder / path).write_bytes(student_graph(job.model, int8, in_graph))
        system = replace(job.system, kind="ctc-candidates", engine="onnxruntime", path=path, files=[path])
        return system if weight is None else _decoded(system, penalty, weight)

    float32 = job.score(graph(int8=False))
    by_penalty = [[each, scores(each, weight).bleu] for each in penalties]
    int8 = job.score(replace(_decoded(system, penalty, weight), portable=graph(int8=True)))
    return {
        "dev_bleu": {"float32": float32.bleu, "int8": int8.bleu},
        "blank_penalty": penalty,
        "ngram_weight": weight,
        "shortlist": system.options["shape"]["shortlist"],
        "dev_bleu_by_blank_penalty": by_penalty,
    }


def best_ngram_weight(merits: dict[float | None, float]) -> float | None:
    def net_merit(weight: float | None) -> float:
        return merits[weight] - 10 * _MERIT_FOR_A_TENTH * max((weight or 0) - _QUICKEST_WEIGHT, 0)

    return max(merits, key=net_merit)


def _native_system(job: ExportJob, merit: Callable[[System], float]) -> System:
    """With shortlists, unless they harm dev."""

    def written(shortlists: native.Shortlists | None) -> System:
        return native.native_system(
            job.system, "ctc", write_native(job.model, job.folder / native.FILE, shortlists)
        )

    if shortlists := learn_shortlists(job.model, job.distilled, job.work, job.seed):
        least = merit(written(None)) - _MOST_SHORTLIST_COST
        if merit(system := written(shortlists)) >= least:
            return system
    return written(None)


def write_native(model: CtcStudent, path: Path, shortlists: native.Shortlists | None = None) -> NativeShape:
    output = model.projections(), model.output_pieces
    ordering = model.ordering.earlier_later if model.ordering else None
    return native.write_native(path, model, model.decoder, *output, model.expand, ordering, shortlists)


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
    targets: Iterable[list[int]] = sample.target
    if "slots" in job.system.abilities:
        made = Examples(SlotTokenizer(job.tokenizer), job.languages, slots_of(job.system.abilities), job.seed)
        targets = (target for _, target in made.with_invented(sample))
    arrays = ngram_automaton(targets, len(job.tokenizer.pieces))
    (job.folder / _NGRAMS).write_bytes(save(arrays))
