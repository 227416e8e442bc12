"""Running the two one-pass students in ONNX Runtime."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from ikki.runtime.autoregressive import AutoregressiveEngine
from ikki.runtime.engine import Ids
from ikki.text.pieces import BLANK, END, output_limit


def session_options() -> Any:
    import onnxruntime  # here, so that the teacher and training run without it

    options = onnxruntime.SessionOptions()
    # Threads take whole batches: these products are too small to share out.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return options


def open_session(path: Path) -> Any:
    import onnxruntime

    return onnxruntime.InferenceSession(str(path), session_options(), providers=["CPUExecutionProvider"])


def _with_end(sources: list[Ids]) -> np.ndarray:
    return np.array([[*source, END] for source in sources], np.int32)


def merge_repeats(pieces: Ids) -> Ids:
    return [piece for piece, _ in groupby(pieces)]


class CtcEngine:
    batch_pieces = 128

    def __init__(self, session: Any) -> None:
        self._session = session

    def translate(self, sources: list[Ids]) -> list[Ids]:
        (frames,) = self._session.run(None, {"source": _with_end(sources)})
        kept = frames != BLANK
        kept[:, 1:] &= frames[:, 1:] != frames[:, :-1]
        return [row[keep].tolist() for row, keep in zip(frames, kept, strict=True)]


@dataclass(frozen=True)
class LengthSearch:
    """Candidates for a source of T pieces run from ratio · T + offset − half_width to that + half_width."""

    ratio: float
    offset: float
    half_width: int
    normalise_scores: bool
    dedup: bool

    def lengths(self, source_pieces: int) -> list[int]:
        centre = round(self.ratio * source_pieces + self.offset)
        around = range(centre - self.half_width, centre + self.half_width + 1)
        return sorted({min(max(length, 1), output_limit(source_pieces) - 1) for length in around})


class SoftCopyEngine:
    batch_pieces = 128

    def __init__(self, session: Any, search: LengthSearch, teacher: AutoregressiveEngine | None) -> None:
        """The teacher is needed only if there are several candidates."""
        self._session = session
        self._search, self._teacher = search, teacher

    def translate(self, sources: list[Ids]) -> list[Ids]:
        return [self._choose(source, self._candidates(source)) for source in sources]

    def _candidates(self, source: Ids) -> list[Ids]:
        lengths = self._search.lengths(len(source))
        (rows,) = self._session.run(
            None, {"source": _with_end([source]), "lengths": np.array(lengths, np.int32)}
        )
        candidates = [row[:length] for row, length in zip(rows.tolist(), lengths, strict=True)]
        # De-dup comes first, so that the teacher judges what would be printed.
        return list(map(merge_repeats, candidates)) if self._search.dedup else candidates

    def _choose(self, source: Ids, candidates: list[Ids]) -> Ids:
        if self._teacher is None:
            return candidates[0]
        total = np.mean if self._search.normalise_scores else np.sum
        scores = [total(pieces) for pieces in self._teacher.score([source] * len(candidates), candidates)]
        return candidates[np.argmax(scores)]
