"""A model to fine-tune, in one safetensors file with the tokenizer that its weights need."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from ikki.errors import IkkiError
from ikki.files import replacing
from ikki.nn.layers import Shape

FORMAT_VERSION = 1
_TOKENIZER = "tokenizer"


@dataclass(frozen=True)
class Pretrained:
    """All but the weights."""

    shape: Shape
    languages: list[str]
    mix: str  # or "teacher"
    scores: dict[str, float]  # on held-out text
    tokenizer: bytes


def save_pretrained(path: Path, described: Pretrained, weights: dict[str, Tensor]) -> None:
    header = {"format_version": FORMAT_VERSION} | asdict(described)
    tokenizer = torch.frombuffer(bytearray(header.pop(_TOKENIZER)), dtype=torch.uint8)
    with replacing(path) as temporary:
        # One key, because safetensors writes several in any order, and stages are known by their bytes.
        temporary.write_bytes(save(weights | {_TOKENIZER: tokenizer}, {"ikki": json.dumps(header)}))


def read_pretrained(path: Path) -> Pretrained:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["ikki"])
            if (version := header.pop("format_version")) <= FORMAT_VERSION:
                tokenizer = file.get_tensor(_TOKENIZER).numpy().tobytes()
                return Pretrained(Shape(**header.pop("shape")), tokenizer=tokenizer, **header)
    except (SafetensorError, ValueError, KeyError, TypeError):
        raise IkkiError(f"{path} is damaged, or is not a model that ikki trained") from None
    raise IkkiError(f"{path} was trained by a newer ikki (format {version}); upgrade to use it")


def read_weights(path: Path) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in load_file(path).items() if name != _TOKENIZER}
