"""What the manifest says of a run's student and teacher."""

from dataclasses import asdict, replace

from ikki.corpus.batches import Pairs
from ikki.files import files_under
from ikki.pipeline.presets import decoding_settings
from ikki.pipeline.recipe import DecodingSettings, Recipe
from ikki.pipeline.stages import convert
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.store import Output
from ikki.runtime import ngrams
from ikki.runtime.manifest import System
from ikki.runtime.one_pass import LengthSearch

_TOKENIZERS = {"source": tokenizer_stage.FILE, "target": tokenizer_stage.FILE}
_MIN_SOURCE_LIMIT = 32  # a corpus of phrases must not have every sentence chopped up
_USUAL_SURPRISE = 5  # in nats, of a piece that the student proposes


def _source_limit(trained: Output) -> int:
    return max(int(trained.summary["longest_source"]), _MIN_SOURCE_LIMIT)


def _abilities(trained: Output) -> list[str]:
    return ["translate", *(["slots"] if trained.summary["taught_slots"] else [])]


def autoregressive_system(path: str, files: list[str], trained: Output) -> System:
    return System(
        kind="autoregressive",
        engine="ctranslate2",
        path=path,
        files=[f"{path}/{name}" for name in files],
        tokenizers=_TOKENIZERS,
        abilities=[*_abilities(trained), "beam", "score"],
        max_source_pieces=_source_limit(trained),
        options={},
    )


def teacher_system(teacher: Output | None, converted: Output) -> System:
    if not teacher:
        return System(**converted.summary["system"])
    return autoregressive_system(convert.FOLDER, files_under(converted.folder / convert.FOLDER), teacher)


def one_pass_system(path: str, recipe: Recipe, distilled: Output, student: Output) -> System:
    kind = recipe.student.kind
    search = fit_lengths(decoding_settings(recipe), Pairs.open(distilled.folder, "train"))
    return System(
        kind=kind,
        engine="onnxruntime",
        path=path,
        files=[path],
        tokenizers=_TOKENIZERS,
        abilities=_abilities(student),
        max_source_pieces=_source_limit(student),
        options=asdict(search) if kind == "soft-copy" else {},
    )


def searching_system(ctc: System, ngram_weight: float, blank_penalty: float) -> System:
    """The bonus repays what the n-grams take from a usual piece, so that the penalty keeps its range."""
    options = {"ngram_weight": ngram_weight, "piece_bonus": ngram_weight * _USUAL_SURPRISE + blank_penalty}
    return replace(ctc, kind="ctc-ngrams", files=[*ctc.files, ngrams.FILE], options=options)


def fit_lengths(settings: DecodingSettings, distilled: Pairs) -> LengthSearch:
    """Fitted to the teacher's output, since that is what the student imitates."""
    source, target = distilled.pieces().values()
    return LengthSearch(
        ratio=target / source if settings.length_rule == "ratio" else 1.0,
        offset=(target - source) / len(distilled) if settings.length_rule == "offset" else 0.0,
        **settings.model_dump(exclude={"length_rule", "blank_penalty", "ngrams"}),
    )
