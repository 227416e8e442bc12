"""The model folder: the student in int8, the teacher, the tokenizer and the manifest."""

import logging
import shutil
from dataclasses import asdict, astuple, replace
from pathlib import Path

from ikki.evaluation.cascade import calibrate_cascade
from ikki.evaluation.scores import bleu, chrf
from ikki.pipeline.presets import decoding_settings, searches_ngrams
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages import convert
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.stages.clean import read_split
from ikki.pipeline.stages.student_files import Decoding, StudentWriter, decodings_to_try
from ikki.pipeline.store import WORK, Output, Store, Summary
from ikki.pipeline.systems import teacher_system
from ikki.runtime.manifest import FORMAT_VERSION, Manifest, read_manifest, write_manifest
from ikki.runtime.translator import Translator

FOLDER = "model"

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
        writer = StudentWriter(draft, recipe, tokenizer, distilled, student)
        if searches_ngrams(recipe):
            writer.write_ngrams(folder / WORK)

        def write_and_score(int8: bool, decoding: Decoding) -> tuple[float, float]:
            """The merit and the BLEU. By BLEU alone, a search would leave out the words it is unsure of."""
            systems = {"student": writer.write(int8, decoding)} | shipped
            write_manifest(draft, Manifest(recipe.source, recipe.target, systems, None, origin))
            translations = Translator(draft, threads=recipe.hardware.threads).translate(sources)
            score = bleu(translations, references, recipe.target)
            return score + (chrf(translations, references) if decoding.ngram_weight else 0), score

        tried = {decoding: write_and_score(False, decoding) for decoding in decodings_to_try(recipe)}
        chosen = max(tried, key=tried.__getitem__)
        scores = {"float32": tried[chosen][1], "int8": write_and_score(True, chosen)[1]}  # the last ships
        if shipped and recipe.trains_teacher:  # the cascade hands on pieces, which a borrowed one cannot read
            rated = Translator(draft, threads=recipe.hardware.threads).translate_with_confidence(sources)
            taught = Translator(draft, "teacher", recipe.hardware.threads).translate(sources)
            cascade = calibrate_cascade(rated, taught, references, recipe.target)
            write_manifest(draft, replace(read_manifest(draft), cascade=cascade))
        shutil.rmtree(folder / FOLDER, ignore_errors=True)
        draft.rename(folder / FOLDER)
        summary: Summary = {"dev_bleu": scores, "quantising_cost": scores["float32"] - scores["int8"]}
        if recipe.student.kind == "ctc":
            summary |= asdict(chosen)
            summary["dev_bleu_by_blank_penalty"] = [
                [decoding.blank_penalty, score]
                for decoding, (_, score) in tried.items()
                if decoding.ngram_weight == chosen.ngram_weight
            ]
        return summary

    identity = {
        "format_version": FORMAT_VERSION,
        "languages": recipe.tags,
        "shipped": {mode: asdict(system) for mode, system in shipped.items()},
        "decoding": decoding_settings(recipe).model_dump() if recipe.student.kind == "soft-copy" else None,
        "decodings": list(map(astuple, decodings_to_try(recipe))),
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


def write_teacher_alone(
    folder: Path, recipe: Recipe, tokenizer: Output, teacher: Output, converted: Output
) -> None:
    """A model folder for a run that trains no student."""
    shutil.copytree(converted.folder / convert.FOLDER, folder / convert.FOLDER, dirs_exist_ok=True)
    shutil.copy(tokenizer.folder / tokenizer_stage.FILE, folder)
    systems = {"teacher": teacher_system(teacher, converted)}
    write_manifest(folder, Manifest(recipe.source, recipe.target, systems))
