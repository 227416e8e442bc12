"""The teacher, made ready to translate. A stage of its own, so that training needs no CTranslate2."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ikki.errors import IkkiError
from ikki.pipeline.stage import TOKENIZER_FILE, Input, Output, Stage, Summary
from ikki.pipeline.stages.teacher import load
from ikki.runtime.autoregressive import AutoregressiveEngine
from ikki.runtime.manifest import System
from ikki.teachers.kind import FOLDER

_MIN_SOURCE_LIMIT = 32  # a corpus of phrases must not have every sentence chopped up
_CHECKED_SENTENCES = 50
_MAX_GAP = 0.25  # int8 moves a log-probability by hundredths; a miswired layer moves it by whole units


class Convert(Stage):
    name = "convert"
    teacher, pieces, prepared = Input("teacher"), Input("tokenizer"), Input("prepare", "dev.")

    def build(self, folder: Path) -> Summary:
        from ikki.export.autoregressive import export_autoregressive, log_probability_gap

        model, tokenizer = load(self.teacher), self.pieces.tokenizer()
        export_autoregressive(model, tokenizer, folder / FOLDER)
        engine = AutoregressiveEngine(folder / FOLDER, tokenizer, tokenizer, threads=1)
        dev = self.prepared.pairs("dev")
        sources, targets = (list(islice(side, _CHECKED_SENTENCES)) for side in (dev.source, dev.target))
        gap = log_probability_gap(model, engine, sources, targets)
        if gap > _MAX_GAP:
            raise IkkiError(f"CTranslate2's log-probabilities differ from torch's by {gap:.2f} a piece")
        return {"log_probability_gap": gap}

    def messages(self, summary: Summary) -> Iterator[str]:
        yield f"int8 moves the teacher's log-probabilities by {summary['log_probability_gap']:.3f} on average"


class Borrow(Stage):
    name, version = "convert", 2

    def settings(self) -> Summary:
        return self.recipe.teacher.identity() | {"languages": self.recipe.tags}

    def build(self, folder: Path) -> Summary:
        return self.recipe.teacher.convert(folder, self.recipe.tags)

    def messages(self, summary: Summary) -> Iterator[str]:
        if origin := summary.get("origin"):
            yield f"the teacher is {origin['name']}, with the licence {origin['licence'] or 'not stated'}"


def trained_system(trained: Output) -> System:
    """What a manifest says of any model that ikki trained. Its export fills in the rest."""
    abilities = ["translate", *(["slots"] if trained.summary["taught_slots"] else [])]
    abilities += ["typed slots"] if trained.summary.get("typed_slots") else []
    longest = max(trained.summary["longest_source"], _MIN_SOURCE_LIMIT)
    return System("", "", "", [], dict.fromkeys(["source", "target"], TOKENIZER_FILE), abilities, longest, {})


def teacher_system(teacher: Output | None, converted: Output) -> System:
    from ikki.export.autoregressive import ctranslate2_system

    if teacher and "system" not in converted.summary:
        return ctranslate2_system(trained_system(teacher), converted.folder / FOLDER)
    return System(**converted.summary["system"])
