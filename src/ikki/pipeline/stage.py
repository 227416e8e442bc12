"""A stage: what it reads, the settings that it depends on, its version, and how it builds its folder."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from ikki.corpus.batches import Pairs
from ikki.recipe.schema import Recipe
from ikki.text.lines import read_lines
from ikki.text.subwords import Tokenizer
from ikki.training.hardware import Hardware

Summary = dict[str, Any]

TOKENIZER_FILE = "tokenizer.model"
WORK = "work"  # inside a stage's folder: it survives an interruption, and is removed when the stage ends
LOGS = "tensorboard"
RECORD = "stage.json"  # in `WORK` from the start, and in the stage's folder once that is whole


@dataclass(frozen=True)
class Output:
    folder: Path
    summary: Summary
    hashes: dict[str, str]
    seconds: float

    def fingerprint(self, *prefixes: str) -> dict[str, str]:
        """The hashes of the files whose names start with one of the prefixes; with none, of all."""
        return {name: digest for name, digest in self.hashes.items() if name.startswith(prefixes or "")}

    def lines(self, name: str) -> Iterator[str]:
        return read_lines(self.folder / f"{name}.txt")

    def split(self, name: str) -> tuple[list[str], list[str]]:
        """The sources and the references of dev or test."""
        return list(self.lines(f"{name}.source")), list(self.lines(f"{name}.target"))

    def pairs(self, split: str) -> Pairs:
        return Pairs.open(self.folder, split)

    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.folder / TOKENIZER_FILE)


Outputs = dict[str, Output]
Given = TypeVar("Given", bound=Output | None)


class _Reads(Generic[Given]):
    def __init__(self, role: str, *prefixes: str) -> None:
        """`role` is a stage's name, or something that stages provide. `prefixes` are of the files read."""
        self.role, self.prefixes = role, prefixes

    def __get__(self, stage: "Stage", _: type) -> Given:
        return stage.given.get(self.role)  # type: ignore[return-value]


class Input(_Reads[Output]): ...


class OptionalInput(_Reads[Output | None]): ...


class Stage(ABC):
    name: ClassVar[str]
    version: ClassVar[int] = 1  # raise it when a change of code should replace what stores hold
    provides: ClassVar[tuple[str, ...]] = ()  # roles, beside its name
    publishes: ClassVar[str | None] = None  # a file or folder to copy into the run's folder
    quick: ClassVar[bool] = False  # whether a dry run may build it, in a temporary folder
    together: ClassVar[bool] = False  # whether every rank builds it

    def __init__(self, recipe: Recipe, hardware: Hardware, given: Outputs) -> None:
        """`recipe` is resolved, and `given` holds the earlier outputs by role."""
        self.recipe, self.hardware, self.given = recipe, hardware, given

    @classmethod
    def inputs(cls) -> dict[str, _Reads[Any]]:
        declared = (item for base in reversed(cls.__mro__) for item in vars(base).items())
        return {name: each for name, each in declared if isinstance(each, _Reads)}

    def settings(self) -> Summary:
        """All that its output depends on, beside its inputs and its version."""
        return {}

    @cached_property
    def identity(self) -> Summary:
        read = ((self.given.get(each.role), each) for each in self.inputs().values())
        inputs = {each.role: output.fingerprint(*each.prefixes) for output, each in read if output}
        return {"version": self.version, "settings": self.settings(), "inputs": inputs}

    @abstractmethod
    def build(self, folder: Path) -> Summary:
        """It may find the files of an interrupted try in `WORK`."""

    def forecast(self, store: Path) -> str | None:
        """For a dry run: what building it would cost, beside time."""
        return None

    def facts(self, summary: Summary) -> Summary:
        """The `Facts` that it has found."""
        return {}

    def messages(self, summary: Summary) -> Iterable[str]:
        """For the log, whether it was built or reused."""
        return []
