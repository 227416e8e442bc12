"""A model's lexicon, which finds made-up words, omissions and stutters in any engine's translations."""

import weakref
from array import array
from collections.abc import Sequence
from ctypes import c_void_p
from pathlib import Path

from ikki.runtime.engine import Ids
from ikki.runtime.library import Packed, address, as_tensors, check, library
from ikki.runtime.weights import LEXICON_LAYOUT, read_tensors

FILE = "lexicon.safetensors"
MADE_UP, OMISSION, STUTTER = 1, 2, 4  # the bits of native/ikki.h

Verdict = tuple[int, float]  # the faults' bits, and their cost in nats


class Lexicon:
    """Of the arrays that `corpus.lexicon` builds."""

    def __init__(self, arrays: Sequence[bytearray], origin: object) -> None:
        self.handle, self._origin = c_void_p(), origin
        check(library().ikki_lexicon_open(as_tensors(arrays), len(arrays), self.handle), origin)
        weakref.finalize(self, library().ikki_lexicon_close, self.handle).atexit = False
        self._links, self._row = memoryview(arrays[1]).cast("i"), len(arrays[1]) // len(arrays[0])

    def review(self, sources: Sequence[Ids], targets: Sequence[Ids]) -> list[Verdict]:
        faults, costs = array("i", [0]) * len(sources), array("d", [0]) * len(sources)
        sides = Packed(sources), Packed(targets)
        check(library().ikki_review(self.handle, *sides, address(faults), address(costs)), self._origin)
        return list(zip(faults, costs, strict=True))

    def translations(self, pieces: Ids) -> set[int]:
        """The pieces that may translate any of these."""
        return {link for piece in pieces for link in self._links[piece * self._row : (piece + 1) * self._row]}


def read_lexicon(path: Path) -> Lexicon:
    return Lexicon(read_tensors(path, LEXICON_LAYOUT), path)
