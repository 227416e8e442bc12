"""The model folder: the student in int8, the teacher, the tokenizer and the manifest."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from pkgutil import resolve_name

from safetensors.numpy import save

from ikki.corpus.cooccurrence import learn_cooccurrence
from ikki.corpus.lexicon import lexicon_arrays
from ikki.corpus.phrases import learn_phrases
from ikki.corpus.spelling import learn_spelling
from ikki.evaluation.cascade import calibrate_cascade
from ikki.evaluation.choosing import DevJudge, DevScores
from ikki.evaluation.doubt import fit_doubt, translators_change_copies
from ikki.export.native import native_autoregressive
from ikki.files import write_json
from ikki.pipeline.stage import TOKENIZER_FILE, WORK, Input, OptionalInput, Summary
from ikki.pipeline.stages.convert import teacher_system, trained_system
from ikki.pipeline.stages.teacher import load
from ikki.pipeline.stages.words import KnowsWords
from ikki.runtime import lexicon
from ikki.runtime.doubt import read_doubt
from ikki.runtime.manifest import FORMAT_VERSION, Manifest, System, read_manifest, write_manifest
from ikki.runtime.translator import Translator
from ikki.students.kind import ExportJob
from ikki.students.storage import load_model
from ikki.teachers.kind import FOLDER as TEACHER_FOLDER
from ikki.text import cooccurrence, phrases, spelling
from ikki.text.languages import written_without_spaces
from ikki.text.words import in_own_script

FOLDER = "model"

_NATIVE_TEACHER = "native-teacher.safetensors"
_MOST_NATIVE_PARAMETERS = 20_000_000  # a larger teacher's second copy would swell the folder


class Export(KnowsWords):
    name, publishes = "export", FOLDER
    version = 11
    student, taught, text = Input("student"), Input("taught", "train."), Input("text", "dev.")
    parallel, real = Input("parallel", "train."), Input("clean", "train.")
    teacher, converted = OptionalInput("teacher"), OptionalInput("convert")

    def settings(self) -> Summary:
        recipe, given = self.recipe, self.converted and self.converted.summary
        folder = {"format_version": FORMAT_VERSION, "languages": recipe.tags, "teacher": given}
        shipped = {
            "ships": recipe.ships_teacher,
            "phrases": recipe.export.phrases,
            "spelling": recipe.export.spelling,
        }
        return folder | recipe.decoding.model_dump() | shipped | {"seed": recipe.seed}

    def build(self, folder: Path) -> Summary:
        recipe, draft, shipped = self.recipe, folder / WORK / FOLDER, {}
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        shutil.copy(self.pieces.folder / TOKENIZER_FILE, draft)
        if self.converted and recipe.ships_teacher:
            shutil.copytree(self.converted.folder / TEACHER_FOLDER, draft / TEACHER_FOLDER)
            shipped["teacher"] = teacher_system(self.teacher, self.converted)
        (sources, references), threads = self.text.split("dev"), recipe.hardware.threads
        origin = self.converted.summary.get("origin") if self.converted else None

        tokenizer, taught = self.pieces.tokenizer(), self.taught.pairs("train")
        written = self.target_text(self.parallel)
        if not recipe.trains_teacher:  # so far it holds no word of the user's own translations
            written = chain(written, self.real.lines("train.target"))
        real = self.parallel.pairs("train")
        arrays = lexicon_arrays(tokenizer, written, taught, recipe.seed, real, recipe.tags)
        (draft / lexicon.FILE).write_bytes(save(arrays))
        manifest = Manifest(*recipe.tags, {}, None, origin, lexicon.FILE)
        manifest = replace(manifest, phrases=self.write_phrases(draft), spelling=self.write_spelling(draft))
        manifest = replace(manifest, cooccurrence=self.write_cooccurrence(draft))
        judge = DevJudge(references, recipe.target)

        def score(system: System) -> DevScores:
            write_manifest(draft, replace(manifest, systems={"student": system} | shipped))
            return judge(Translator(draft, threads=threads).translate_with_details(sources))

        export = resolve_name(recipe.student.exporter)
        trained = load_model(self.student.folder), recipe.decoding, draft, folder / WORK
        text = tokenizer, taught, recipe.tags, recipe.seed
        summary = export(ExportJob(*trained, *text, trained_system(self.student), score))
        self.add_native_teacher(draft)
        self.calibrate(draft, sources, references)
        shutil.rmtree(folder / FOLDER, ignore_errors=True)
        draft.rename(folder / FOLDER)
        return summary | {"quantising_cost": summary["dev_bleu"]["float32"] - summary["dev_bleu"]["int8"]}

    def peoples_pairs(self) -> Iterator[tuple[str, str]]:
        return zip(self.real.lines("train.source"), self.real.lines("train.target"), strict=True)

    def write_phrases(self, model: Path) -> str | None:
        if self.recipe.data.raw or not self.recipe.export.phrases:
            return None
        if found := learn_phrases(self.peoples_pairs(), self.recipe.tags):
            write_json(model / phrases.FILE, phrases.sealed(found))
        return phrases.FILE if found else None

    def write_cooccurrence(self, model: Path) -> str | None:
        if not self.recipe.export.phrases or any(map(written_without_spaces, self.recipe.tags)):
            return None
        if found := learn_cooccurrence(self.peoples_pairs(), sum(1 for _ in self.peoples_pairs())):
            write_json(model / cooccurrence.FILE, phrases.sealed(found))
        return cooccurrence.FILE if found else None

    def write_spelling(self, model: Path) -> str | None:
        recipe = self.recipe
        if recipe.data.raw or not recipe.export.spelling or recipe.tags[0].partition("-")[0] != "en":
            return None
        lines = map(self.pieces.tokenizer().decode, self.taught.pairs("train").source)
        write_json(model / spelling.FILE, learn_spelling(lines))
        return spelling.FILE

    def add_native_teacher(self, model: Path) -> None:
        """A cascade spends most of its time in the teacher. Soft copy needs CTranslate2's scores."""
        manifest = read_manifest(model)
        student, portable = manifest.systems["student"], manifest.systems.get("teacher")
        if not (self.teacher and self.recipe.trains_teacher and portable and student.engine == "native"):
            return
        network = load(self.teacher)
        if sum(each.numel() for each in network.parameters()) <= _MOST_NATIVE_PARAMETERS:
            # From Japanese, most pieces are the source's alone, and scoring them is a third of each step.
            written, pieces = self.taught.pairs("train").target.piece_counts(), self.pieces.tokenizer().pieces
            network.write_only([*written, *in_own_script(pieces, self.recipe.target)])
            teacher = native_autoregressive(network, model / _NATIVE_TEACHER, portable)
            write_manifest(model, replace(manifest, systems=manifest.systems | {"teacher": teacher}))

    def calibrate(self, model: Path, sources: list[str], references: list[str]) -> None:
        """Which lines are marked for review, and which the cascade sends on."""
        manifest, cascade = read_manifest(model), None
        # The cascade hands on pieces, which a borrowed teacher cannot read.
        systems = list(manifest.systems) if self.recipe.trains_teacher else ["student"]
        results = {
            name: Translator(model, name, self.recipe.hardware.threads).translate_with_details(sources)
            for name in systems
        }
        if "teacher" in results:
            rated = [(each.text, each.confidence) for each in results["student"]]
            redone = [each.text for each in results["teacher"]]
            cascade = calibrate_cascade(rated, redone, references, self.recipe.target)
        doubt = read_doubt(model, manifest)
        marks_copies = translators_change_copies(doubt, sources, results["student"], references)
        fits = {name: fit_doubt(doubt, sources, results[name], references, marks_copies) for name in systems}
        weights = {name: fit for name, fit in fits.items() if fit}
        manifest = replace(manifest, cascade=cascade, doubt_weights=weights, marks_copies=marks_copies)
        write_manifest(model, manifest)

    def messages(self, summary: Summary) -> Iterator[str]:
        scores = ", ".join(f"{precision} {score:.2f}" for precision, score in summary["dev_bleu"].items())
        yield f"quantising costs {summary['quantising_cost']:.2f} BLEU on dev ({scores})"
