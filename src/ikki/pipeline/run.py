"""The pipeline: the stages in order, and the run folder that gathers their results."""

import logging
from collections.abc import Iterator
from pathlib import Path

from ikki.errors import IkkiError
from ikki.evaluation.scores import bleu_metric
from ikki.files import copy_file, write_json
from ikki.pipeline.folders import check_replaceable, exclusive, publish_model
from ikki.pipeline.presets import FEW_PAIRS, SHAPE_KEYS, chosen_mix, model_shape, student_shape
from ikki.pipeline.recipe import PRETRAINED_FILE, Recipe
from ikki.pipeline.stages import (
    bunsetsu,
    clean,
    convert,
    distil,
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
from ikki.training.hardware import choose_hardware

STAGES = (
    *("clean", "gather", "bunsetsu", "tokenizer", "prepare", "encode", "pretrain"),
    *("teacher", "convert", "distil", "student", "export", "report"),
)

logger = logging.getLogger(__name__)


def check(recipe: Recipe) -> None:
    """Find the faults that would otherwise show once the data is prepared, or after hours of training."""
    choose_hardware(recipe.hardware)
    bleu_metric(recipe.target)
    if recipe.pretrained_model:
        pretrain.open_given(recipe, recipe.pretrained_model)
    elif {"width", "heads"} & recipe.teacher.model_fields_set:
        model_shape(recipe, FEW_PAIRS)


def train(
    recipe: Recipe, run: Path, until: str | None = None, store: Path | None = None
) -> dict[str, Output]:
    """Run the stages up to `until`, reusing those that the store holds already."""
    if until not in (None, *STAGES):
        raise IkkiError(f"there is no stage {until!r}; the stages are {', '.join(STAGES)}")
    check(recipe)
    with exclusive(run, "run"):
        check_replaceable(run / "model")
        outputs: dict[str, Output] = {}
        stages = _run_stages(recipe, Store(store or run / "stages"), outputs)
        for stage, output in zip(STAGES, stages, strict=True):
            if output:
                outputs[stage] = output
                _publish(stage, output, run)
            if stage == until:
                break
        metrics = {
            stage: output.summary | {"seconds": output.seconds, "folder": output.folder.name}
            for stage, output in outputs.items()
        }
        write_json(run / "metrics.json", metrics)
    return outputs


def _publish(stage: str, output: Output, run: Path) -> None:
    if stage == "pretrain":
        copy_file(output.folder / PRETRAINED_FILE, run / PRETRAINED_FILE)
    elif stage == "export":
        publish_model(output.folder / export.FOLDER, run / "model")
        logger.info("export: the model is in %s", run / "model")
    elif stage == "report":
        copy_file(output.folder / report.PAGE, run / report.PAGE)
        logger.info("report: open %s to see the run", run / report.PAGE)


def _run_stages(recipe: Recipe, store: Store, earlier: dict[str, Output]) -> Iterator[Output | None]:
    """Yield each stage's output, or None for one that is not needed. The caller fills `earlier`."""
    hardware, given_path = choose_hardware(recipe.hardware), recipe.pretrained_model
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
    elif recipe.tokenizer.model:
        pieces = tokenizer.from_file(recipe, store, recipe.tokenizer.model)
    elif gathered:
        pieces = tokenizer.from_gathered(recipe, store, gathered, analysed)
    else:
        pieces = tokenizer.from_pairs(recipe, store, cleaned)
    yield pieces
    yield (prepared := prepare.run(recipe, store, cleaned, pieces))
    yield (encoded := encode.run(recipe, store, gathered, analysed, pieces) if gathered else None)
    pretrained = pretrain.take_given(store, given_path, given) if given_path and given else None
    if mix and encoded:
        pretrained = pretrain.run(recipe, store, hardware, mix, shape, pieces, encoded)
    yield pretrained

    yield (taught := teacher.run(recipe, store, hardware, shape, pieces, prepared, pretrained))
    yield (converted := convert.run(store, pieces, prepared, taught))
    yield (distilled := distil.run(recipe, store, pieces, prepared, converted))
    yield (learnt := student.run(recipe, store, hardware, lighter, pieces, prepared, taught, distilled))
    yield export.run(recipe, store, cleaned, pieces, taught, converted, distilled, learnt)
    yield report.run(recipe, store, earlier)


def _explain_choice(recipe: Recipe, mix: str | None, pairs: int) -> None:
    if recipe.pretrain.mix != "auto" or recipe.pretrain.model:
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
