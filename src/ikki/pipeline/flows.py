"""The two orders of stages: with a teacher that ikki trains, and without.

A flow yields each stage's output, or None for one that is not needed. Its caller files them in `done`.
"""

import logging
from collections.abc import Callable, Iterator

from ikki.pipeline.presets import FEW_PAIRS, chosen_mix, model_shape, student_shape
from ikki.pipeline.recipe import SHAPE_KEYS, Recipe
from ikki.pipeline.stages import (
    borrow,
    bunsetsu,
    clean,
    convert,
    distil,
    distil_text,
    encode,
    export,
    gather,
    prepare,
    pretrain,
    report,
    student,
    teacher,
    tokenizer,
)
from ikki.pipeline.store import Output, Store
from ikki.training.hardware import Hardware

Flow = Callable[[Recipe, Store, Hardware, dict[str, Output]], Iterator[Output | None]]

_WITH_OWN_TEACHER = (
    *("clean", "gather", "bunsetsu", "tokenizer", "prepare", "encode", "pretrain"),
    *("teacher", "convert", "distil", "student", "export", "report"),
)
_WITHOUT = "clean", "convert", "distil", "tokenizer", "prepare", "student", "export", "report"

logger = logging.getLogger(__name__)


def flow_of(recipe: Recipe) -> tuple[tuple[str, ...], Flow]:
    return (_WITH_OWN_TEACHER, _with_own_teacher) if recipe.trains_teacher else (_WITHOUT, _without)


def _with_own_teacher(
    recipe: Recipe, store: Store, hardware: Hardware, done: dict[str, Output]
) -> Iterator[Output | None]:
    given_path = recipe.starting_model
    given = pretrain.open_given(recipe, given_path) if given_path else None
    yield (cleaned := clean.run(recipe, store))
    pairs = cleaned.summary["lines"]["train"]["kept"]
    shape = {key: getattr(given.shape, key) for key in SHAPE_KEYS} if given else model_shape(recipe, pairs)
    lighter = student_shape(recipe, shape)
    mix = chosen_mix(recipe, pairs)
    _explain_choice(recipe, mix, pairs)

    yield (gathered := gather.run(recipe, store, cleaned) if mix else None)
    yield (
        analysed := bunsetsu.run(recipe, store, gathered) if gathered and "ja" in recipe.languages else None
    )
    if given:
        pieces = tokenizer.from_bytes(store, given.tokenizer)
    elif gathered and not recipe.tokenizer.model:
        pieces = tokenizer.from_gathered(recipe, store, gathered, analysed)
    else:
        pieces = _tokenizer(recipe, store, cleaned)
    yield pieces
    yield (prepared := prepare.run(recipe, store, cleaned, pieces))
    yield (encoded := encode.run(recipe, store, gathered, analysed, pieces) if gathered else None)
    pretrained = pretrain.take_given(store, given_path, given) if given_path and given else None
    if mix and encoded:
        pretrained = pretrain.run(recipe, store, hardware, mix, shape, pieces, encoded)
    yield None if recipe.teacher.start_from else pretrained

    yield (taught := teacher.run(recipe, store, hardware, shape, pieces, prepared, pretrained))
    yield (converted := convert.run(store, pieces, prepared, taught))
    yield (distilled := distil.run(recipe, store, hardware, pieces, prepared, converted))
    yield student.run(recipe, store, hardware, lighter, pieces, prepared, taught, distilled)
    yield export.run(recipe, store, done, cleaned, distilled)
    yield report.run(recipe, store, done, cleaned)


def _without(
    recipe: Recipe, store: Store, hardware: Hardware, done: dict[str, Output]
) -> Iterator[Output | None]:
    yield (cleaned := clean.run(recipe, store))
    yield (converted := borrow.run(recipe, store) if recipe.teacher.model else None)
    yield (text := distil_text.run(recipe, store, hardware, cleaned, converted))
    shape = student_shape(recipe, model_shape(recipe, text.summary["lines"]["train"]["kept"]))
    yield (pieces := _tokenizer(recipe, store, text))
    yield (prepared := prepare.run(recipe, store, text, pieces))
    yield student.run(recipe, store, hardware, shape, pieces, prepared, None, prepared)
    yield export.run(recipe, store, done, text, prepared)
    yield report.run(recipe, store, done, text)


def _tokenizer(recipe: Recipe, store: Store, text: Output) -> Output:
    given = recipe.tokenizer.model
    return tokenizer.from_file(recipe, store, given) if given else tokenizer.from_pairs(recipe, store, text)


def _explain_choice(recipe: Recipe, mix: str | None, pairs: int) -> None:
    if recipe.pretrain.mix != "auto" or recipe.starting_model:
        return
    if mix:
        logger.info(
            "pretrain: with only %d pairs, and monolingual text in both languages, ikki will pre-train "
            'with %s. Set pretrain.mix = "none" to do without',
            *(pairs, mix),
        )
    elif recipe.data.mono_target:
        reason = (
            "data.mono_source is empty" if pairs < FEW_PAIRS else f"there are {FEW_PAIRS:,} pairs or more"
        )
        logger.info("pretrain: skipped, since %s, so data.mono_target is unused. See pretrain.mix", reason)
