"""Reading a recipe, and saying plainly what is wrong with one."""

import difflib
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ikki.errors import IkkiError
from ikki.pipeline.recipe import Recipe


def load_recipe(path: Path, overrides: Sequence[str] = ()) -> Recipe:
    """Each override is `KEY=VALUE`, with a dotted key and a TOML value or a bare string."""
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise IkkiError(f"cannot read the recipe {path}: {error.strerror}") from None
    except UnicodeError:
        raise IkkiError(f"the recipe {path} must be saved as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise IkkiError(f"the recipe {path} is not valid TOML: {error}") from None
    for override in overrides:
        _apply(written, override)
    try:
        return Recipe.model_validate(written, context={"folder": path.parent})
    except ValidationError as error:
        raise IkkiError("\n  ".join([f"in the recipe {path}:", *map(_explain, error.errors())])) from None


def _apply(written: dict[str, Any], override: str) -> None:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not equals:
        raise IkkiError(f"--set takes KEY=VALUE, as in student.kind=ctc, not {override!r}")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text
    *parents, last = (int(part) if part.isdecimal() else part for part in key.split("."))
    table: Any = written
    try:
        for parent in parents:
            table = table[parent] if isinstance(table, list) else table.setdefault(parent, {})
        table[last] = value
    except (AttributeError, IndexError, TypeError):
        raise IkkiError(
            f"--set {key}: the recipe has no such table. List entries are numbered, as in data.train.0"
        ) from None


def dotted_keys(annotation: Any, prefix: str = "") -> Iterator[str]:
    """Every dotted key at or below a field of this type."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield prefix + name
            yield from dotted_keys(field.annotation, f"{prefix}{name}.")
    for argument in get_args(annotation):
        yield from dotted_keys(argument, prefix)


def _nearest_key(unknown: str) -> str:
    """A close name in the same table, or else in any table."""
    table, _, name = unknown.rpartition(".")

    def closeness(key: str) -> float:
        key_table, _, key_name = key.rpartition(".")
        return difflib.SequenceMatcher(None, name.lower(), key_name).ratio() + 0.25 * (key_table == table)

    return max(dotted_keys(Recipe), key=closeness)


def _explain(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        nearest = _nearest_key(".".join(part for part in error["loc"] if isinstance(part, str)))
        return f"{key}: unknown key; did you mean {nearest}?"
    if error["type"] == "missing":
        return f"{key}: this key is required"
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}".removeprefix(": ")
    expected = (
        "Input should be a table, as in { file = ... }" if error["type"] == "model_type" else error["msg"]
    )
    return f"{key}: {expected.removeprefix('Input ')}, not {error['input']!r}"
