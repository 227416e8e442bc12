"""A run: its stages, and the folder that gathers their results."""

import logging
import re
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from ikki.errors import IkkiError
from ikki.evaluation.scores import bleu_metric
from ikki.files import copy_file, read_json, write_json, write_text
from ikki.pipeline.folders import check_replaceable, exclusive, publish_model
from ikki.pipeline.graph import STAGES, graph, walk
from ikki.pipeline.reasons import check_parent, remember, restart_notice
from ikki.pipeline.stage import Output, Outputs, Stage
from ikki.pipeline.stages.pretrain import given_shape
from ikki.pipeline.stages.rehearse import has_old_domain
from ikki.pipeline.store import Store
from ikki.recipe.describing import resolved_toml, warnings
from ikki.recipe.plan import Facts, Plan, resolve
from ikki.recipe.schema import Recipe
from ikki.training.hardware import choose_hardware
from ikki.training.ranks import joining

RESOLVED = "resolved.toml"
# Their values follow from their stages' text.
SIZED_TABLES = {"tokenizer", "pretrain", "teacher", "backtranslation", "student", "real_pairs"}

logger = logging.getLogger(__name__)


def first_plan(recipe: Recipe, until: str | None = None) -> Plan:
    """It finds the faults that would otherwise show once the data is prepared, or after hours of training."""
    names = dict.fromkeys(stage.name for stage in (STAGES if recipe.trains_teacher else graph(recipe)))
    if until not in (None, "convert", *names):
        listed = ", ".join(dict.fromkeys(re.sub(r"\d+$", "N", name) for name in names))
        raise IkkiError(f"this recipe has no stage {until!r}; its stages are {listed}")
    choose_hardware(recipe.hardware)
    bleu_metric(recipe.target)
    return resolve(recipe, Facts(given_shape=given_shape(recipe), has_old_domain=has_old_domain(recipe)))


def train(recipe: Recipe, run: Path, until: str | None = None, store: Path | None = None) -> Outputs:
    """Run the stages up to `until`, reusing those that the store holds already. Every rank calls this."""
    first, outputs = first_plan(recipe, until), Outputs()
    with (
        joining(choose_hardware(recipe.hardware).device.type == "cuda") as ranks,
        exclusive(run, "run") if ranks.leads else nullcontext(),
    ):
        check_replaceable(run / "model")
        stored = Store(store or run / "stages", ranks)
        for plan, stage in walk(first, choose_hardware(recipe.hardware, ranks), outputs, until):
            if len(outputs) == 1:  # the pairs are counted, so it is settled which keys matter
                _explain(plan)
            if ranks.leads:
                _keep_recipe(run, plan, {*outputs, stage.name})
            outputs[stage.name] = output = stored.obtain(stage, partial(_announce, run, stage))
            if ranks.leads:
                remember(run, stage, output.folder)
                _publish(stage, output, run)
        if ranks.leads:
            write_metrics(run, outputs, [kind.name for kind in graph(plan.recipe)])
    return outputs


def _explain(plan: Plan) -> None:
    for warning in warnings(plan):
        logger.warning("%s", warning)
    if "pretrain.mix" in plan.origins:
        why = f"with only {plan.facts.pairs} pairs, and monolingual text in both languages"
        how = 'Set pretrain.mix = "none" to do without'
        logger.info("pretrain: %s, ikki will pre-train with %s. %s", why, plan.recipe.pretrain.mix, how)


def _announce(run: Path, stage: Stage, folder: Path) -> None:
    check_parent(stage, folder)
    if notice := restart_notice(run, stage, folder):
        logger.warning("%s: %s", stage.name, notice)
    remember(run, stage, folder)


def _keep_recipe(run: Path, plan: Plan, reached: set[str]) -> None:
    """A table's values are settled only when its stage is reached."""
    settled = {"teacher", "backtranslation", "real_pairs"} if "student" in reached else set()
    unsettled = SIZED_TABLES - reached - settled
    heading = "# The recipe as ikki resolved it, with the origin of each value. It can be trained as it is.\n"
    write_text(run / RESOLVED, heading + resolved_toml(plan, omitted=unsettled))


def write_metrics(run: Path, outputs: Outputs, stages: list[str]) -> None:
    """Entries of unreached `stages` stay, since they describe the model and the report that stay."""
    path = run / "metrics.json"
    try:
        earlier = read_json(path)
    except (FileNotFoundError, ValueError):
        earlier = {}
    metrics = {
        stage: output.summary | {"seconds": output.seconds, "folder": output.folder.name}
        for stage, output in outputs.items()
    }
    for stage in [stage for stage in stages if stage in earlier and stage not in outputs]:
        parents = {name: earlier[name]["folder"] for name in outputs if name in earlier}
        parents |= earlier[stage].pop("built_on", {})
        replaced = {name: old for name, old in parents.items() if old != metrics.get(name, {}).get("folder")}
        metrics[stage] = earlier[stage] | ({"built_on": replaced} if replaced else {})
    write_json(path, metrics)


def _publish(stage: Stage, output: Output, run: Path) -> None:
    for message in stage.messages(output.summary):
        logger.info("%s: %s", stage.name, message)
    if stage.publishes:
        built = output.folder / stage.publishes
        (publish_model if built.is_dir() else copy_file)(built, run / stage.publishes)
        logger.info("%s: wrote %s", stage.name, run / stage.publishes)
