"""A lexical translation table, by IBM Model 1 (Brown et al., 1993)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ikki.corpus.batches import Pairs, Position
from ikki.corpus.sentences import Indices
from ikki.text.pieces import END, PAD

TRANSLATIONS = 32  # kept for each source piece

_MOST_LINKS = 12_000_000  # bounds time and memory; about 100,000 short pairs
_BATCH_TOKENS = 1_024
_ROUNDS = 5
# Smoothing: without it, a rare source piece would align to every piece of its few sentences.
_UNSEEN_COUNT = 5


@dataclass(frozen=True)
class TranslationTable:
    """Row s holds source piece s's likeliest translations, best first. `END`'s are those of no piece."""

    pieces: Indices  # [vocabulary, TRANSLATIONS], padded with `PAD`
    probabilities: np.ndarray  # [vocabulary, TRANSLATIONS]


def _sampled_links(pairs: Pairs, vocabulary_size: int, seed: int) -> Iterator[tuple[Indices, Indices]]:
    """By batch: each target piece's links to its sentence's source pieces, and how many each has."""
    links = 0
    for batch, position in pairs.stream(_BATCH_TOKENS, seed, Position()):
        if position.epoch or links >= _MOST_LINKS:
            return
        sentences, places = np.nonzero(batch.target != PAD)
        sources = np.pad(batch.source, ((0, 0), (0, 1)), constant_values=END)[sentences].astype(np.int64)
        mask = sources != PAD
        links += mask.sum()
        yield (sources * vocabulary_size + batch.target[sentences, places, None])[mask], mask.sum(1)


def learn_translation_table(pairs: Pairs, vocabulary_size: int, seed: int) -> TranslationTable:
    links, rivals = map(np.concatenate, zip(*_sampled_links(pairs, vocabulary_size, seed), strict=True))
    entries, entry_of_link = np.unique(links, return_inverse=True)
    sources, targets = np.divmod(entries, vocabulary_size)
    probabilities, starts = np.ones(len(entries)), rivals.cumsum() - rivals
    for _ in range(_ROUNDS):
        shares = probabilities[entry_of_link]
        shares /= np.add.reduceat(shares, starts).repeat(rivals)
        counts = np.bincount(entry_of_link, shares)
        probabilities = counts / (np.bincount(sources, counts)[sources] + _UNSEEN_COUNT)

    best_first = np.lexsort((-probabilities, sources))  # `sources` is sorted already, so it stays in step
    columns = np.arange(len(entries)) - np.searchsorted(sources, sources)
    kept, shape = columns < TRANSLATIONS, (vocabulary_size, TRANSLATIONS)
    table = TranslationTable(np.full(shape, PAD), np.zeros(shape, np.float32))
    table.pieces[sources[kept], columns[kept]] = targets[best_first[kept]]
    table.probabilities[sources[kept], columns[kept]] = probabilities[best_first[kept]]
    return table
