"""The recipe's keys. `docs/recipe.md` describes each."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationInfo,
    model_validator,
)

from ikki.corpus.sources import Encoding, ExistingFile, MonolingualEntry, ParallelEntry, locate
from ikki.objectives.mixes import Mix
from ikki.settings import Settings
from ikki.text.languages import canonical_language
from ikki.text.pieces import MAX_POSITIONS
from ikki.training.settings import HardwareSettings, TrainingSettings

PRETRAINED_FILE = "pretrained.safetensors"


def _find_pretrained(written: Path, info: ValidationInfo) -> Path:
    path = locate(written, info)
    path = path / PRETRAINED_FILE if path.is_dir() else path
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path


def listed(written: Any) -> Any:
    return written if isinstance(written, list) else [written]


Language = Annotated[str, AfterValidator(canonical_language)]
MonolingualEntries = Annotated[list[MonolingualEntry], BeforeValidator(listed)]


class DataSettings(Settings):
    train: Annotated[list[ParallelEntry], BeforeValidator(listed), Field(min_length=1)]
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
    mix: Literal["auto", "none", Mix] = "auto"
    mass_share: float = Field(default=0.5, ge=0.1, le=1)
    bmass_share: float = Field(default=0.5, ge=0.1, le=1)
    brss_direction: Literal["forward", "reverse"] = "forward"
    analyser: Literal["sudachi", "ginza"] = "sudachi"
    pairs: Annotated[list[ParallelEntry], BeforeValidator(listed)] | None = None
    model: Annotated[Path, AfterValidator(_find_pretrained)] | None = None
    average: PositiveInt = 1


class TeacherSettings(TrainingSettings):
    width: PositiveInt = 512
    feed_forward_width: PositiveInt = 2_048
    heads: PositiveInt = 8
    encoder_layers: PositiveInt = 6
    decoder_layers: PositiveInt = 6


class DistilSettings(Settings):
    mono_share: float = Field(default=1.0, ge=0, le=1)


class StudentSettings(TrainingSettings):
    kind: Literal["ctc", "soft-copy", "autoregressive"] = "ctc"
    width: PositiveInt | None = None
    feed_forward_width: PositiveInt | None = None
    encoder_layers: PositiveInt | None = None
    decoder_layers: PositiveInt = 6
    frames_per_piece: int | None = Field(default=None, ge=1, le=8)
    normalise_kernel: bool = False

    @model_validator(mode="after")
    def _no_smoothing_with_ctc(self) -> Self:
        if self.kind == "ctc" and "label_smoothing" in self.model_fields_set and self.label_smoothing:
            raise ValueError("the CTC loss takes no label_smoothing")
        return self


class DecodingSettings(Settings):
    """How the soft-copy student chooses a length. Changing these trains nothing again."""

    length_rule: Literal["equal", "offset", "ratio"] = "equal"
    half_width: int = Field(default=5, ge=0, le=50)
    normalise_scores: bool = True
    dedup: bool = True


class ExportSettings(Settings):
    include_teacher: bool = True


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
    student: StudentSettings = StudentSettings()
    decoding: DecodingSettings = DecodingSettings()
    export: ExportSettings = ExportSettings()
    hardware: HardwareSettings = HardwareSettings()

    @property
    def languages(self) -> tuple[str, str]:
        return self.source, self.target

    @property
    def pretrained_model(self) -> Path | None:
        return None if self.pretrain.mix == "none" else self.pretrain.model

    @model_validator(mode="after")
    def _pretraining_is_possible(self) -> Self:
        mix = self.pretrain.mix
        if mix not in ("auto", "none", "mass") and "ja" not in self.languages:
            raise ValueError(
                f"pretrain.mix: {mix} works on Japanese bunsetsu, and neither {self.source} nor "
                f"{self.target} is Japanese; use mass"
            )
        if self.pretrained_model and mix != "auto":
            raise ValueError("pretrain.model is pre-trained already, so leave pretrain.mix out")
        if self.pretrained_model and self.tokenizer.model:
            raise ValueError("pretrain.model brings its own tokenizer, so leave tokenizer.model out")
        return self

    @model_validator(mode="after")
    def _reranking_needs_the_teacher(self) -> Self:
        if self.student.kind == "soft-copy" and self.decoding.half_width and not self.export.include_teacher:
            raise ValueError(
                "the teacher reranks soft-copy candidates: include it, or set decoding.half_width = 0"
            )
        return self
