"""A grid file: recipes, and the settings to run them over."""

import hashlib
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ikki.corpus.locations import ExistingFile
from ikki.recipe.reading import load_recipe_with, parse_override, read_toml, validate
from ikki.recipe.schema import Recipe, listed
from ikki.settings import Settings

MAX_RUNS = 1_000

Values = dict[str, Any]


def _dotted(written: Any) -> Any:
    """TOML reads `a.b = 1` as nested tables and `"a.b" = 1` as one key. Here they mean the same."""

    def flatten(table: Values, prefix: str) -> Iterator[tuple[str, Any]]:
        for key, value in table.items():
            yield from (
                flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
            )

    return dict(flatten(written, "")) if isinstance(written, dict) else written


Choices = Annotated[
    dict[str, Annotated[list[Any], BeforeValidator(listed), Field(min_length=1)]], BeforeValidator(_dotted)
]


class _GridFile(Settings):
    recipe: Annotated[list[ExistingFile], BeforeValidator(listed), Field(min_length=1)]
    system: Literal["teacher", "student"] = "student"
    set: Annotated[Values, BeforeValidator(_dotted)] = Field(default_factory=dict)
    vary: Choices = Field(default_factory=dict)
    baseline: Choices = Field(default_factory=dict)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key, values in self.baseline.items():
            if any(value not in self.vary.get(key, []) for value in values):
                raise ValueError(f"baseline.{key} must be among the values of vary.{key}")
        if len(self.recipe) * math.prod(map(len, self.vary.values())) > MAX_RUNS:
            raise ValueError(f"it makes more than the limit of {MAX_RUNS:,} runs")
        return self


@dataclass(frozen=True)
class Cell:
    path: Path
    values: Values  # of the varied keys
    recipe: Recipe

    @property
    def name(self) -> str:
        """Fit for a folder. The hash parts cells that would otherwise read the same."""
        words = "-".join([self.path.stem, *map(str, self.values.values())])
        digest = hashlib.sha256(json.dumps([self.path.name, self.values], default=str).encode()).hexdigest()
        return re.sub(r"[^\w+.]+", "-", words)[:60].strip("-.") + f"-{digest[:6]}"


@dataclass(frozen=True)
class Grid:
    system: str
    cells: list[Cell]
    baselines: list[Values]

    def baseline_of(self, cell: Cell, baseline: Values) -> int | None:
        """The number of the cell that is like `cell` but for the baseline's values, if the grid has one."""
        wanted = cell.path, cell.values | baseline
        return next((n for n, other in enumerate(self.cells) if (other.path, other.values) == wanted), None)


def _combinations(choices: dict[str, list[Any]]) -> list[Values]:
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def load_grid(path: Path, overrides: Sequence[str] = ()) -> Grid:
    """Every cell's recipe is checked here. An override of a varied key keeps just that value."""
    written = validate(_GridFile, read_toml(path, "grid"), path, "grid")
    asked = dict(map(parse_override, overrides))
    vary = {key: [asked.pop(key)] if key in asked else values for key, values in written.vary.items()}
    cells = [
        Cell(recipe, values, load_recipe_with(recipe, chain(written.set.items(), (values | asked).items())))
        for recipe in written.recipe
        for values in _combinations(vary)
    ]
    first = {key: values[:1] for key, values in written.vary.items()}
    return Grid(written.system, cells, _combinations(written.baseline or first))
