"""A plan in words: the resolved recipe as TOML, and the keys that have no effect."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ikki.objectives.mixes import OBJECTIVES, members
from ikki.recipe.plan import Plan
from ikki.recipe.schema import Recipe
from ikki.settings import Settings
from ikki.teachers.kind import SHAPE_KEYS


def unused_keys(recipe: Recipe) -> dict[str, str]:
    """The dotted keys that a resolved recipe's stages never read, each with the reason."""
    unused = {}

    def add(table: str, why: str, but: Collection[str] = ()) -> None:
        unused.update({f"{table}.{key}": why for key, _ in getattr(recipe, table) if key not in but})

    if not recipe.pretrains:
        add("pretrain", "this run does not pre-train", ["mix", "model"])
        if not recipe.backtranslates:
            unused["data.mono_target"] = "this run neither pre-trains nor back-translates"
    else:
        shares = {OBJECTIVES[name].share_key for name in ("mass", *members(recipe.pretrain.mix))}
        for key in {objective.share_key for objective in OBJECTIVES.values()} - shares - {None}:
            unused[f"pretrain.{key}"] = f"the mix is {recipe.pretrain.mix}"
    if not recipe.backtranslates:
        add("backtranslation", "this run does not back-translate", ["rounds"] * bool(recipe.data.mono_target))
    if not recipe.real_pairs.share:
        add("real_pairs", "real_pairs.share is 0", ["share"] * bool(recipe.data.train))
    if not recipe.start_from:
        add("adapting", "teacher.start_from is not set")
    if not recipe.trains_teacher and not recipe.is_given_teacher:
        add("teacher", "this run has no teacher", SHAPE_KEYS)
        add("distil", "this run has no teacher")
    if recipe.asks_endpoint:
        unused["distil.beam"] = "an endpoint takes no beam"
    if recipe.starting_model or recipe.tokenizer.model:
        add("tokenizer", "the tokenizer is given", ["model"])
    return unused


def warnings(plan: Plan) -> Iterator[str]:
    for key in plan.written.ignored:
        yield f"{key} has no effect on a student of the kind {plan.recipe.student.kind}"
    for key, why in unused_keys(plan.recipe).items():
        table, _, name = key.partition(".")
        if (
            name in getattr(plan.written, table).model_fields_set
            and dict(getattr(plan.written, table))[name] != []
        ):
            yield f"{key} has no effect, since {why}"


def resolved_toml(plan: Plan, omitted: Collection[str] = (), guessed: Collection[str] = ()) -> str:
    """A recipe that gives the same stages under any presets. `omitted` tables hold only what was written."""
    unused = unused_keys(plan.recipe)

    def lines(table: str, settings: Settings, written: Settings) -> Iterator[str]:
        for name, value in settings:
            key, given = f"{table}.{name}".lstrip("."), name in written.model_fields_set
            if value is None or (not table and isinstance(value, Settings)):
                continue
            if given or not (key in unused or table in omitted):
                source = "default" if not given else "--set" if plan.written.is_overridden(key) else "recipe"
                yield f"{name} = {_toml(value)}".ljust(32) + f"  # {plan.origins.get(key, source)}"

    text = [*lines("", plan.recipe, plan.written)]
    for table, settings in plan.recipe:
        if isinstance(settings, Settings) and (
            body := [*lines(table, settings, getattr(plan.written, table))]
        ):
            note = "  # a guess: the values that follow from its text are settled once that is made"
            text += ["", f"[{table}]{note if table in guessed else ''}", *body]
    return "\n".join(text) + "\n"


def _toml(value: Any) -> str:
    if isinstance(value, Settings):
        return (
            "{ "
            + ", ".join(f"{key} = {_toml(each)}" for key, each in value if key in value.model_fields_set)
            + " }"
        )
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value.absolute().as_posix() if isinstance(value, Path) else value, ensure_ascii=False)
