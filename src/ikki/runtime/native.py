"""Running the CTC and the autoregressive student in ikki's own int8 engine."""

import weakref
from array import array
from collections.abc import Sequence
from ctypes import c_int32, c_void_p
from pathlib import Path

from ikki.runtime.engine import WIDER_BEAM, Ids, Rated
from ikki.runtime.library import Decoding, Packed, Targets, as_tensors, check, chosen_kernel, kernels, library
from ikki.runtime.search import NgramSearch
from ikki.runtime.weights import NativeShape, model_layout, read_tensors
from ikki.text.pieces import output_limit


class NativeEngine:
    batch_pieces = 4_096  # Python and the engine evict each other from the cache, so they take long turns

    def __init__(
        self,
        path: Path,
        shape: NativeShape,
        beam: int = 1,
        blank_penalty: float = 0.0,
        search: NgramSearch | None = None,
    ) -> None:
        """`beam` is for an autoregressive model, and the other two for a CTC one."""
        self._path, self._search = path, search  # `_decoding` points into the search
        self._decoding = search.decoding(blank_penalty) if search else Decoding(beam, blank_penalty)
        self.reads_lexicon = bool(search and search.lexicon)
        self._frames, self._model = shape.frames_per_piece, c_void_p()
        sizes = (c_int32 * len(shape)).from_buffer(array("i", shape))  # ctypes alone would wrap a large one
        buffers, kernel = read_tensors(path, model_layout(shape)), kernels()[chosen_kernel()]
        check(library().ikki_model_open(sizes, as_tensors(buffers), len(buffers), kernel, self._model), path)
        # Not at exit, when a daemon thread may still be translating.
        weakref.finalize(self, library().ikki_model_close, self._model).atexit = False

    def translate(self, sources: Sequence[Ids]) -> list[Ids]:
        return [ids for ids, _ in self.rate(sources)]

    def rate(self, sources: Sequence[Ids]) -> list[Rated]:
        return self._run(sources, self._decoding).rated()

    def rate_with_faults(self, sources: Sequence[Ids]) -> list[tuple[Rated, int]]:
        """It finds none unless it `reads_lexicon`."""
        written = self._run(sources, self._decoding)
        return list(zip(written.rated(), written.faults, strict=True))

    def alternatives(self, sources: Sequence[Ids]) -> list[list[Rated]]:
        """A wider beam's best few. The CTC search has tried one already."""
        if self._frames:
            return [[] for _ in sources]
        wider = Decoding(max(self._decoding.beam, WIDER_BEAM), runners_up=WIDER_BEAM - 1)
        rated = self._run(sources, wider).rated()
        return [
            [each for each in rated[at : at + WIDER_BEAM] if each[0]]
            for at in range(0, len(rated), WIDER_BEAM)
        ]

    def _run(self, sources: Sequence[Ids], decoding: Decoding) -> Targets:
        given = Packed(sources)
        room = self._frames * (given.piece_count + len(sources)) or sum(map(output_limit, map(len, sources)))
        written = Targets(len(sources) * (1 + decoding.runners_up), room * (1 + decoding.runners_up))
        check(library().ikki_translate(self._model, decoding, given, written), self._path)
        return written
