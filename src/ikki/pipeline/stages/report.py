"""The shipped model's scores and speed in every mode, and the page that shows the whole run."""

import platform
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from timeit import timeit

import cpuinfo

from ikki.evaluation.cascade import cascade_curve
from ikki.evaluation.flaws import flaws, worst_first
from ikki.evaluation.lengths import bleu_by_length
from ikki.evaluation.scores import compare
from ikki.files import write_text
from ikki.pipeline.stage import Input, OptionalInput, Stage, Summary
from ikki.pipeline.stages.export import FOLDER
from ikki.runtime.manifest import read_manifest
from ikki.runtime.translator import Translator

PAGE = "report.html"
_SAMPLES = 15
_TIMED_ALONE, _TIMED_IN_BULK, _TURN = 200, 1_000, 10


class Report(Stage):
    name, publishes = "report", PAGE
    version = 2
    exported, text, pieces = Input("export"), Input("text", "dev.", "test."), Input("tokenizer")
    rehearsed = OptionalInput("rehearse", "dev.")

    def settings(self) -> Summary:
        """The page shows every earlier stage's summary."""
        return {role: at.folder.name for role, at in self.given.items() if at.folder.name.startswith(role)}

    def build(self, folder: Path) -> Summary:
        from ikki.report.run_page import run_page

        recipe, model = self.recipe, self.exported.folder / FOLDER
        modes = sorted(read_manifest(model).modes, reverse=True)  # the teacher first, as the baseline
        translators = {mode: Translator(model, mode, recipe.hardware.threads) for mode in modes}
        summary: Summary = {}
        for split in ["dev", "test"] if recipe.data.test else ["dev"]:
            sources, references = self.text.split(split)
            results = {mode: each.translate_with_details(sources) for mode, each in translators.items()}
            written = {mode: [result.text for result in results[mode]] for mode in modes}
            summary[split] = compare(list(written.items()), references, recipe.target)
        if self.rehearsed and len(old := self.rehearsed.pairs("dev")):
            lines, wanted = (list(map(self.pieces.tokenizer().decode, at)) for at in (old.source, old.target))
            kept = [(mode, each.translate(lines)) for mode, each in translators.items()]
            summary["old dev"] = compare(kept, wanted, recipe.target)
        # The rest is of the last split.
        lengths = list(map(len, map(self.pieces.tokenizer().encode, sources)))
        summary["bleu_by_length"] = {
            mode: bleu_by_length(lengths, lines, references, recipe.target) for mode, lines in written.items()
        }
        summary["flaws"] = {mode: flaws(sources, results[mode], references) for mode in modes}
        summary["cascade_curves"] = {}
        if "cascade" in modes:
            rated = [(result.text, result.confidence) for result in results["student"]]
            curve = partial(cascade_curve, rated, written["teacher"], references, recipe.target)
            summary["cascade_curves"] = {"least sure first": curve(), "at random": curve(at_random=True)}
        summary["speed"] = _speed(model, modes, sources)
        columns = {"source": sources, "reference": references, **written}
        spaced = range(0, len(sources), -(-len(sources) // _SAMPLES))
        marks = {"the student's reasons": ["; ".join(result.reasons) for result in results["student"]]}
        samples, worst = (
            [{name: lines[number] for name, lines in (columns | marks).items()} for number in numbers]
            for numbers in (spaced, worst_first(results["student"], references)[:_SAMPLES])
        )
        stages = {stage: self.given[stage].summary for stage in self.settings()} | {"report": summary}
        write_text(folder / PAGE, run_page(recipe.tags, stages, samples, worst))
        return summary

    def messages(self, summary: Summary) -> Iterator[str]:
        for split in filter(summary.get, ["old dev", "dev", "test"]):
            scores = ", ".join(f"{row['name']} {row['bleu']:.2f}" for row in summary[split]["systems"])
            yield f"{split} BLEU: {scores}"


def _speed(model: Path, modes: list[str], sources: list[str]) -> Summary:
    """Sentences a second, on one thread. A median would leave out what the cascade sends on."""
    few, many = sources[:_TIMED_ALONE], sources[:_TIMED_IN_BULK]
    translators = {mode: Translator(model, mode, threads=1).translate for mode in modes}
    alone: dict[str, list[float]] = {mode: [] for mode in modes}
    for start in range(0, len(few), _TURN):  # in turns, so that drift in the machine's speed falls on all
        for mode, translate in translators.items():
            translate(turn := few[start : start + _TURN])  # to warm up
            alone[mode] += [timeit(partial(translate, [line]), number=1) for line in turn]
    bulk = {mode: timeit(partial(translate, many), number=1) for mode, translate in translators.items()}
    speeds = {mode: {"alone": 1 / fmean(alone[mode]), "bulk": len(many) / bulk[mode]} for mode in modes}
    return {"processor": cpuinfo.get_cpu_info().get("brand_raw", platform.machine()), "modes": speeds}
