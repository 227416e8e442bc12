"""An n-gram model of target text, with interpolated Kneser-Ney smoothing, as a finite automaton.

A state is a context that some kept n-gram continues, and an arc is that n-gram. State 0 is the empty context.
"""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ikki.corpus.sentences import Indices
from ikki.text.pieces import END, START

ORDER = 4

_DISCOUNT = 0.8
_LEAST_COUNTS = {2: 1, 3: 2, 4: 2}  # by order. Most long n-grams are seen once, and say little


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
    for _ in range(1, ORDER):
        ends = np.flatnonzero((rows[:-1] >= 0) & (text[1:] != START)) + 1
        keys = rows[ends - 1] * vocabulary_size + text[ends]
        keys, first, found, counts = np.unique(keys, True, True, True)
        orders.append(_Grams(keys // vocabulary_size, rows[ends[first]], keys % vocabulary_size, counts))
        rows = np.full(len(text), -1)
        rows[ends] = found
    return orders


def ngram_automaton(sentences: Iterable[list[int]], vocabulary_size: int) -> dict[str, np.ndarray]:
    """The arrays that `runtime.ngrams.NgramModel` reads."""
    orders = _counted(_flattened(sentences), vocabulary_size)
    arcs, states, state_count = [], [], 0
    # For each row of the order below: its probability, and the state after it and after its suffix.
    chances, suffix_states = np.array([1 / vocabulary_size]), np.array([0])
    below = np.array([], np.int64), np.array([], np.int64), np.array([])
    for order, grams in enumerate(orders, 1):
        counts = grams.counts
        if order < ORDER:  # a short n-gram is asked only about new contexts, so it counts those it has met
            met = np.bincount(orders[order].suffixes, minlength=len(counts))
            counts = np.where(met > 0, met, counts * (grams.pieces != START))
        kept = grams.counts >= _LEAST_COUNTS.get(order, 0)
        totals = np.bincount(grams.contexts, counts)[grams.contexts]
        own = kept * np.maximum(counts - _DISCOUNT, 0) / totals
        left_over = 1 - np.bincount(grams.contexts, own, len(chances))
        contexts, arc_counts = np.unique(grams.contexts[kept], return_counts=True)
        states.append((arc_counts, np.log(left_over[contexts]), suffix_states[contexts]))
        next_states = suffix_states.copy()
        next_states[contexts] = state_count + np.arange(len(contexts))
        state_count += len(contexts)
        arcs.append((below[1], below[2], next_states[below[0]]))
        chances = own + left_over[grams.contexts] * chances[grams.suffixes]
        suffix_states = next_states[grams.suffixes]
        below = np.flatnonzero(kept), grams.pieces[kept], np.log(chances[kept])
    arcs.append((below[1], below[2], suffix_states[below[0]]))
    pieces, scores, leads_to = map(np.concatenate, zip(*arcs, strict=True))
    arc_counts, back_off_scores, backs_off_to = map(np.concatenate, zip(*states, strict=True))
    return {
        "pieces": pieces.astype(np.min_scalar_type(vocabulary_size)),
        "scores": scores.astype(np.float16),
        "leads_to": leads_to.astype(np.int32),
        "arc_counts": arc_counts.astype(np.int32),
        "back_off_scores": back_off_scores.astype(np.float16),
        "backs_off_to": backs_off_to.astype(np.int32),
    }
