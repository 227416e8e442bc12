"""Mixing corpora in given shares, by oversampling the small ones and subsampling the large."""

from collections.abc import Iterator

import numpy as np

from ikki.corpus.batches import Pairs
from ikki.corpus.examples import Encoded
from ikki.corpus.sentences import Indices, Sentences


def stretch(sentences: Sentences, order: Indices, start: int, pieces: float) -> Indices:
    """Sentences from `start` in `order`, going round once at most, until they hold that many pieces."""
    order = np.roll(order, -start)
    before = np.cumsum(sentences.lengths[order]) - sentences.lengths[order]
    return order[before < pieces]


def sampled(pairs: Pairs, pieces: float, random: np.random.Generator) -> Iterator[Encoded]:
    """That many target pieces of the pairs: whole epochs, and a random part of one more."""
    epochs, rest = divmod(pieces, pairs.pieces()["target"])
    for _ in range(int(epochs)):
        yield from pairs
    for index in stretch(pairs.target, random.permutation(len(pairs)), 0, rest):
        yield pairs.source[index], pairs.target[index]
