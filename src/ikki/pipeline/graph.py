"""The stages, and the order that follows from their inputs. A new stage is one module, and one line here."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ikki.pipeline.stage import Input, Outputs, Stage
from ikki.pipeline.stages import (
    ask,
    backtranslation,
    bunsetsu,
    clean,
    convert,
    distil,
    encode,
    export,
    fine_tune,
    gather,
    monolingual,
    prepare,
    pretrain,
    real_pairs,
    rehearse,
    report,
    student,
    teacher,
    tokenizer,
)
from ikki.recipe.plan import Plan, resolve
from ikki.recipe.schema import Recipe
from ikki.training.hardware import Hardware


def _has_round(number: int, recipe: Recipe) -> bool:
    """The last round is a stage of another kind."""
    return number < recipe.backtranslation.rounds


# Each stage, and the recipes that have it. It replaces an earlier one of the same name. Of several that
# provide a role, the last serves the other stages; one that also reads that role gets the one before it.
STAGES: dict[type[Stage], Callable[[Recipe], object]] = {
    clean.Clean: lambda recipe: True,
    gather.Gather: lambda recipe: recipe.pretrains,
    bunsetsu.Bunsetsu: lambda recipe: recipe.pretrains and "ja" in recipe.languages,
    tokenizer.FromPairs: lambda recipe: True,
    tokenizer.FromGathered: lambda recipe: recipe.pretrains,
    tokenizer.Given: lambda recipe: recipe.starting_model or recipe.tokenizer.model,
    prepare.Prepare: lambda recipe: True,
    encode.Encode: lambda recipe: recipe.pretrains,
    pretrain.Pretrain: lambda recipe: recipe.pretrains,
    pretrain.Given: lambda recipe: recipe.starting_model and not recipe.start_from,
    rehearse.Rehearse: lambda recipe: recipe.rehearses,
    teacher.Teacher: lambda recipe: recipe.trains_teacher,
    monolingual.Monolingual: lambda recipe: recipe.backtranslates,
    backtranslation.FirstRound: lambda recipe: recipe.backtranslates,
    **{stage: partial(_has_round, number) for number, stage in enumerate(backtranslation.ROUNDS, 1)},
    backtranslation.LastRound: lambda recipe: recipe.backtranslates,
    fine_tune.Extend: lambda recipe: recipe.fine_tunes_teacher,
    fine_tune.FineTune: lambda recipe: recipe.fine_tunes_teacher,
    convert.Convert: lambda recipe: recipe.trains_teacher,
    convert.Borrow: lambda recipe: recipe.is_given_teacher,
    fine_tune.ConvertTuned: lambda recipe: recipe.fine_tunes_teacher,
    ask.Brief: lambda recipe: recipe.asks_endpoint,
    distil.Distil: lambda recipe: True,
    ask.Ask: lambda recipe: recipe.asks_endpoint,
    distil.ToPieces: lambda recipe: recipe.trains_teacher,
    student.Student: lambda recipe: True,
    real_pairs.RealPairs: lambda recipe: recipe.real_pairs.share,
    export.Export: lambda recipe: True,
    report.Report: lambda recipe: True,
}


def graph(recipe: Recipe) -> dict[type[Stage], dict[str, str]]:
    """A resolved recipe's stages in running order, each with the name of the stage behind each input."""
    chosen = {stage.name: stage for stage, applies in STAGES.items() if applies(recipe)}.values()
    ordered: dict[type[Stage], dict[str, str]] = {}

    def visit(stage: type[Stage]) -> None:
        parents = {}
        for each in stage.inputs().values():
            providers = [other for other in chosen if each.role in (other.name, *other.provides)]
            providers = providers[: providers.index(stage)] if stage in providers else providers
            assert providers or not isinstance(each, Input), f"nothing provides {each.role} for {stage.name}"
            if providers:
                parents[each.role] = providers[-1].name
                visit(providers[-1])
        ordered.setdefault(stage, parents)

    for stage in chosen:
        visit(stage)
    return ordered


def walk(plan: Plan, hardware: Hardware, done: Outputs, until: str | None) -> Iterator[tuple[Plan, Stage]]:
    """Yield each stage in turn. The caller files its output in `done`, and the plan learns its facts."""
    rank = [stage.name for stage in STAGES].index
    while until not in done and (todo := [each for each in graph(plan.recipe) if each.name not in done]):
        if until and all(rank(each.name) > rank(until) for each in todo):  # the run skips `until`
            return
        kind, parents = todo[0], graph(plan.recipe)[todo[0]]
        stage = kind(plan.recipe, hardware, done | {role: done[name] for role, name in parents.items()})
        yield plan, stage
        if summary := done[kind.name].summary:  # a dry run has none for what it does not build
            plan = resolve(plan.written, replace(plan.facts, **stage.facts(summary)))
