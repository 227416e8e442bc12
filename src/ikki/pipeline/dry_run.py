"""What `train` would do. It trains and downloads nothing, and writes only in a temporary folder."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ikki.corpus.fetching import DRY_RUN, NotDownloaded
from ikki.pipeline.estimates import rough_seconds
from ikki.pipeline.folders import check_folder, check_replaceable
from ikki.pipeline.graph import walk
from ikki.pipeline.reasons import check_parent, has_weights, predecessor, reason, restart_notice, trains
from ikki.pipeline.run import SIZED_TABLES, first_plan
from ikki.pipeline.stage import Output, Outputs, Stage
from ikki.pipeline.store import Store, is_whole, read_output
from ikki.recipe.describing import resolved_toml, warnings
from ikki.recipe.schema import Recipe
from ikki.training.hardware import choose_hardware

_UNBUILT = Output(Path(), {}, {}, 0)


@dataclass(frozen=True)
class Step:
    stage: str
    why: str | None = None  # it must run; None if it is reused
    seconds: float | None = None  # a rough guess, where there is one


@dataclass(frozen=True)
class Forecast:
    recipe: str  # resolved, as TOML
    steps: list[Step]
    warnings: list[str]
    hardware: str


def dry_run(recipe: Recipe, run: Path, until: str | None = None, store: Path | None = None) -> Forecast:
    """The quick stages are built and thrown away, since their output decides what else can be reused."""
    first, hardware = first_plan(recipe, until), choose_hardware(recipe.hardware)
    stored = Store(store or run / "stages")
    check_folder(run, "run")
    check_folder(stored.folder, "store")
    check_replaceable(run / "model")
    outputs, steps, notices, guessed = Outputs(), [], list[str](), set(SIZED_TABLES)
    with TemporaryDirectory(prefix="ikki-") as temporary:
        token, scratch = DRY_RUN.set(Path(temporary)), Store(Path(temporary, "stages"))
        try:
            for plan, stage in walk(first, hardware, outputs, until):
                if stage.name in guessed and not _unbuilt_inputs(stage):
                    guessed.remove(stage.name)
                outputs[stage.name], step = _foresee(stage, run, stored, scratch, notices)
                guess = step.why and step.seconds is None and rough_seconds(stage, plan.facts)
                steps.append(Step(step.stage, step.why, guess or step.seconds))
        finally:
            DRY_RUN.reset(token)
    if outputs["clean"] is not _UNBUILT and not plan.recipe.pretrains:
        guessed.discard("pretrain")
    if not plan.recipe.backtranslates:
        guessed.discard("backtranslation")
    if "student" not in guessed:  # a teacher that ikki does not train still lends its shape
        guessed.discard("teacher")
    if "student" not in guessed or not plan.recipe.real_pairs.share:
        guessed.discard("real_pairs")
    return Forecast(resolved_toml(plan, guessed=guessed), steps, [*warnings(plan), *notices], str(hardware))


def _unbuilt_inputs(stage: Stage) -> bool:
    return any(stage.given.get(each.role) is _UNBUILT for each in stage.inputs().values())


def _foresee(
    stage: Stage, run: Path, store: Store, scratch: Store, notices: list[str]
) -> tuple[Output, Step]:
    if _unbuilt_inputs(stage):
        earlier = predecessor(run, stage, store.folder / stage.name)
        if trains(stage) and earlier and has_weights(earlier):
            kept = f"The earlier weights stay in {earlier}."
            notices.append(f"{stage.name}: training starts again from step 0 if its inputs change. {kept}")
        return _UNBUILT, Step(stage.name, "it follows a stage that must run")
    try:
        folder = store.locate(stage)
    except NotDownloaded as error:
        return _UNBUILT, Step(stage.name, str(error))
    if is_whole(folder):
        return read_output(folder), Step(stage.name)
    check_parent(stage, folder)
    if notice := restart_notice(run, stage, folder):
        notices.append(f"{stage.name}: {notice}")
    output = scratch.obtain(stage) if stage.quick else _UNBUILT
    why = "; ".join(filter(None, [reason(run, stage, folder), stage.forecast(store.folder)]))
    return output, Step(stage.name, why, output.seconds if stage.quick else None)
