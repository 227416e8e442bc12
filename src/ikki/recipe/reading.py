"""Reading a recipe, and saying plainly what is wrong with one."""

import copy
import difflib
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ikki.errors import IkkiError
from ikki.recipe.schema import Recipe, kinds_of

Model = TypeVar("Model", bound=BaseModel)


def load_recipe(path: Path, overrides: Sequence[str] = ()) -> Recipe:
    return load_recipe_with(path, map(parse_override, overrides))


def load_recipe_with(path: Path, values: Iterable[tuple[str, Any]]) -> Recipe:
    """Each value replaces what the recipe has under its dotted key."""
    written = read_toml(path, "recipe")
    for key, value in (values := list(values)):
        _apply(written, key, copy.deepcopy(value))
    return validate(Recipe, written, path, "recipe", overridden=[key for key, _ in values])


def read_toml(path: Path, role: str) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise IkkiError(f"cannot read the {role} {path}: {error.strerror}") from None
    except UnicodeError:
        raise IkkiError(f"the {role} {path} must be saved as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise IkkiError(f"the {role} {path} is not valid TOML: {error}") from None


def validate(model: type[Model], written: dict[str, Any], path: Path, role: str, **context: Any) -> Model:
    try:
        return model.model_validate(written, context=context | {"folder": path.parent})
    except ValidationError as error:
        faults = (_explain(model, fault) for fault in error.errors())
        raise IkkiError("\n  ".join([f"in the {role} {path}:", *faults])) from None


def parse_override(override: str) -> tuple[str, Any]:
    """`KEY=VALUE`, with a dotted key and a TOML value or a bare string."""
    key, equals, text = (part.strip() for part in override.partition("="))
    if not equals:
        raise IkkiError(f"--set takes KEY=VALUE, as in student.kind=ctc, not {override!r}")
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key, text


def _apply(written: dict[str, Any], key: str, value: Any) -> None:
    *parents, last = (int(part) if part.isdecimal() else part for part in key.split("."))
    table: Any = written
    try:
        for parent in parents:
            table = table[int(parent)] if isinstance(table, list) else table.setdefault(parent, {})
        table[last] = value
    except (AttributeError, IndexError, TypeError, ValueError):
        raise IkkiError(
            f"cannot set {key}: the recipe has no such table. List entries are numbered, as in data.train.0"
        ) from None


def dotted_keys(annotation: Any, prefix: str = "") -> Iterator[str]:
    """Every dotted key at or below a field of this type."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield prefix + name
            for each in [*kinds_of(name), field.annotation]:
                yield from dotted_keys(each, f"{prefix}{name}.")
    for argument in get_args(annotation):
        yield from dotted_keys(argument, prefix)


def _nearest_key(model: type[BaseModel], unknown: str) -> str:
    """A close name in the same table, or else in any table."""
    table, _, name = unknown.rpartition(".")

    def closeness(key: str) -> float:
        key_table, _, key_name = key.rpartition(".")
        return difflib.SequenceMatcher(None, name.lower(), key_name).ratio() + 0.25 * (key_table == table)

    return max(dotted_keys(model), key=closeness)


def _explain(model: type[BaseModel], error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        nearest = _nearest_key(model, ".".join(part for part in error["loc"] if isinstance(part, str)))
        return f"{key}: unknown key; did you mean {nearest}?"
    if error["type"] == "missing":
        return f"{key}: this key is required"
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}".removeprefix(": ")
    if error["type"] == "model_type":
        return f"{key}: should be a table, as in {{ file = ... }}, not {error['input']!r}"
    return f"{key}: {error['msg'].removeprefix('Input ')}, not {error['input']!r}"
