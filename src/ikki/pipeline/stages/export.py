"""The model folder: the student in int8, the teacher, the tokenizer and the manifest."""

import logging
import shutil
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

import torch

from ikki.corpus.batches import Pairs, Position
from ikki.evaluation.cascade import calibrate_cascade
from ikki.evaluation.scores import bleu
from ikki.export.one_pass import student_graph
from ikki.export.quantising import Ranges, calibrate
from ikki.files import files_under
from ikki.nn.ctc_student import CtcStudent
from ikki.nn.soft_copy_student import SoftCopyStudent
from ikki.nn.storage import load_model
from ikki.nn.transformer import Transformer
from ikki.pipeline.presets import decoding_settings
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages import convert
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.stages.clean import read_split
from ikki.pipeline.store import WORK, Output, Store, Summary
from ikki.pipeline.systems import autoregressive_system, one_pass_system, teacher_system
from ikki.runtime.manifest import FORMAT_VERSION, Manifest, System, read_manifest, write_manifest
from ikki.runtime.translator import Translator
from ikki.training.validation import to_device

FOLDER = "model"
_GRAPH = "student.onnx"
_AUTOREGRESSIVE_STUDENT = "student"
_BLANK_PENALTIES = [quarters / 4 for quarters in range(9)]
_CALIBRATION_BATCHES = 32
_CALIBRATION_BATCH_TOKENS = 512

logger = logging.getLogger(__name__)


def run(
    recipe: Recipe, store: Store, earlier: dict[str, Output], cleaned: Output, distilled: Output
) -> Output:
    """`cleaned` holds dev as text, and `distilled` the student's training pairs."""
    tokenizer, student, converted = earlier["tokenizer"], earlier["student"], earlier.get("convert")
    shipped, origin = {}, converted.summary.get("origin") if converted else None
    if converted and recipe.ships_teacher:
        shipped["teacher"] = teacher_system(earlier.get("teacher"), converted)

    def write_student(draft: Path, int8: bool, blank_penalty: float) -> System:
        model = load_model(student.folder)
        if isinstance(model, Transformer):
            from ikki.export.autoregressive import export_autoregressive

            path = draft / _AUTOREGRESSIVE_STUDENT
            export_autoregressive(model, tokenizer_stage.load(tokenizer), path, int8)
            return autoregressive_system(path.name, files_under(path), student)
        assert isinstance(model, CtcStudent | SoftCopyStudent)
        ranges = _ranges(model, distilled, recipe.seed) if int8 else None
        (draft / _GRAPH).write_bytes(student_graph(model, ranges, blank_penalty))
        return one_pass_system(_GRAPH, recipe, distilled, student)

    def build(folder: Path) -> Summary:
        draft = folder / WORK / FOLDER
        draft.mkdir(exist_ok=True)
        shutil.copy(tokenizer.folder / tokenizer_stage.FILE, draft)
        if converted and shipped:
            shutil.copytree(converted.folder / convert.FOLDER, draft / convert.FOLDER, dirs_exist_ok=True)
        sources, references = read_split(cleaned, "dev")

        def write_and_score(int8: bool, blank_penalty: float) -> float:
            systems = {"student": write_student(draft, int8, blank_penalty)} | shipped
            write_manifest(draft, Manifest(recipe.source, recipe.target, systems, None, origin))
            translations = Translator(draft, threads=recipe.hardware.threads).translate(sources)
            return bleu(translations, references, recipe.target)

        tried = {penalty: write_and_score(False, penalty) for penalty in _blank_penalties(recipe)}
        chosen = max(tried, key=tried.__getitem__)
        scores = {"float32": tried[chosen], "int8": write_and_score(True, chosen)}  # the last one ships
        if shipped and recipe.trains_teacher:  # the cascade hands on pieces, which a borrowed one cannot read
            rated = Translator(draft, threads=recipe.hardware.threads).translate_with_confidence(sources)
            taught = Translator(draft, "teacher", recipe.hardware.threads).translate(sources)
            cascade = calibrate_cascade(rated, taught, references, recipe.target)
            write_manifest(draft, replace(read_manifest(draft), cascade=cascade))
        shutil.rmtree(folder / FOLDER, ignore_errors=True)
        draft.rename(folder / FOLDER)
        summary: Summary = {"dev_bleu": scores, "quantising_cost": scores["float32"] - scores["int8"]}
        if recipe.student.kind == "ctc":
            summary |= {"blank_penalty": chosen, "dev_bleu_by_blank_penalty": list(map(list, tried.items()))}
        return summary

    identity = {
        "format_version": FORMAT_VERSION,
        "languages": recipe.languages,
        "shipped": {mode: asdict(system) for mode, system in shipped.items()},
        "decoding": decoding_settings(recipe).model_dump() if recipe.student.kind == "soft-copy" else None,
        "blank_penalties": _blank_penalties(recipe),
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


def _blank_penalties(recipe: Recipe) -> list[float]:
    """Those to try. An unsure frame spreads its chance over many pieces, so the blank wins too often."""
    if recipe.student.kind != "ctc":
        return [0.0]
    return _BLANK_PENALTIES if recipe.decoding.blank_penalty is None else [recipe.decoding.blank_penalty]


def _ranges(model: CtcStudent | SoftCopyStudent, distilled: Output, seed: int) -> Ranges:
    batches = Pairs.open(distilled.folder, "train").stream(_CALIBRATION_BATCH_TOKENS, seed, Position())
    sample = islice(batches, _CALIBRATION_BATCHES)
    return calibrate(model, (to_device(batch, torch.device("cpu")) for batch, _ in sample))


def write_teacher_alone(
    folder: Path, recipe: Recipe, tokenizer: Output, teacher: Output, converted: Output
) -> None:
    """A model folder for a run that trains no student."""
    shutil.copytree(converted.folder / convert.FOLDER, folder / convert.FOLDER, dirs_exist_ok=True)
    shutil.copy(tokenizer.folder / tokenizer_stage.FILE, folder)
    systems = {"teacher": teacher_system(teacher, converted)}
    write_manifest(folder, Manifest(recipe.source, recipe.target, systems))
