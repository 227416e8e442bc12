"""The CTC search, which picks among each frame's likeliest pieces by n-grams and a lexicon. It runs in C."""

import weakref
from collections.abc import Sequence
from ctypes import c_void_p
from pathlib import Path
from typing import NamedTuple

from ikki.runtime.lexicon import Lexicon
from ikki.runtime.library import Decoding, as_tensors, check, library
from ikki.runtime.weights import NGRAM_LAYOUT, read_tensors


class NgramModel:
    """The automaton that `corpus.ngrams` builds."""

    def __init__(self, arrays: Sequence[bytearray], origin: object) -> None:
        self.handle = c_void_p()
        check(library().ikki_ngrams_open(as_tensors(arrays), len(arrays), self.handle), origin)
        weakref.finalize(self, library().ikki_ngrams_close, self.handle).atexit = False


def read_ngrams(path: Path) -> NgramModel:
    if path.suffix != ".npz":
        return NgramModel(read_tensors(path, NGRAM_LAYOUT), path)
    import numpy as np  # for a model of format 1

    with np.load(path) as arrays:
        return NgramModel([bytearray(arrays[name]) for name, _, _ in NGRAM_LAYOUT], path)


class NgramSearch(NamedTuple):
    """A written piece adds `ngram_weight` times its n-gram log-probability, and `piece_bonus`."""

    ngrams: NgramModel
    ngram_weight: float
    piece_bonus: float
    beam: int = 4
    lexicon: Lexicon | None = None

    def decoding(self, blank_penalty: float = 0.0) -> Decoding:
        weights, lexicon = (self.ngram_weight, self.piece_bonus), self.lexicon and self.lexicon.handle
        return Decoding(self.beam, blank_penalty, self.ngrams.handle, *weights, lexicon)
