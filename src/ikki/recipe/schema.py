"""The recipe's keys. `docs/recipe.md` describes each."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ikki.corpus.locations import ExistingFile, file_of_run
from ikki.corpus.sources import Encoding, MonolingualEntry, ParallelEntry
from ikki.objectives.mixes import checked_mix, needs_bunsetsu
from ikki.settings import Settings
from ikki.students import STUDENTS
from ikki.students.kind import Student
from ikki.teachers import TEACHERS
from ikki.teachers.endpoint import Endpoint
from ikki.teachers.fine_tuned import FineTuned
from ikki.teachers.kind import Teacher
from ikki.teachers.trained import Trained
from ikki.text.languages import base_language, canonical_tag
from ikki.text.pieces import MAX_POSITIONS
from ikki.training.settings import HardwareSettings, TrainingSettings

PRETRAINED_FILE = "pretrained.safetensors"
MOST_ROUNDS = 20

Kind = TypeVar("Kind", bound=Settings)


def kinds_of(table: str) -> list[type[Settings]]:
    """The classes that a table may have, if that depends on a kind."""
    if table == "decoding":
        return [kind.Decoding for kind in STUDENTS.values()]
    if table == "student":
        return [*STUDENTS.values()]
    return [Trained, *TEACHERS.values()] if table == "teacher" else []


def _of_kind(table: str, kind: type[Kind], written: Any) -> Kind:
    """Keys that only other kinds take are left out, so that one recipe or grid can serve several."""
    if isinstance(written, dict):
        others = {key for other in kinds_of(table) for key in other.model_fields} - kind.model_fields.keys()
        written = {key: value for key, value in written.items() if key not in others}
    return kind.model_validate(written)


def listed(written: Any) -> Any:
    return written if isinstance(written, list) else [written]


Seed = Annotated[int, Field(ge=0, lt=2**32)]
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
    mix: Annotated[str, AfterValidator(checked_mix)] = "auto"
    mass_share: float = Field(default=0.5, ge=0.1, le=1)
    bmass_share: float = Field(default=0.5, ge=0.1, le=1)
    brss_direction: Literal["forward", "reverse"] = "forward"
    analyser: Literal["sudachi", "ginza"] = "sudachi"
    pairs: ParallelEntries | None = None
    model: Annotated[Path, file_of_run(PRETRAINED_FILE)] | None = None
    average: int = Field(default=1, gt=0)
    seed: Seed | None = None


class BacktranslationSettings(Settings):
    """What it leaves out of a round's training is as the teacher's."""

    rounds: int = Field(default=0, ge=0, le=MOST_ROUNDS)
    real_share: float = Field(default=0.5, ge=0.05, le=0.95)
    substituted_share: float = Field(default=0.0, ge=0, le=0.9)
    feed_forward_width: PositiveInt = 1
    max_steps: PositiveInt = 1
    batch_tokens: PositiveInt = 1
    learning_rate: PositiveFloat = 1.0
    dropout: float = Field(default=0.1, ge=0, le=0.9)


class AdaptingSettings(Settings):
    old_share: float = Field(default=0.5, ge=0, le=0.9)


class DistilSettings(Settings):
    mono_share: float = Field(default=1.0, ge=0, le=1)
    beam: int = Field(default=1, ge=1, le=64)
    recombine: float = Field(default=0.0, ge=0, le=100)


class RealPairsSettings(Settings):
    """What it leaves out of that training is as the student's."""

    share: float = Field(default=0.0, ge=0, le=1)
    max_steps: PositiveInt = 1
    learning_rate: PositiveFloat = 1.0


class ExportSettings(Settings):
    include_teacher: bool | None = None
    phrases: bool = True
    spelling: bool = True


class Recipe(Settings):
    """As written or, from `resolve`, with a value for every key that was left out."""

    source: Language
    target: Language
    preset: Literal["demo", "cpu", "base", "big"] = "cpu"
    seed: Seed = 1
    data: DataSettings
    tokenizer: TokenizerSettings = TokenizerSettings()
    pretrain: PretrainSettings = PretrainSettings()
    teacher: Teacher = Trained()
    adapting: AdaptingSettings = AdaptingSettings()
    backtranslation: BacktranslationSettings = BacktranslationSettings()
    distil: DistilSettings = DistilSettings()
    student: Student = Field(default={}, validate_default=True)
    real_pairs: RealPairsSettings = RealPairsSettings()
    decoding: Settings = Field(default={}, validate_default=True)
    export: ExportSettings = ExportSettings()
    hardware: HardwareSettings = HardwareSettings()

    _ignored: list[str] = PrivateAttr(default_factory=list)
    _overridden: list[str] = PrivateAttr(default_factory=list)

    @model_validator(mode="wrap")
    @classmethod
    def _note_what_is_left_out(cls, written: Any, build: Callable[[Any], Self], info: ValidationInfo) -> Self:
        recipe = build(written)
        for table in "student", "decoding":
            known = type(getattr(recipe, table)).model_fields
            recipe._ignored += [f"{table}.{key}" for key in written.get(table, {}) if key not in known]
        recipe._overridden = (info.context or {}).get("overridden", [])
        return recipe

    @property
    def ignored(self) -> list[str]:
        """The dotted keys that only other kinds of student take."""
        return self._ignored

    def is_overridden(self, key: str) -> bool:
        return any(
            f"{key}.".startswith(f"{given}.") or given.startswith(f"{key}.") for given in self._overridden
        )

    @field_validator("teacher", mode="plain")
    @classmethod
    def _teacher_of_its_kind(cls, written: Any, info: ValidationInfo) -> Teacher:
        keys = written.keys() if isinstance(written, dict) else set()
        chosen = next((key for key in TEACHERS if key in keys and written[key] is not False), None)
        kind = TEACHERS[chosen] if chosen else Trained
        for key, other in reversed((TEACHERS | {"": Trained}).items()):
            if stray := ", ".join(sorted(keys & other.model_fields.keys() - kind.model_fields.keys())):
                if key in keys:
                    raise ValueError(f"give teacher.{chosen} or teacher.{key}, not both")
                if key:
                    raise ValueError(f"{stray} needs teacher.{key}")
                if kind is FineTuned:
                    raise ValueError(f"a borrowed teacher takes no {stray}")
                hint = ", or set teacher.fine_tune = true" * (chosen == "model")
                raise ValueError(f"ikki does not train teacher.{chosen}, so leave out {stray}{hint}")
        return kind.model_validate(written, context=info.context)

    @field_validator("student", mode="plain")
    @classmethod
    def _student_of_its_kind(cls, written: Any) -> Student:
        kind = written.get("kind", "ctc") if isinstance(written, dict) else "ctc"
        if not isinstance(kind, str) or kind not in STUDENTS:
            *others, last = map(repr, STUDENTS)
            raise ValueError(f"kind should be {', '.join(others)} or {last}, not {kind!r}")
        return _of_kind("student", STUDENTS[kind], written)

    @field_validator("decoding", mode="plain")
    @classmethod
    def _decoding_of_that_kind(cls, written: Any, info: ValidationInfo) -> Settings | None:
        student = info.data.get("student")
        return student and _of_kind("decoding", student.Decoding, written)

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
        return self.start_from or (None if self.pretrain.mix == "none" else self.pretrain.model)

    @property
    def start_from(self) -> Path | None:
        return self.teacher.start_from if isinstance(self.teacher, Trained) else None

    @property
    def pretrains(self) -> bool:
        return self.pretrain.mix not in ("auto", "none")

    @property
    def rehearses(self) -> bool:
        return bool(self.start_from and self.adapting.old_share)

    @property
    def backtranslates(self) -> bool:
        return self.backtranslation.rounds > 0

    @property
    def is_given_teacher(self) -> bool:
        return not isinstance(self.teacher, Trained)

    @property
    def fine_tunes_teacher(self) -> bool:
        return isinstance(self.teacher, FineTuned)

    @property
    def asks_endpoint(self) -> bool:
        return isinstance(self.teacher, Endpoint)

    @property
    def trains_teacher(self) -> bool:
        return bool(self.data.train) and not self.is_given_teacher

    @property
    def ships_teacher(self) -> bool:
        """A borrowed one is large and has a licence of its own, so it ships only on request."""
        return self.trains_teacher if self.export.include_teacher is None else self.export.include_teacher

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if fault := next(self._faults(), None):
            raise ValueError(fault)
        return self

    def _faults(self) -> Iterator[str]:
        data, mix, given = self.data, self.pretrain.mix, self.is_given_teacher
        if not (data.train or data.distilled or (given and data.mono_source)):
            yield "data.train is required, unless there is data.distilled, or a teacher and mono_source"
        if self.asks_endpoint and self.ships_teacher:
            yield "an endpoint cannot be shipped, so leave out export.include_teacher"
        if self.fine_tunes_teacher and not data.train:
            yield "teacher.fine_tune needs pairs in data.train"
        if self.real_pairs.share and not data.train:
            yield "real_pairs.share needs pairs in data.train"
        if not self.trains_teacher and (self.starting_model or self.pretrains):
            yield "this recipe trains no teacher, so leave out [pretrain] and teacher.start_from"
        if self.backtranslates and not (self.trains_teacher and data.mono_target):
            yield "backtranslation.rounds needs data.mono_target, and a teacher that ikki trains"
        if not (data.train or given) and (data.mono_source or self.ships_teacher):
            yield "data.mono_source and export.include_teacher need data.train or teacher.model, to teach"
        if self.pretrains and needs_bunsetsu(mix) and "ja" not in self.languages:
            neither = f"neither {self.source} nor {self.target} is Japanese"
            yield f"pretrain.mix: {mix} works on Japanese bunsetsu, and {neither}; use mass"
        if self.start_from and self.pretrain.model:
            yield "give teacher.start_from or pretrain.model, not both"
        start = "teacher.start_from" if self.start_from else "pretrain.model"
        if self.starting_model and self.pretrains:
            yield f"{start} is trained already, so leave pretrain.mix out"
        if self.starting_model and self.tokenizer.model:
            yield f"{start} brings its own tokenizer, so leave tokenizer.model out"
        if not (self.trains_teacher and self.ships_teacher):
            yield from filter(None, [self.student.needs_teacher(self.decoding)])
