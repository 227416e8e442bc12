"""The four presets: a value for every key that a recipe leaves out.

Budgets are in steps, never in minutes, so that a recipe gives the same quality on any processor.
"""

import math
from typing import Any, TypeVar

from ikki.errors import IkkiError
from ikki.pipeline.recipe import (
    SHAPE_KEYS,
    PretrainSettings,
    Recipe,
    TeacherSettings,
    TokenizerSettings,
)
from ikki.settings import Settings
from ikki.students.kind import Student
from ikki.training.settings import TrainingSettings

Section = TypeVar("Section", bound=Settings)
Values = dict[str, Any]

FEW_PAIRS = 20_000

_QUICK_TRAINING = {
    "optimiser": "muon",
    "schedule": "linear",
    "learning_rate": 0.004,
    "weight_decay": 0.1,
    "batch_tokens": 1_024,
    "accumulate": 2,
    "average": 2,
}
# A few thousand pairs give few updates, so make them small.
_FEW_PAIRS_TRAINING = _QUICK_TRAINING | {"accumulate": 1, "dropout": 0.2}
_JAPANESE_TEACHER = _QUICK_TRAINING | {"weight_decay": 0.3, "dropout": 0.2, "piece_dropout": 0.1}
_DEMO_TRAINING = _QUICK_TRAINING | {"learning_rate": 0.008, "accumulate": 1, "dropout": 0.0}
_DEMO_SHAPE = {"width": 96, "feed_forward_width": 192, "heads": 4, "encoder_layers": 2, "decoder_layers": 2}
_CPU_SHAPE = {"width": 256, "feed_forward_width": 512, "heads": 4, "encoder_layers": 3, "decoder_layers": 3}
# An encoder layer costs half a CTC decoder's, which has two frames a piece, and is worth as much.
_LIGHT_STUDENTS = {
    "ctc": {"width": 128, "encoder_layers": 4, "decoder_layers": 1},
    "autoregressive": {"width": 128},
}
_DISTIL_BEAM = 4
# Transformer-big as the JASS paper trains it: 8 batches of 2,048 an update, and no averaging.
_BIG_TRAINING = {"dropout": 0.3, "learning_rate": 1e-4, "batch_tokens": 2_048, "accumulate": 8, "average": 1}
_BIG_SHAPE = {"width": 1_024, "feed_forward_width": 4_096, "heads": 16}


def _filled(written: Section, preset: Values) -> Section:
    unset = (preset.keys() & type(written).model_fields.keys()) - written.model_fields_set
    return written.model_copy(update={key: preset[key] for key in unset})


def chosen_mix(recipe: Recipe, pairs: int) -> str | None:
    """The mix that this run must pre-train with, if any."""
    mix, data = recipe.pretrain.mix, recipe.data
    if mix != "auto":
        return None if mix == "none" else mix
    if recipe.starting_model or pairs >= FEW_PAIRS or not (data.mono_source and data.mono_target):
        return None
    return "mass+jass" if "ja" in recipe.languages else "mass"


def tokenizer_settings(recipe: Recipe, pairs: int | None, characters: int) -> TokenizerSettings:
    """`characters` counts the distinct ones: Japanese needs thousands of pieces for those alone.

    `pairs` is None for a model that is pre-trained, which must serve any number of them.
    """
    cpu = max(6_000, characters + 3_000) if pairs is None else min(round(35 * math.sqrt(pairs), -3), 16_000)
    size = {"demo": 1_000, "cpu": cpu, "base": 40_000, "big": 40_000}[recipe.preset]
    return _filled(recipe.tokenizer, {"vocabulary_size": int(max(size, characters + 900))})


def model_shape(recipe: Recipe, pairs: int) -> dict[str, int]:
    """The teacher's shape, which is the pre-trained model's too."""
    few = {"width": 128, "feed_forward_width": 256}
    cpu = _CPU_SHAPE | (few if pairs < FEW_PAIRS else {"rotary": "ja" in recipe.languages})
    preset = {"demo": _DEMO_SHAPE, "cpu": cpu, "base": {}, "big": _BIG_SHAPE}[recipe.preset]
    settings = _filled(recipe.teacher, preset)
    if settings.width % (2 * settings.heads):
        raise IkkiError(
            f"teacher.width ({settings.width}) must be a multiple of twice teacher.heads ({settings.heads})"
        )
    return settings.model_dump(include=SHAPE_KEYS)


def pretrain_settings(recipe: Recipe, text_pieces: int) -> PretrainSettings:
    """`text_pieces` is the size of the text in both languages."""
    if recipe.preset == "demo":
        return _budgeted(recipe.pretrain, _DEMO_TRAINING | {"average": 1}, 300_000, text_pieces)
    if recipe.preset == "cpu":
        return _budgeted(recipe.pretrain, _QUICK_TRAINING | {"average": 1}, 10_000_000, text_pieces)
    return _filled(recipe.pretrain, _BIG_TRAINING if recipe.preset == "big" else {})


def teacher_settings(
    recipe: Recipe, shape: dict[str, int], pairs: int, target_pieces: int, pretrained: bool
) -> TeacherSettings:
    """`pairs` and `target_pieces` are the size of the parallel text."""
    written = _filled(recipe.teacher, shape)
    if recipe.preset == "demo":
        return _budgeted(written, _DEMO_TRAINING, 500_000, target_pieces)
    if recipe.preset == "cpu" and pairs < FEW_PAIRS:
        # The rate that suits random weights wipes out what pre-training taught.
        training = _FEW_PAIRS_TRAINING | {"learning_rate": 0.004 if pretrained else 0.008}
        budgets, most_epochs = (2, 40) if pretrained else (4, 150)
        return _budgeted(written, training, budgets * _cpu_budget(target_pieces), target_pieces, most_epochs)
    if recipe.preset == "cpu":
        # A new word order is slow to learn.
        times, training = (2.25, _JAPANESE_TEACHER) if "ja" in recipe.languages else (1, _QUICK_TRAINING)
        budget = max(times * _cpu_budget(target_pieces), 3 * target_pieces)
        return _budgeted(written, training, budget, target_pieces)
    return _validated_each_epoch(written, _BIG_TRAINING if recipe.preset == "big" else {}, target_pieces)


def distil_beam(recipe: Recipe) -> int:
    """The paper's student learns from greedy output, and a borrowed teacher is slow enough without a beam."""
    searches = recipe.preset == "cpu" and recipe.trains_teacher and recipe.student.kind != "soft-copy"
    return recipe.distil.beam or (_DISTIL_BEAM if searches else 1)


def _light_student(recipe: Recipe, teacher: dict[str, int]) -> dict[str, int]:
    """Only for the `cpu` teacher's own shape, and not where the student must reorder Japanese."""
    suits = recipe.preset == "cpu" and recipe.trains_teacher and teacher.items() >= _CPU_SHAPE.items()
    return _LIGHT_STUDENTS.get(recipe.student.kind, {}) if suits and "ja" not in recipe.languages else {}


def student_shape(recipe: Recipe, teacher: dict[str, int]) -> dict[str, int]:
    """Refuse one that cannot start from the teacher's weights."""
    written, heads = recipe.student, teacher["heads"]
    light = _light_student(recipe, teacher)
    width = written.width or light.get("width", teacher["width"])
    if width > teacher["width"] or width % (2 * heads):
        raise IkkiError(
            f"student.width ({width}) must be a multiple of twice teacher.heads ({heads}), "
            f"and at most teacher.width ({teacher['width']})"
        )
    small = recipe.preset in ("demo", "cpu")
    shape = teacher | {
        "width": width,
        "feed_forward_width": max(teacher["feed_forward_width"] * width // teacher["width"], 1),
        "decoder_layers": 1 if written.kind == "autoregressive" else 2 if small else 6,
    }
    shape |= light | written.model_dump(include=SHAPE_KEYS, exclude_unset=True, exclude_none=True)
    if shape["feed_forward_width"] > teacher["feed_forward_width"]:
        raise IkkiError(
            f"student.feed_forward_width must be at most the teacher's ({teacher['feed_forward_width']})"
        )
    return shape


def student_settings(
    recipe: Recipe, shape: dict[str, int], teacher_width: int, parallel_pieces: int, distilled_pieces: int
) -> Student:
    written = _filled(recipe.student, {key: shape[key] for key in SHAPE_KEYS - {"heads", "rotary"}})
    if recipe.preset == "demo":
        return _budgeted(written, _DEMO_TRAINING, 700_000, distilled_pieces)
    if recipe.preset == "cpu":
        budget = max(1.25 * _cpu_budget(parallel_pieces), 2 * distilled_pieces)
        # At half the teacher's width, a student learns more slowly, and needs dropout later.
        times = 4 if 2 * shape["width"] <= teacher_width else 1
        training = _QUICK_TRAINING | {"reorder": written.kind == "ctc" and "ja" in recipe.languages}
        return _budgeted(written, training, times * budget, times * distilled_pieces)
    return _validated_each_epoch(written, _BIG_TRAINING if recipe.preset == "big" else {}, distilled_pieces)


def decoding_settings(recipe: Recipe) -> Settings:
    japanese = "ja" in recipe.languages
    rule = "equal" if recipe.preset in ("base", "big") else "ratio" if japanese else "offset"
    return _filled(recipe.decoding, {"length_rule": rule, "ngrams": japanese})


def _cpu_budget(parallel_pieces: int) -> float:
    """Target pieces to train on: about ten epochs of Multi30k, and more of a smaller corpus."""
    return 7_000 * math.sqrt(parallel_pieces)


Training = TypeVar("Training", bound=TrainingSettings)


def _budgeted(
    written: Training, preset: Values, budget: float, epoch_pieces: int, most_epochs: int = 60
) -> Training:
    """Spend `budget` target pieces. Warm-up, validation and dropout follow the steps, whoever sets those."""
    settings = _filled(written, preset)
    update_pieces = settings.batch_tokens * settings.accumulate
    steps = max(round(min(budget, most_epochs * epoch_pieces) / update_pieces), 50)
    steps = _filled(written, {"max_steps": steps}).max_steps
    epochs = steps * update_pieces / epoch_pieces
    derived = {
        "max_steps": steps,
        "warmup_steps": min(math.ceil(steps / 20), 1_000),
        "validate_every": max(math.ceil(steps / 10), 25),
        "dropout": 0.3 if epochs > 20 else 0.2 if epochs > 8 else 0.1 if epochs > 4 else 0.0,
    }
    return _filled(written, derived | preset)


def _validated_each_epoch(written: Training, preset: Values, epoch_pieces: int) -> Training:
    """The papers count patience in epochs."""
    settings = _filled(written, preset)
    steps = math.ceil(epoch_pieces / (settings.batch_tokens * settings.accumulate))
    return _filled(written, preset | {"validate_every": steps})
