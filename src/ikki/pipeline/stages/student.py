"""Training a student on the distilled text, from its own teacher's embeddings and encoder if it has one."""

from pathlib import Path
from typing import Any

import torch

from ikki.corpus.batches import Pairs
from ikki.nn.layers import Shape
from ikki.pipeline.presets import student_settings
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages import teacher as teacher_stage
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.store import LOGS, WORK, Output, Store, Summary
from ikki.students.storage import save_model
from ikki.training.hardware import Hardware
from ikki.training.trainer import Job, Trainer
from ikki.training.validation import DevSet


def run(
    recipe: Recipe,
    store: Store,
    hardware: Hardware,
    shape: dict[str, Any],
    tokenizer: Output,
    prepared: Output,
    teacher: Output | None,
    distilled: Output,
) -> Output:
    parallel_pieces = prepared.summary["train_pieces"]["target"]
    taught = Pairs.open(distilled.folder, "train")
    teacher_width = teacher.summary["settings"]["width"] if teacher else shape["width"]
    settings = student_settings(recipe, shape, teacher_width, parallel_pieces, taught.pieces()["target"])
    blends = settings.blends_neighbours

    def build(folder: Path) -> Summary:
        train = teacher_stage.training_pairs(recipe, distilled, tokenizer, folder / WORK, hardware.ranks)
        summary: Summary = {
            "settings": settings.model_dump(),
            "longest_source": int(train.source.lengths.max()),
            "slot_pairs": len(train) - len(taught),
            "taught_slots": not recipe.data.raw,
        }
        options, fitted = settings.fit(train)
        teacher_model = teacher and teacher_stage.load(teacher)
        size = tokenizer.summary["vocabulary_size"]
        torch.manual_seed(recipe.seed)
        built = Shape(size, **shape, dropout=settings.dropout, blends_neighbours=blends)
        model = settings.network(built, **options)
        if teacher_model:
            model.start_from(teacher_model)
        settings.before_training(model, train, recipe.seed)
        dev = DevSet(Pairs.open(prepared.folder, "dev"), tokenizer_stage.load(tokenizer), recipe.target)
        job = Job("student", train, dev, settings, recipe.seed, folder / WORK, folder / LOGS)
        summary = Trainer(model, job, hardware).run() | summary | fitted
        if hardware.ranks.leads:
            save_model(folder, model, settings.kind, options)
        return summary

    identity = {
        "train": distilled.fingerprint("train."),
        "dev": prepared.fingerprint("dev."),
        "teacher": teacher.fingerprint() if teacher else [shape, tokenizer.fingerprint()],
        "settings": settings.model_dump(),
        "blends_neighbours": blends,
        "seed": recipe.seed,
        "raw": recipe.data.raw,
    }
    return store.obtain("student", identity, build, together=True)
