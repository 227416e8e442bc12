"""The model folder: the student in int8, the teacher, the tokenizer and the manifest."""

import logging
import shutil
from dataclasses import asdict, replace
from pathlib import Path

from ikki.corpus.batches import Pairs
from ikki.evaluation.cascade import calibrate_cascade
from ikki.evaluation.scores import bleu, chrf
from ikki.pipeline.presets import decoding_settings
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages import convert
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.stages.clean import read_split
from ikki.pipeline.store import WORK, Output, Store, Summary
from ikki.runtime.manifest import FORMAT_VERSION, Manifest, System, read_manifest, write_manifest
from ikki.runtime.translator import Translator
from ikki.students.kind import ExportJob
from ikki.students.storage import load_model

FOLDER = "model"
_MIN_SOURCE_LIMIT = 32  # a corpus of phrases must not have every sentence chopped up

logger = logging.getLogger(__name__)


def run(
    recipe: Recipe, store: Store, earlier: dict[str, Output], cleaned: Output, distilled: Output
) -> Output:
    """`cleaned` holds dev as text, and `distilled` the student's training pairs."""
    tokenizer, student, converted = earlier["tokenizer"], earlier["student"], earlier.get("convert")
    shipped, origin = {}, converted.summary.get("origin") if converted else None
    if converted and recipe.ships_teacher:
        shipped["teacher"] = teacher_system(earlier.get("teacher"), converted)

    def build(folder: Path) -> Summary:
        draft = folder / WORK / FOLDER
        draft.mkdir(exist_ok=True)
        shutil.copy(tokenizer.folder / tokenizer_stage.FILE, draft)
        if converted and shipped:
            shutil.copytree(converted.folder / convert.FOLDER, draft / convert.FOLDER, dirs_exist_ok=True)
        sources, references = read_split(cleaned, "dev")

        def score(system: System) -> tuple[float, float]:
            write_manifest(draft, Manifest(*recipe.tags, {"student": system} | shipped, None, origin))
            translations = Translator(draft, threads=recipe.hardware.threads).translate(sources)
            return bleu(translations, references, recipe.target), chrf(translations, references)

        pieces, pairs = tokenizer_stage.load(tokenizer), Pairs.open(distilled.folder, "train")
        given = load_model(student.folder), decoding_settings(recipe), draft, folder / WORK, pieces, pairs
        summary = recipe.student.export(
            ExportJob(*given, recipe.languages, recipe.seed, _system(student), score)
        )
        if shipped and recipe.trains_teacher:  # the cascade hands on pieces, which a borrowed one cannot read
            rated = Translator(draft, threads=recipe.hardware.threads).translate_with_confidence(sources)
            taught = Translator(draft, "teacher", recipe.hardware.threads).translate(sources)
            cascade = calibrate_cascade(rated, taught, references, recipe.target)
            write_manifest(draft, replace(read_manifest(draft), cascade=cascade))
        shutil.rmtree(folder / FOLDER, ignore_errors=True)
        draft.rename(folder / FOLDER)
        return summary | {"quantising_cost": summary["dev_bleu"]["float32"] - summary["dev_bleu"]["int8"]}

    identity = {
        "format_version": FORMAT_VERSION,
        "languages": recipe.tags,
        "shipped": {mode: asdict(system) for mode, system in shipped.items()},
        "decoding": decoding_settings(recipe).model_dump(),
        "seed": recipe.seed,
        "dev": cleaned.fingerprint("dev."),
        "inputs": [output.fingerprint() for output in (tokenizer, converted, distilled, student) if output],
        "origin": origin,
    }
    output = store.obtain("export", identity, build)
    logger.info(
        "export: quantising costs %.2f BLEU on dev (float32 %.2f, int8 %.2f)",
        output.summary["quantising_cost"],
        output.summary["dev_bleu"]["float32"],
        output.summary["dev_bleu"]["int8"],
    )
    return output


def _system(trained: Output) -> System:
    abilities = ["translate", *(["slots"] if trained.summary["taught_slots"] else [])]
    longest = max(trained.summary["longest_source"], _MIN_SOURCE_LIMIT)
    return System(
        "", "", "", [], dict.fromkeys(["source", "target"], tokenizer_stage.FILE), abilities, longest, {}
    )


def teacher_system(teacher: Output | None, converted: Output) -> System:
    from ikki.export.autoregressive import ctranslate2_system

    if not teacher:
        return System(**converted.summary["system"])
    return ctranslate2_system(_system(teacher), converted.folder / convert.FOLDER)


def write_teacher_alone(
    folder: Path, recipe: Recipe, tokenizer: Output, teacher: Output, converted: Output
) -> None:
    """A model folder for a run that trains no student."""
    shutil.copytree(converted.folder / convert.FOLDER, folder / convert.FOLDER, dirs_exist_ok=True)
    shutil.copy(tokenizer.folder / tokenizer_stage.FILE, folder)
    systems = {"teacher": teacher_system(teacher, converted)}
    write_manifest(folder, Manifest(recipe.source, recipe.target, systems))
