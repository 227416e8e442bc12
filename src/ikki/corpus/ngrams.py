"""An n-gram model of target text, with interpolated Kneser-Ney smoothing, as a finite automaton.

A state is a context that some kept n-gram continues, and an arc is that n-gram. State 0 is the empty context.
"""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ikki.corpus.sentences import Indices
from ikki.text.pieces import END, START

_DISCOUNT = 0.8
_LEAST_COUNTS = 0, 1, 2, 2  # for each order. Most long n-grams are seen once, and say little
_TYPES = {
    # For each arc, sorted by state and then by piece:
    "pieces": np.int32,
    "scores": np.float16,
    "leads_to": np.int32,
    # For each state:
    "arc_counts": np.int32,
    "back_off_scores": np.float16,
    "backs_off_to": np.int32,
}


@dataclass(frozen=True)
class _Grams:
    """Those of one order, sorted by context and then by piece. They refer to the rows of the order below."""

    contexts: Indices  # the n-gram less its last piece
    suffixes: Indices  # less its first
    pieces: Indices
    counts: Indices


def _flattened(sentences: Iterable[list[int]]) -> Indices:
    text = array("q")
    for sentence in sentences:
        text.extend((START, *sentence, END))
    return np.asarray(text)


def _counted(text: Indices, vocabulary_size: int) -> list[_Grams]:
    nothing, counts = np.zeros(vocabulary_size, np.int64), np.bincount(text, minlength=vocabulary_size)
    orders = [_Grams(nothing, nothing, np.arange(vocabulary_size), counts)]
    rows = text  # of the n-gram that ends at each place; -1 where one would cross a sentence's start
    for _ in _LEAST_COUNTS[1:]:
        ends = np.flatnonzero((rows[:-1] >= 0) & (text[1:] != START)) + 1
        keys = rows[ends - 1] * vocabulary_size + text[ends]
        keys, first, found, counts = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        orders.append(_Grams(keys // vocabulary_size, rows[ends[first]], keys % vocabulary_size, counts))
        rows = np.full(len(text), -1)
        rows[ends] = found
    return orders


def _smoothed(
    grams: _Grams, longer: _Grams | None, kept: np.ndarray, below: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Each n-gram's probability, and what each context leaves to the probabilities of the order `below`."""
    counts = grams.counts
    if longer:  # a short n-gram is asked only about new contexts, so it counts those it has met
        met = np.bincount(longer.suffixes, minlength=len(counts))
        counts = np.where(met > 0, met, counts * (grams.pieces != START))
    own = kept * np.maximum(counts - _DISCOUNT, 0) / np.bincount(grams.contexts, counts)[grams.contexts]
    left_over = 1 - np.bincount(grams.contexts, own, len(below))
    return own + left_over[grams.contexts] * below[grams.suffixes], left_over


def ngram_automaton(sentences: Iterable[list[int]], vocabulary_size: int) -> dict[str, np.ndarray]:
    """The arrays that `native/ngrams.c` walks."""
    orders = _counted(_flattened(sentences), vocabulary_size)
    parts: dict[str, list[np.ndarray]] = {name: [] for name in _TYPES}
    # For each n-gram of the order below: its probability, whether it is an arc, and its suffix's state.
    probabilities, kept, suffix_states = np.array([1 / vocabulary_size]), np.array([False]), np.array([0])
    for grams, longer, least in zip(orders, [*orders[1:], None], _LEAST_COUNTS, strict=True):
        kept_below, kept = kept, grams.counts >= least
        probabilities, left_over = _smoothed(grams, longer, kept, probabilities)
        contexts, arc_counts = np.unique(grams.contexts[kept], return_counts=True)
        states = suffix_states.copy()  # what nothing continues leads where its suffix does
        states[contexts] = sum(map(len, parts["arc_counts"])) + np.arange(len(contexts))
        parts["leads_to"].append(states[kept_below])
        parts["arc_counts"].append(arc_counts)
        parts["back_off_scores"].append(np.log(left_over[contexts]))
        parts["backs_off_to"].append(suffix_states[contexts])
        parts["pieces"].append(grams.pieces[kept])
        parts["scores"].append(np.log(probabilities[kept]))
        suffix_states = states[grams.suffixes]
    parts["leads_to"].append(suffix_states[kept])
    return {name: np.concatenate(parts[name]).astype(dtype) for name, dtype in _TYPES.items()}
