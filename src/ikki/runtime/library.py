"""The C interface of `native/ikki.h`. ctypes releases Python's lock for each call."""

import logging
import os
import sys
from array import array
from collections.abc import Sequence
from ctypes import (
    CDLL,
    POINTER,
    Array,
    Structure,
    addressof,
    c_char,
    c_char_p,
    c_double,
    c_int32,
    c_size_t,
    c_void_p,
)
from functools import cache
from itertools import count, takewhile
from pathlib import Path

from ikki.errors import IkkiError
from ikki.runtime.engine import Ids, Rated

CANDIDATES = 8  # for each frame of the CTC search
LANES = 16  # floats in a vector
RUN, GROUP_LIMIT = 16, 128  # the bound on weights that `ikki.h` explains

_FILE = {"darwin": "libikki.dylib", "win32": "ikki.dll"}.get(sys.platform, "libikki.so")
_NO_MEMORY, _KERNEL_WRONG = 1, 10
_INT, _DOUBLE = array("i", [0]), array("d", [0])

logger = logging.getLogger(__name__)


class Tensor(Structure):
    _fields_ = ("data", c_void_p), ("bytes", c_size_t)


class Decoding(Structure):
    _fields_ = (
        ("beam", c_int32),
        ("blank_penalty", c_double),
        ("ngrams", c_void_p),
        ("ngram_weight", c_double),
        ("piece_bonus", c_double),
        ("lexicon", c_void_p),
        ("runners_up", c_int32),
    )


class Packed(Structure):
    """`ikki_sources`: sentences end to end."""

    _fields_ = ("pieces", c_void_p), ("lengths", c_void_p), ("piece_count", c_size_t), ("count", c_size_t)

    def __init__(self, sentences: Sequence[Ids]) -> None:
        pieces, lengths = self._arrays = array("i"), array("i")
        for sentence in sentences:
            pieces.fromlist(sentence)
            lengths.append(len(sentence))
        self.pieces, self.piece_count = pieces.buffer_info()
        self.lengths, self.count = lengths.buffer_info()


class Targets(Structure):
    """`ikki_targets`: room for that many translations, and for that many pieces in all."""

    _fields_ = (
        *((name, c_void_p) for name in ("_pieces", "_lengths", "_confidences", "_faults")),
        ("room", c_size_t),
    )

    def __init__(self, sentences: int, room: int) -> None:
        self.pieces, self.lengths, self.faults = _INT * room, _INT * sentences, _INT * sentences
        self.confidences, self.room = _DOUBLE * sentences, room
        self._pieces, self._lengths = self.pieces.buffer_info()[0], self.lengths.buffer_info()[0]
        self._confidences, self._faults = self.confidences.buffer_info()[0], self.faults.buffer_info()[0]

    def rated(self) -> list[Rated]:
        rated, start = [], 0
        for length, confidence in zip(self.lengths, self.confidences, strict=True):
            rated.append((self.pieces[start : (start := start + length)].tolist(), confidence))
        return rated


class Rows(Structure):
    _fields_ = ("data", c_void_p), ("stride", c_size_t)


class Attention(Structure):
    _fields_ = (
        *((name, Rows) for name in ("queries", "keys", "values", "mixed")),
        *((name, c_size_t) for name in ("sentences", "heads", "query_count", "key_count", "head_width")),
        *((name, c_void_p) for name in ("weights", "mask", "rotations")),
        ("rotation_stride", c_size_t),
        ("bf16", c_int32),
    )


@cache
def library() -> CDLL:
    path = Path(__file__).with_name(_FILE)
    try:
        loaded = CDLL(str(path))
    except OSError as error:
        raise IkkiError(
            f"ikki's engine cannot be loaded: {error}. Install ikki again or, in a checkout, "
            "run `python native/build.py`"
        ) from None
    handle, tensors, sentences = c_void_p, POINTER(Tensor), POINTER(Packed)
    for name, result, arguments in (
        ("explain", c_char_p, [c_int32]),
        ("kernel_name", c_char_p, [c_int32]),
        ("kernel_check", c_int32, [c_int32]),
        ("model_open", c_int32, [POINTER(c_int32), tensors, c_size_t, c_int32, POINTER(handle)]),
        ("model_close", None, [handle]),
        ("ngrams_open", c_int32, [tensors, c_size_t, POINTER(handle)]),
        ("ngrams_close", None, [handle]),
        ("lexicon_open", c_int32, [tensors, c_size_t, POINTER(handle)]),
        ("lexicon_close", None, [handle]),
        ("tokenizer_open", c_int32, [c_char_p, c_size_t, c_int32, c_void_p, POINTER(handle)]),
        ("tokenizer_close", None, [handle]),
        ("translate", c_int32, [handle, POINTER(Decoding), sentences, POINTER(Targets)]),
        ("search", c_int32, [POINTER(Decoding), sentences, c_void_p, c_size_t, POINTER(Targets)]),
        ("review", c_int32, [handle, sentences, sentences, c_void_p, c_void_p]),
        ("attend", c_int32, [c_int32, POINTER(Attention), POINTER(Rows)]),
    ):
        function = getattr(loaded, f"ikki_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


def check(status: int, subject: object) -> None:
    if status == _NO_MEMORY:
        raise MemoryError
    if status:
        raise IkkiError(f"{subject}: {library().ikki_explain(status).decode()}")


@cache
def kernels() -> dict[str, int]:
    """The numbers of those that this processor runs rightly, by name, with the fastest first."""
    usable = {}
    for number, name in enumerate(takewhile(bool, map(library().ikki_kernel_name, count()))):
        status = library().ikki_kernel_check(number)
        if not status:
            usable[name.decode()] = number
        elif status == _KERNEL_WRONG:
            logger.warning("the %s kernel gives wrong results here, and is not used", name.decode())
    return usable


def chosen_kernel() -> str:
    name = os.environ.get("IKKI_KERNEL") or next(iter(kernels()))
    if name not in kernels():
        raise IkkiError(f"IKKI_KERNEL is {name!r}, but this processor's kernels are {', '.join(kernels())}")
    return name


def attend(job: Attention, gradients: Sequence[Rows] = ()) -> None:
    written = (Rows * 3)(*gradients) if gradients else None
    check(library().ikki_attend(kernels()[chosen_kernel()], job, written), "attention")


def as_tensors(buffers: Sequence[bytearray]) -> Array[Tensor]:
    """Good for as long as the buffers live."""
    views = [(c_char * len(buffer)).from_buffer(buffer) for buffer in buffers]
    return (Tensor * len(views))(*(Tensor(addressof(view), len(view)) for view in views))


def address(values: "array[int] | array[float]") -> int:
    return values.buffer_info()[0]
