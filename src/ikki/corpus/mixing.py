"""Mixing corpora in given shares, by oversampling the small ones and subsampling the large."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from ikki.corpus.batches import Batch, Pairs, Position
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


@dataclass(frozen=True)
class Curriculum:
    """Some batches of one corpus, and then the other. A position counts the batches of both."""

    first: Pairs
    batches: int
    then: Pairs

    def stream(self, batch_tokens: int, seed: int, start: Position) -> Iterator[tuple[Batch, Position]]:
        first, then = (each.stream(batch_tokens, seed, Position()) for each in (self.first, self.then))
        both = enumerate(chain(islice(first, self.batches), then), 1)
        return ((batch, Position(batch=number)) for number, (batch, _) in islice(both, start.batch, None))
