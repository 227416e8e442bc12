"""Opening a store of format 1, as release 125b74d wrote it.

Its stages had no versions, and hashed their settings and inputs in other forms. This module works out a
stage's name of that time, and the store uses that folder where it lies. Nothing is moved or rewritten, so a
crash spoils nothing, and runs that share the store, or name the folder in their metrics, are unharmed.

Only the stages that train, or take long, are carried over, and only while their version is 1. The others run
again, and what they write decides whether these still match.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from ikki.pipeline.stage import Stage
from ikki.pipeline.stages import bunsetsu, convert, distil, pretrain, student, teacher, tokenizer
from ikki.recipe.schema import PRETRAINED_FILE
from ikki.teachers.kind import SHAPE_KEYS

Identity = dict[str, Any]

# Keys that were hashed only when they had another value than this, and one that did not exist.
_UNHASHED = {"rotary": False, "piece_dropout": 0, "reorder": False, "beam": 1, "continue_from": None}
_UNHASHED |= {"recombine": 0}
# A student hashed the keys of every kind. Those that it did not use may have had any of these values.
_STUDENT_KEYS: dict[str, list[Any]] = {
    "frames_per_piece": [None, *range(1, 9)],
    "normalise_kernel": [False, True],
    "reorder": [False, True],
}
_SYSTEM_KEYS = "kind", "engine", "path", "files", "tokenizers", "abilities", "max_source_pieces", "options"


def earlier_identities(stage: Stage) -> list[Identity]:
    translate = _TRANSLATORS.get(type(stage)) if stage.version == 1 else None
    return list(translate(stage, stage.identity["inputs"], stage.identity["settings"])) if translate else []


def _hashed(settings: Identity) -> Identity:
    return {key: value for key, value in settings.items() if key not in _UNHASHED or value != _UNHASHED[key]}


def _bunsetsu(stage: Stage, inputs: Identity, settings: Identity) -> Iterator[Identity]:
    yield {"text": inputs["gather"], **settings}


def _tokenizer(stage: Stage, inputs: Identity, settings: Identity) -> Iterator[Identity]:
    size = {"vocabulary_size": settings["vocabulary_size"]}
    if "gather" in inputs:
        yield size | {"text": inputs["gather"], "bunsetsu": inputs.get("bunsetsu")}
    else:
        yield size | {"text": inputs["text"], "languages": stage.recipe.languages}


def _pretrain(stage: pretrain.Pretrain, inputs: Identity, settings: Identity) -> Iterator[Identity]:
    hashed = {"shape": _hashed(stage.recipe.teacher.shape), "settings": _hashed(stage.table())}
    yield hashed | {"inputs": [inputs["encode"], inputs["tokenizer"]], "seed": settings["seed"]}


def _teacher(stage: teacher.Teacher, inputs: Identity, settings: Identity) -> Iterator[Identity]:
    if stage.rehearsed and stage.recipe.adapting.model_fields_set:  # that release could not rehearse
        return
    start = inputs.get("pretrain") or (settings["start_from"] and {PRETRAINED_FILE: settings["start_from"]})
    yield {
        "data": inputs["parallel"] | inputs["prepare"],
        "tokenizer": inputs["tokenizer"],
        "settings": _hashed(stage.table()),
        **{key: settings[key] for key in ("seed", "raw")},
        **({"pretrained": start} if start else {}),
    }


def _convert(stage: Stage, inputs: Identity, settings: Identity) -> Iterator[Identity]:
    yield {role: inputs[role] for role in ("teacher", "tokenizer")}


def _distil(stage: Stage, inputs: Identity, settings: Identity) -> Iterator[Identity]:
    """Its filter was more lenient, but to distil again would be to train every student again."""
    converted = inputs.get("convert")
    if given := settings["teacher"]:
        converted = [converted, {key: given.get("system", {}).get(key) for key in _SYSTEM_KEYS}]
    yield _hashed(settings) | {"text": inputs.get("prepare") or inputs["text"], "teacher": converted}


def _student(stage: student.Student, inputs: Identity, settings: Identity) -> Iterator[Identity]:
    table, shape = stage.table(), {key: settings[key] for key in SHAPE_KEYS}
    unused = {key: values for key, values in _STUDENT_KEYS.items() if key not in table}
    unused |= {"label_smoothing": [0.1, 0.0]} if table["kind"] == "ctc" else {}
    for values in product(*unused.values()):
        yield {
            "train": inputs["taught"],
            "dev": inputs["prepare"],
            "teacher": inputs.get("teacher") or [_hashed(shape), inputs["tokenizer"]],
            "settings": _hashed(table | dict(zip(unused, values, strict=True))),
            "blends_neighbours": table["kind"] == "ctc",
            **{key: settings[key] for key in ("seed", "raw")},
        }


_TRANSLATORS: dict[type[Stage], Callable[[Any, Identity, Identity], Iterator[Identity]]] = {
    bunsetsu.Bunsetsu: _bunsetsu,
    **dict.fromkeys([tokenizer.FromPairs, tokenizer.FromGathered], _tokenizer),
    pretrain.Pretrain: _pretrain,
    teacher.Teacher: _teacher,
    convert.Convert: _convert,
    **dict.fromkeys([distil.Distil, distil.ToPieces], _distil),
    student.Student: _student,
}
