"""What the server and its workers say to each other: pickles, each after its length."""

import pickle
import struct
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

LENGTH = struct.Struct("<Q")


class Opening(NamedTuple):
    """The server's first message. The worker answers with an empty list, or with a `Failure`."""

    models: list[Path]
    memory: list[Path]
    options: dict[str, Any]  # Translator's other arguments
    is_bulk: bool = False
    warns: bool = False  # one worker is enough to say what is amiss in a glossary or a memory


class Cause(Enum):
    REQUEST = auto()
    ENCODING = auto()
    SERVER = auto()


class Failure(NamedTuple):
    """In place of a task's answer."""

    cause: Cause
    message: str


class Progress(NamedTuple):
    """Ahead of a bulk task's answer."""

    sentences: int


def framed(message: object) -> list[bytes]:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return [LENGTH.pack(len(body)), body]
