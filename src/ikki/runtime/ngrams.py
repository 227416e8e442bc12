"""Walking the automaton that `corpus.ngrams` builds."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping

import numpy as np

from ikki.text.pieces import END, START

FILE = "ngrams.npz"


class NgramModel:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        # A memoryview gives one item several times faster than an array does, but cannot read float16.
        self._pieces, self._leads_to, self._backs_off_to = (
            arrays[name].data for name in ("pieces", "leads_to", "backs_off_to")
        )
        self._scores, self._back_off_scores = (
            arrays[name].astype(np.float32).data for name in ("scores", "back_off_scores")
        )
        self._first_arcs = np.append(0, arrays["arc_counts"].cumsum()).data
        self.start = self.step(0, START)[1]

    def score(self, pieces: Iterable[int]) -> float:
        """A whole sentence's log-probability."""
        total, state = 0.0, self.start
        for piece in (*pieces, END):
            score, state = self.step(state, piece)
            total += score
        return total

    def step(self, state: int, piece: int) -> tuple[float, int]:
        """The piece's log-probability, and the state after it."""
        score = 0.0
        while state:
            stop = self._first_arcs[state + 1]
            arc = bisect_left(self._pieces, piece, self._first_arcs[state], stop)
            if arc < stop and self._pieces[arc] == piece:
                return score + self._scores[arc], self._leads_to[arc]
            score += self._back_off_scores[state]
            state = self._backs_off_to[state]
        return score + self._scores[piece], self._leads_to[piece]  # the empty context has every piece's arc
