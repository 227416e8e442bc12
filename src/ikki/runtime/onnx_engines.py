"""Running the two non-autoregressive students in ONNX Runtime."""

import math
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from ikki.errors import IkkiError
from ikki.runtime.autoregressive import AutoregressiveEngine
from ikki.runtime.engine import Ids, Rated
from ikki.runtime.library import CANDIDATES, Decoding, Packed, Targets, check, library
from ikki.runtime.search import NgramSearch
from ikki.text.pieces import BLANK, END, output_limit

_CUDA = "CUDAExecutionProvider"
_CANDIDATE = np.dtype([("piece", np.int32), ("score", np.float32)])  # ikki_candidate


def open_session(path: Path, device: str = "cpu") -> Any:
    import onnxruntime  # here, so that the other engines and training run without it

    options = onnxruntime.SessionOptions()
    # Threads take whole batches: these products are too small to share out.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    if device == "cpu":
        return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    if _CUDA not in onnxruntime.get_available_providers():
        raise IkkiError(f"the device is {device}, for which the student needs the package onnxruntime-gpu")
    providers = [(_CUDA, {"device_id": int(device.partition(":")[2] or 0)}), "CPUExecutionProvider"]
    session = onnxruntime.InferenceSession(str(path), options, providers)
    if _CUDA not in session.get_providers():  # it falls back to the CPU with no more than a warning
        raise IkkiError(f"the device is {device}, but ONNX Runtime finds no such CUDA device")
    return session


def with_end(sources: list[Ids]) -> np.ndarray:
    return np.array([[*source, END] for source in sources], np.int32)


def merge_repeats(pieces: Ids) -> Ids:
    return [piece for piece, _ in groupby(pieces)]


class CtcEngine:
    """A CTC graph of format 1, which gives each frame's best piece."""

    batch_pieces = 128

    def __init__(self, session: Any) -> None:
        self._session = session

    def translate(self, sources: list[Ids]) -> list[Ids]:
        return _collapse(*self._session.run(["pieces"], {"source": with_end(sources)}))

    def rate(self, sources: list[Ids]) -> list[Rated]:
        frames, head, tail = self._session.run(None, {"source": with_end(sources)})
        in_tail = head.argmax(-1) == head.shape[-1] - 1
        rivals = head[in_tail]
        scores = _best_log_probabilities(head)  # [B · frames]
        scores[in_tail] += np.maximum(_best_log_probabilities(tail), rivals[:, :-1].max(-1) - rivals[:, -1])
        totals = scores.reshape(frames.shape).sum(-1).tolist()
        return [
            (ids, math.exp(total / len(ids)) if ids else 0.0)
            for ids, total in zip(_collapse(frames), totals, strict=True)
        ]


class CandidatesEngine:
    """A CTC graph that gives each frame's likeliest pieces, for the native search to choose among."""

    batch_pieces = 128

    def __init__(self, session: Any, search: NgramSearch | None) -> None:
        self._session, self._search = session, search  # `_decoding` points into the search
        self._decoding = search.decoding() if search else Decoding(beam=1)

    def translate(self, sources: list[Ids]) -> list[Ids]:
        return [ids for ids, _ in self.rate(sources)]

    def rate(self, sources: list[Ids]) -> list[Rated]:
        tables = self._session.run(
            None, {"source": with_end(sources)}
        )  # format 1 joins all frames in one list
        pieces, scores = (table.reshape(len(sources), -1, table.shape[-1]) for table in tables)
        return search_candidates(self._decoding, sources, pieces, scores)


def search_candidates(
    decoding: Decoding, sources: list[Ids], pieces: np.ndarray, scores: np.ndarray
) -> list[Rated]:
    """Both tables are [B, frames, candidates], with the likeliest first."""
    sentences, frames, given = pieces.shape
    candidates = np.full((sentences, frames, CANDIDATES), np.array((BLANK, -np.inf), _CANDIDATE))
    candidates["piece"][..., :given], candidates["score"][..., :given] = pieces, scores
    written = Targets(sentences, sentences * frames)
    check(library().ikki_search(decoding, Packed(sources), candidates.ctypes.data, frames, written), "search")
    return written.rated()


def _collapse(frames: np.ndarray) -> list[Ids]:
    kept = frames != BLANK
    kept[:, 1:] &= frames[:, 1:] != frames[:, :-1]
    return [row[keep].tolist() for row, keep in zip(frames, kept, strict=True)]


def _best_log_probabilities(logits: np.ndarray) -> np.ndarray:
    """[..., pieces] -> [...]. Overwrites `logits`."""
    logits -= logits.max(-1, keepdims=True)
    return -np.log(np.exp(logits, out=logits).sum(-1))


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
        return [self._best(source)[0] for source in sources]

    def rate(self, sources: list[Ids]) -> list[Rated]:
        return [
            (ids, math.exp(_best_log_probabilities(logits).mean()))
            for ids, logits in map(self._best, sources)
        ]

    def _best(self, source: Ids) -> tuple[Ids, np.ndarray]:
        """The chosen candidate, and the logits of its positions."""
        lengths = self._search.lengths(len(source))
        rows, logits = self._session.run(
            None, {"source": with_end([source]), "lengths": np.array(lengths, np.int32)}
        )
        candidates = [row[:length] for row, length in zip(rows.tolist(), lengths, strict=True)]
        if self._search.dedup:  # first, so that the teacher judges what would be printed
            candidates = list(map(merge_repeats, candidates))
        best = self._choose(source, candidates)
        return candidates[best], logits[best, : lengths[best]]

    def _choose(self, source: Ids, candidates: list[Ids]) -> int:
        if self._teacher is None:
            return 0
        total = np.mean if self._search.normalise_scores else np.sum
        scores = [total(pieces) for pieces in self._teacher.score([source] * len(candidates), candidates)]
        return int(np.argmax(scores))
