"""Writing a student into a model folder, with any of the ways of decoding that export tries."""

from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch

from ikki.corpus.batches import Pairs, Position, write_pairs
from ikki.corpus.ngrams import ngram_automaton
from ikki.corpus.slot_pairs import slot_pairs
from ikki.export.one_pass import candidates_graph, student_graph
from ikki.export.quantising import Ranges, calibrate
from ikki.files import files_under
from ikki.nn.ctc_student import CtcStudent
from ikki.nn.soft_copy_student import SoftCopyStudent
from ikki.nn.storage import load_model
from ikki.nn.transformer import Transformer
from ikki.pipeline.presets import searches_ngrams
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.store import Output
from ikki.pipeline.systems import autoregressive_system, one_pass_system, searching_system
from ikki.runtime import ngrams
from ikki.runtime.manifest import System
from ikki.training.validation import to_device

_GRAPH = "student.onnx"
_AUTOREGRESSIVE_STUDENT = "student"
_BLANK_PENALTIES = [quarters / 4 for quarters in range(9)]
_NGRAM_WEIGHTS = [0.15, 0.3, 0.45, 0.6]
_NGRAM_PIECES = 3_000_000  # bounds the time, the memory and the size of the table
_CALIBRATION_BATCHES = 32
_CALIBRATION_BATCH_TOKENS = 512


@dataclass(frozen=True)
class Decoding:
    blank_penalty: float = 0.0
    ngram_weight: float | None = None


def decodings_to_try(recipe: Recipe) -> list[Decoding]:
    """An unsure frame spreads its chance over many pieces, so with no penalty the blank wins too often."""
    if recipe.student.kind != "ctc":
        return [Decoding()]
    penalties = _BLANK_PENALTIES if recipe.decoding.blank_penalty is None else [recipe.decoding.blank_penalty]
    if searches_ngrams(recipe):
        return [Decoding(penalty, weight) for weight in _NGRAM_WEIGHTS for penalty in penalties[::2]]
    return list(map(Decoding, penalties))


class StudentWriter:
    def __init__(
        self, folder: Path, recipe: Recipe, tokenizer: Output, distilled: Output, student: Output
    ) -> None:
        self._folder, self._recipe, self._distilled, self._student = folder, recipe, distilled, student
        self._tokenizer = tokenizer_stage.load(tokenizer)
        self._pairs = Pairs.open(distilled.folder, "train")

    def write(self, int8: bool, decoding: Decoding) -> System:
        model = load_model(self._student.folder)
        if isinstance(model, Transformer):
            from ikki.export.autoregressive import export_autoregressive

            path = self._folder / _AUTOREGRESSIVE_STUDENT
            export_autoregressive(model, self._tokenizer, path, int8)
            return autoregressive_system(path.name, files_under(path), self._student)
        assert isinstance(model, CtcStudent | SoftCopyStudent)
        ranges = self._ranges(model) if int8 else None
        system = one_pass_system(_GRAPH, self._recipe, self._distilled, self._student)
        if decoding.ngram_weight is None:
            (self._folder / _GRAPH).write_bytes(student_graph(model, ranges, decoding.blank_penalty))
            return system
        assert isinstance(model, CtcStudent)
        (self._folder / _GRAPH).write_bytes(candidates_graph(model, ranges))
        return searching_system(system, decoding.ngram_weight, decoding.blank_penalty)

    def write_ngrams(self, work: Path) -> None:
        """Of the student's own targets, with slots, or the search would shun those."""
        share = min(_NGRAM_PIECES / self._pairs.pieces()["target"], 1)
        drawn = np.flatnonzero(np.random.default_rng(self._recipe.seed).random(len(self._pairs)) < share)
        sample = write_pairs(
            work, "sample", ((self._pairs.source[n], self._pairs.target[n]) for n in map(int, drawn))
        )
        slotted = slot_pairs(sample, self._tokenizer, self._recipe.languages, self._recipe.seed)
        targets = (target for _, target in chain(sample, () if self._recipe.data.raw else slotted))
        arrays = ngram_automaton(targets, len(self._tokenizer.pieces))
        np.savez_compressed(self._folder / ngrams.FILE, allow_pickle=False, **arrays)

    def _ranges(self, model: CtcStudent | SoftCopyStudent) -> Ranges:
        batches = self._pairs.stream(_CALIBRATION_BATCH_TOKENS, self._recipe.seed, Position())
        sample = islice(batches, _CALIBRATION_BATCHES)
        return calibrate(model, (to_device(batch, torch.device("cpu")) for batch, _ in sample))
