"""A trained student on disk: `weights.safetensors`, beside a `model.json` that says how to build it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save

from ikki.files import copy_file, read_json, replacing, write_json
from ikki.nn.base import TranslationModel
from ikki.nn.layers import Shape
from ikki.students import STUDENTS

WEIGHTS = "weights.safetensors"
_DESCRIPTION = "model.json"


def save_model(folder: Path, model: TranslationModel, kind: str, options: dict[str, Any]) -> None:
    write_json(folder / _DESCRIPTION, {"kind": kind, "shape": asdict(model.shape), "options": options})
    save_weights(folder, model)


def save_weights(folder: Path, model: TranslationModel) -> None:
    with replacing(folder / WEIGHTS) as temporary:
        temporary.write_bytes(save(model.state_dict()))


def copy_model(folder: Path, to: Path) -> None:
    for name in _DESCRIPTION, WEIGHTS:
        copy_file(folder / name, to / name)


def load_model(folder: Path) -> TranslationModel:
    described = read_json(folder / _DESCRIPTION)
    model = STUDENTS[described["kind"]].network(Shape(**described["shape"]), **described["options"])
    model.load_state_dict(load_file(folder / WEIGHTS))
    return model.eval()
