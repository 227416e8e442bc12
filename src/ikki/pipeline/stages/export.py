"""The model folder: the student in int8 ONNX, the teacher, the tokenizer and the manifest."""

import logging
import shutil
from dataclasses import asdict
from itertools import islice
from pathlib import Path

import torch

from ikki.corpus.batches import Pairs, Position
from ikki.evaluation.scores import bleu
from ikki.export.quantising import calibrate
from ikki.export.student import student_graph
from ikki.files import files_under
from ikki.nn.ctc_student import CtcStudent
from ikki.nn.soft_copy_student import SoftCopyStudent
from ikki.nn.storage import load_model
from ikki.pipeline.presets import decoding_settings
from ikki.pipeline.recipe import DecodingSettings, Recipe
from ikki.pipeline.stages import convert
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.stages.clean import read_split
from ikki.pipeline.store import WORK, Output, Store, Summary
from ikki.runtime.manifest import FORMAT_VERSION, Manifest, System, write_manifest
from ikki.runtime.one_pass import LengthSearch
from ikki.runtime.translator import Translator
from ikki.training.validation import to_device

FOLDER = "model"
_GRAPH = "student.onnx"
_TOKENIZERS = {"source": tokenizer_stage.FILE, "target": tokenizer_stage.FILE}
_CALIBRATION_BATCHES = 32
_CALIBRATION_BATCH_TOKENS = 512
_MIN_SOURCE_LIMIT = 32  # a corpus of phrases must not have every sentence chopped up

logger = logging.getLogger(__name__)


def run(
    recipe: Recipe,
    store: Store,
    cleaned: Output,
    tokenizer: Output,
    teacher: Output,
    converted: Output,
    distilled: Output,
    student: Output,
) -> Output:
    manifest = _manifest(recipe, teacher, converted, distilled, student)

    def build(folder: Path) -> Summary:
        model = load_model(student.folder)
        assert isinstance(model, CtcStudent | SoftCopyStudent)
        train = Pairs.open(distilled.folder, "train")
        sample = islice(
            train.stream(_CALIBRATION_BATCH_TOKENS, recipe.seed, Position()), _CALIBRATION_BATCHES
        )
        ranges = calibrate(model, (to_device(batch, torch.device("cpu")) for batch, _ in sample))

        draft = folder / WORK / FOLDER
        draft.mkdir(exist_ok=True)
        shutil.copy(tokenizer.folder / tokenizer_stage.FILE, draft)
        if "teacher" in manifest.systems:
            shutil.copytree(converted.folder / convert.FOLDER, draft / convert.FOLDER, dirs_exist_ok=True)
        sources, references = read_split(cleaned, "dev")
        scores = {}
        for precision, chosen_ranges in ("float32", None), ("int8", ranges):  # the last one ships
            (draft / _GRAPH).write_bytes(student_graph(model, chosen_ranges))
            write_manifest(draft, manifest)
            translations = Translator(draft, threads=recipe.hardware.threads).translate(sources)
            scores[precision] = bleu(translations, references, recipe.target)
        shutil.rmtree(folder / FOLDER, ignore_errors=True)
        draft.rename(folder / FOLDER)
        return {"dev_bleu": scores, "quantising_cost": scores["float32"] - scores["int8"]}

    identity = {
        "format_version": FORMAT_VERSION,
        "manifest": asdict(manifest),
        "dev": cleaned.fingerprint("dev."),
        "inputs": [output.fingerprint() for output in (tokenizer, converted, distilled, student)],
    }
    output = store.obtain("export", identity, build)
    logger.info(
        "export: quantising costs %.2f BLEU on dev (float32 %.2f, int8 %.2f)",
        output.summary["quantising_cost"],
        output.summary["dev_bleu"]["float32"],
        output.summary["dev_bleu"]["int8"],
    )
    return output


def _manifest(
    recipe: Recipe, teacher: Output, converted: Output, distilled: Output, student: Output
) -> Manifest:
    kind = recipe.student.kind
    systems = {
        "student": System(
            kind=kind,
            engine="onnxruntime",
            path=_GRAPH,
            files=[_GRAPH],
            tokenizers=_TOKENIZERS,
            abilities=["translate"],
            max_source_pieces=max(student.summary["longest_source"], _MIN_SOURCE_LIMIT),
            options=asdict(fit_lengths(decoding_settings(recipe), distilled.summary))
            if kind == "soft-copy"
            else {},
        )
    }
    if recipe.export.include_teacher:
        systems["teacher"] = _teacher_system(teacher, converted)
    return Manifest(recipe.source, recipe.target, systems)


def _teacher_system(teacher: Output, converted: Output) -> System:
    return System(
        kind="autoregressive",
        engine="ctranslate2",
        path=convert.FOLDER,
        files=[f"{convert.FOLDER}/{name}" for name in files_under(converted.folder / convert.FOLDER)],
        tokenizers=_TOKENIZERS,
        abilities=["translate", "beam", "score"],
        max_source_pieces=max(teacher.summary["longest_source"], _MIN_SOURCE_LIMIT),
        options={},
    )


def write_teacher_alone(
    folder: Path, recipe: Recipe, tokenizer: Output, teacher: Output, converted: Output
) -> None:
    """A model folder for a run that trains no student."""
    shutil.copytree(converted.folder / convert.FOLDER, folder / convert.FOLDER, dirs_exist_ok=True)
    shutil.copy(tokenizer.folder / tokenizer_stage.FILE, folder)
    systems = {"teacher": _teacher_system(teacher, converted)}
    write_manifest(folder, Manifest(recipe.source, recipe.target, systems))


def fit_lengths(settings: DecodingSettings, distilled: Summary) -> LengthSearch:
    """Fitted to the teacher's output, since that is what the student imitates."""
    source, target = distilled["pieces"]["source"], distilled["pieces"]["target"]
    return LengthSearch(
        ratio=target / source if settings.length_rule == "ratio" else 1.0,
        offset=(target - source) / distilled["lines"]["kept"] if settings.length_rule == "offset" else 0.0,
        **settings.model_dump(exclude={"length_rule"}),
    )
