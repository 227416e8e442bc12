"""Choosing among the CTC student's likeliest pieces with an n-gram model.

Frames choose alone, so where a sentence has several translations they mix them. The n-grams keep to one.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from ikki.runtime.engine import Ids, Rated
from ikki.runtime.ngrams import NgramModel
from ikki.runtime.one_pass import with_end
from ikki.text.pieces import BLANK, END

_BEAM = 4
_MARGIN = 4.0  # in log-probability: a candidate further behind its frame's best is not tried

Path = tuple[float, int, int, tuple[int, ...]]  # score, n-gram state, the last frame's piece, pieces written


@dataclass(frozen=True)
class NgramSearch:
    """A written piece adds `ngram_weight` times its n-gram log-probability, and `piece_bonus`."""

    ngrams: NgramModel
    ngram_weight: float
    piece_bonus: float

    def best(self, pieces: list[Ids], scores: list[list[float]]) -> tuple[Ids, float]:
        """The translation and its score. Both lists are [frames, candidates], the likeliest first."""
        step, weight, bonus = self.ngrams.step, self.ngram_weight, self.piece_bonus
        paths: list[Path] = [(0.0, self.ngrams.start, BLANK, ())]
        for frame_pieces, frame_scores in zip(pieces, scores, strict=True):
            grown: dict[tuple[int, int], Path] = {}  # paths with one future compete for one place
            for piece, score in zip(frame_pieces, frame_scores, strict=True):
                if score < frame_scores[0] - _MARGIN:
                    break
                for total, state, last, written in paths:
                    total += score
                    if piece not in (BLANK, last):
                        fluency, state = step(state, piece)
                        total += weight * fluency + bonus
                        written += (piece,)
                    rival = grown.get((state, piece))
                    if rival is None or total > rival[0]:
                        grown[state, piece] = total, state, piece, written
            paths = sorted(grown.values(), key=itemgetter(0), reverse=True)[:_BEAM]
        total, written = max((path[0] + weight * step(path[1], END)[0], path[3]) for path in paths)
        return list(written), total

    def confidence(self, written: Ids, total: float) -> float:
        """Frames and n-grams count alike: a clumsy phrase is the best sign that the teacher would gain."""
        if not written:
            return 0.0
        both = total - self.piece_bonus * len(written) + (1 - self.ngram_weight) * self.ngrams.score(written)
        return math.exp(both / (2 * len(written)))


class SearchingCtcEngine:
    batch_pieces = 128

    def __init__(self, session: Any, search: NgramSearch) -> None:
        self._session, self._search = session, search

    def translate(self, sources: list[Ids]) -> list[Ids]:
        return [ids for ids, _ in self._best(sources)]

    def rate(self, sources: list[Ids]) -> list[Rated]:
        return [(ids, self._search.confidence(ids, total)) for ids, total in self._best(sources)]

    def _best(self, sources: list[Ids]) -> Iterator[tuple[Ids, float]]:
        pieces, scores = (
            table.reshape(len(sources), -1, table.shape[-1]).tolist()
            for table in self._session.run(None, {"source": with_end(sources)})
        )
        return map(self._search.best, pieces, scores)
