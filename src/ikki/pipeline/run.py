"""A run: its stages, and the folder that gathers their results."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from ikki.errors import IkkiError
from ikki.evaluation.scores import bleu_metric
from ikki.files import copy_file, read_json, write_json
from ikki.pipeline.flows import flow_of
from ikki.pipeline.folders import check_replaceable, exclusive, publish_model
from ikki.pipeline.presets import FEW_PAIRS, model_shape
from ikki.pipeline.recipe import PRETRAINED_FILE, TEACHER_FILE, Recipe
from ikki.pipeline.stages import export, pretrain, report
from ikki.pipeline.store import Output, Store
from ikki.training.hardware import choose_hardware
from ikki.training.ranks import joining

_PUBLISHED_FILES = {"pretrain": PRETRAINED_FILE, "teacher": TEACHER_FILE, "report": report.PAGE}

logger = logging.getLogger(__name__)


def check(recipe: Recipe) -> None:
    """Find the faults that would otherwise show once the data is prepared, or after hours of training."""
    choose_hardware(recipe.hardware)
    bleu_metric(recipe.target)
    if recipe.starting_model:
        pretrain.open_given(recipe, recipe.starting_model)
    elif {"width", "heads"} & recipe.teacher.model_fields_set:
        model_shape(recipe, FEW_PAIRS)


def train(
    recipe: Recipe, run: Path, until: str | None = None, store: Path | None = None
) -> dict[str, Output]:
    """Run the stages up to `until`, reusing those that the store holds already. Every rank calls this."""
    stages, flow = flow_of(recipe)
    if until not in (None, *stages):
        raise IkkiError(f"this recipe has no stage {until!r}; its stages are {', '.join(stages)}")
    check(recipe)
    outputs: dict[str, Output] = {}
    with (
        joining(choose_hardware(recipe.hardware).device.type == "cuda") as ranks,
        exclusive(run, "run") if ranks.leads else nullcontext(),
    ):
        check_replaceable(run / "model")
        hardware = choose_hardware(recipe.hardware, ranks)
        built = flow(recipe, Store(store or run / "stages", ranks), hardware, outputs)
        for stage, output in zip(stages, built, strict=True):
            if output:
                outputs[stage] = output
            if output and ranks.leads:
                _publish(stage, output, run)
            if stage == until:
                break
        if ranks.leads:
            write_metrics(run, outputs, stages[stages.index(stage) + 1 :])
    return outputs


def write_metrics(run: Path, outputs: dict[str, Output], unreached: Sequence[str]) -> None:
    """Entries of the `unreached` stages stay, since they describe the model and the report that stay."""
    path = run / "metrics.json"
    try:
        earlier = read_json(path)
    except (FileNotFoundError, ValueError):
        earlier = {}
    metrics = {
        stage: output.summary | {"seconds": output.seconds, "folder": output.folder.name}
        for stage, output in outputs.items()
    }
    for stage in filter(earlier.get, unreached):
        parents = {name: earlier[name]["folder"] for name in outputs if name in earlier}
        parents |= earlier[stage].pop("built_on", {})
        replaced = {name: old for name, old in parents.items() if old != metrics.get(name, {}).get("folder")}
        metrics[stage] = earlier[stage] | ({"built_on": replaced} if replaced else {})
    write_json(path, metrics)


def _publish(stage: str, output: Output, run: Path) -> None:
    if name := _PUBLISHED_FILES.get(stage):
        copy_file(output.folder / name, run / name)
    if stage == "export":
        publish_model(output.folder / export.FOLDER, run / "model")
        logger.info("export: the model is in %s", run / "model")
    elif stage == "report":
        logger.info("report: open %s to see the run", run / report.PAGE)
