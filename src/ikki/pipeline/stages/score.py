"""For a grid: greedy translations of dev and test by the model as it would ship, and their scores."""

import shutil
from pathlib import Path

from ikki.evaluation.lengths import bleu_by_length
from ikki.evaluation.scores import compare
from ikki.pipeline.stage import TOKENIZER_FILE, WORK, Input, OptionalInput, Stage, Summary
from ikki.pipeline.stages import export
from ikki.pipeline.stages.clean import write_columns
from ikki.pipeline.stages.convert import teacher_system
from ikki.runtime.manifest import Manifest, write_manifest
from ikki.runtime.translator import Translator
from ikki.teachers.kind import FOLDER


class Score(Stage):
    """Of the student or, in a run that stopped before its export, of the teacher."""

    name = "score"
    teacher, converted, exported = Input("teacher"), Input("convert"), OptionalInput("export")
    cleaned, pieces = Input("clean", "dev.", "test."), Input("tokenizer")

    def settings(self) -> Summary:
        return {"languages": self.recipe.tags}

    def build(self, folder: Path) -> Summary:
        recipe, system = self.recipe, "student" if self.exported else "teacher"
        model = self.exported.folder / export.FOLDER if self.exported else folder / WORK
        if not self.exported:
            shutil.copytree(self.converted.folder / FOLDER, model / FOLDER, dirs_exist_ok=True)
            shutil.copy(self.pieces.folder / TOKENIZER_FILE, model)
            systems = {system: teacher_system(self.teacher, self.converted)}
            write_manifest(model, Manifest(*recipe.tags, systems))
        translator, summary = Translator(model, system, recipe.hardware.threads), {}
        for split in ["dev", "test"] if recipe.data.test else ["dev"]:
            sources, references = self.cleaned.split(split)
            write_columns(folder, [split], zip(translations := translator.translate(sources)))
            result = compare([(system, translations)], references, recipe.target)
            lengths = list(map(len, map(self.pieces.tokenizer().encode, sources)))
            summary[split] = {metric: result["systems"][0][metric] for metric in ("bleu", "chrf")} | {
                "bleu_by_length": bleu_by_length(lengths, translations, references, recipe.target),
                "signatures": result["signatures"],
            }
        return summary
