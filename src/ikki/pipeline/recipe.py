"""The recipe's keys. `docs/recipe.md` describes each."""

import operator
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ikki.corpus.locations import ExistingFile, locate
from ikki.corpus.sources import Encoding, MonolingualEntry, ParallelEntry
from ikki.objectives.mixes import OBJECTIVES, members
from ikki.settings import Settings
from ikki.students import STUDENTS
from ikki.students.kind import Student
from ikki.text.languages import base_language, canonical_tag
from ikki.text.pieces import MAX_POSITIONS
from ikki.training.settings import HardwareSettings, TrainingSettings

PRETRAINED_FILE = "pretrained.safetensors"
TEACHER_FILE = "teacher.safetensors"
Kind = TypeVar("Kind", bound=Settings)
SHAPE_KEYS = {"width", "feed_forward_width", "heads", "encoder_layers", "decoder_layers", "rotary"}


def _file_of_run(name: str) -> Callable[[Path, ValidationInfo], Path]:
    def find(written: Path, info: ValidationInfo) -> Path:
        path = locate(written, info)
        path = path / name if path.is_dir() else path
        if not path.is_file():
            raise ValueError(f"there is no file {path}")
        return path

    return find


def _folder_or_hub_id(written: str, info: ValidationInfo) -> Path | str:
    path = locate(Path(written), info)
    if not path.is_dir() and not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", written):
        raise ValueError(f"there is no folder {path}")
    return path if path.is_dir() else written


def _of_kind(kind_: type[Kind], kinds: Iterable[type[Kind]], written: Any, **known: Any) -> Kind:
    """Keys that only other kinds take are left out, so that one recipe or grid can serve several."""
    if isinstance(written, dict):
        others = {key for other in kinds for key in other.model_fields} - kind_.model_fields.keys()
        written = {key: value for key, value in written.items() if key not in others} | known
    return kind_.model_validate(written)


def _known_mix(mix: str) -> str:
    if mix not in ("auto", "none"):
        members(mix)
    return mix


def listed(written: Any) -> Any:
    return written if isinstance(written, list) else [written]


Language = Annotated[str, AfterValidator(canonical_tag)]
ParallelEntries = Annotated[list[ParallelEntry], BeforeValidator(listed)]
MonolingualEntries = Annotated[list[MonolingualEntry], BeforeValidator(listed)]


class DataSettings(Settings):
    train: ParallelEntries = Field(default_factory=list)
    distilled: ParallelEntries = Field(default_factory=list)
    dev: ParallelEntry | None = None
    test: ParallelEntry | None = None
    mono_source: MonolingualEntries = Field(default_factory=list)
    mono_target: MonolingualEntries = Field(default_factory=list)
    encoding: Encoding = "utf-8"
    max_pieces: int = Field(default=200, ge=1, le=MAX_POSITIONS // 2)
    max_length_ratio: float = Field(default=3.0, ge=1)
    raw: bool = False


class TokenizerSettings(Settings):
    vocabulary_size: int = Field(default=40_000, ge=320, le=250_000)
    model: ExistingFile | None = None


class PretrainSettings(TrainingSettings):
    mix: Annotated[str, AfterValidator(_known_mix)] = "auto"
    mass_share: float = Field(default=0.5, ge=0.1, le=1)
    bmass_share: float = Field(default=0.5, ge=0.1, le=1)
    brss_direction: Literal["forward", "reverse"] = "forward"
    analyser: Literal["sudachi", "ginza"] = "sudachi"
    pairs: ParallelEntries | None = None
    model: Annotated[Path, AfterValidator(_file_of_run(PRETRAINED_FILE))] | None = None
    average: PositiveInt = 1


class TeacherSettings(TrainingSettings):
    width: PositiveInt = 512
    feed_forward_width: PositiveInt = 2_048
    heads: PositiveInt = 8
    encoder_layers: PositiveInt = 6
    decoder_layers: PositiveInt = 6
    # Left out when off, so that stages in earlier stores keep their names.
    rotary: bool = Field(default=False, exclude_if=operator.not_)
    piece_dropout: float = Field(default=0.0, ge=0, le=0.9, exclude_if=operator.not_)
    # Where the teacher comes from. Stages know it by its content, so these stay out of their identity.
    start_from: Annotated[Path, AfterValidator(_file_of_run(TEACHER_FILE))] | None = Field(
        default=None, exclude=True
    )
    model: Annotated[str, AfterValidator(_folder_or_hub_id)] | None = Field(default=None, exclude=True)
    revision: str | None = Field(default=None, exclude=True)
    prefix: str | None = Field(default=None, exclude=True)
    source_code: str | None = Field(default=None, exclude=True)
    target_code: str | None = Field(default=None, exclude=True)

    @model_validator(mode="after")
    def _given_or_trained(self) -> Self:
        borrowing = {"model", "revision", "prefix", "source_code", "target_code"}
        if self.model and (unused := self.model_fields_set - borrowing - SHAPE_KEYS):
            raise ValueError(f"ikki does not train teacher.model, so leave out {', '.join(sorted(unused))}")
        if not self.model and (unused := self.model_fields_set & borrowing):
            raise ValueError(f"{', '.join(sorted(unused))} needs teacher.model")
        return self


class DistilSettings(Settings):
    mono_share: float = Field(default=1.0, ge=0, le=1)
    beam: int | None = Field(default=None, ge=1, le=64)


class ExportSettings(Settings):
    include_teacher: bool | None = None


class Recipe(Settings):
    """As written. `presets.py` fills in the keys that were left out."""

    source: Language
    target: Language
    preset: Literal["demo", "cpu", "base", "big"] = "cpu"
    seed: NonNegativeInt = Field(default=1, lt=2**32)
    data: DataSettings
    tokenizer: TokenizerSettings = TokenizerSettings()
    pretrain: PretrainSettings = PretrainSettings()
    teacher: TeacherSettings = TeacherSettings()
    distil: DistilSettings = DistilSettings()
    student: Student = Field(default={}, validate_default=True)
    decoding: Settings = Field(default={}, validate_default=True)
    export: ExportSettings = ExportSettings()
    hardware: HardwareSettings = HardwareSettings()

    @field_validator("student", mode="plain")
    @classmethod
    def _student_of_its_kind(cls, written: Any) -> Student:
        kind = written.get("kind", "ctc") if isinstance(written, dict) else "ctc"
        if not isinstance(kind, str) or kind not in STUDENTS:
            *others, last = map(repr, STUDENTS)
            raise ValueError(f"kind should be {', '.join(others)} or {last}, not {kind!r}")
        return _of_kind(STUDENTS[kind], STUDENTS.values(), written, kind=kind)

    @field_validator("decoding", mode="plain")
    @classmethod
    def _decoding_of_that_kind(cls, written: Any, info: ValidationInfo) -> Settings | None:
        student = info.data.get("student")
        return student and _of_kind(student.Decoding, (kind.Decoding for kind in STUDENTS.values()), written)

    @property
    def tags(self) -> tuple[str, str]:
        """With script and region, for reading files and for the manifest."""
        return self.source, self.target

    @property
    def languages(self) -> tuple[str, str]:
        """Without them: a tokenizer or a pre-trained model serves every script and region."""
        return base_language(self.source), base_language(self.target)

    @property
    def starting_model(self) -> Path | None:
        """The file whose weights and tokenizer the teacher starts from."""
        return self.teacher.start_from or (None if self.pretrain.mix == "none" else self.pretrain.model)

    @property
    def trains_teacher(self) -> bool:
        return bool(self.data.train) and not self.teacher.model

    @property
    def ships_teacher(self) -> bool:
        """A borrowed one is large and has a licence of its own, so it ships only on request."""
        return self.trains_teacher if self.export.include_teacher is None else self.export.include_teacher

    @model_validator(mode="after")
    def _there_is_something_to_learn_from(self) -> Self:
        data = self.data
        if not (data.train or data.distilled or (self.teacher.model and data.mono_source)):
            raise ValueError(
                "data.train is required, unless there is data.distilled, "
                "or teacher.model and data.mono_source"
            )
        if not self.trains_teacher and (self.starting_model or self.pretrain.mix not in ("auto", "none")):
            raise ValueError("this recipe trains no teacher, so leave out [pretrain] and teacher.start_from")
        if not (data.train or self.teacher.model) and (data.mono_source or self.ships_teacher):
            raise ValueError(
                "data.mono_source and export.include_teacher need a teacher: give data.train or teacher.model"
            )
        return self

    @model_validator(mode="after")
    def _pretraining_is_possible(self) -> Self:
        mix = self.pretrain.mix
        named = [] if mix in ("auto", "none") else members(mix)
        if any(OBJECTIVES[name].needs_bunsetsu for name in named) and "ja" not in self.languages:
            raise ValueError(
                f"pretrain.mix: {mix} works on Japanese bunsetsu, and neither {self.source} nor "
                f"{self.target} is Japanese; use mass"
            )
        if self.teacher.start_from and self.pretrain.model:
            raise ValueError("give teacher.start_from or pretrain.model, not both")
        given = "teacher.start_from" if self.teacher.start_from else "pretrain.model"
        if self.starting_model and mix not in ("auto", "none"):
            raise ValueError(f"{given} is trained already, so leave pretrain.mix out")
        if self.starting_model and self.tokenizer.model:
            raise ValueError(f"{given} brings its own tokenizer, so leave tokenizer.model out")
        return self

    @model_validator(mode="after")
    def _reranking_needs_the_teacher(self) -> Self:
        fault = self.student.needs_teacher(self.decoding)
        if fault and not (self.trains_teacher and self.ships_teacher):
            raise ValueError(fault)
        return self
