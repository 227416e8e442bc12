"""Which words of a pair translate each other, by alignment by agreement (Liang et al., 2006).

Two IBM Models 1, one for each direction, learn only from the links that both believe in. Alone, each would
give a rare word every word of its sentence.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

Words = Sequence[str]
Link = tuple[int, int]  # the places of a source word and of a target word

_ROUNDS = 8
_LENIENT_ROUNDS = 2  # at first neither model believes in any link, and their product would be noise
_STEM = 5  # letters, so that a word's inflections share their few meetings
_UNALIGNED = 1e-3  # the weight of a word's having no translation
_UNSEEN_COUNT = 0.1
_SURE = 0.5  # no word has two links above this


def word_links(pairs: Sequence[tuple[Words, Words]]) -> list[list[Link]]:
    """Each pair's sure links. Time and memory grow with the sum of the products of the sides' lengths."""
    stems: dict[str, int] = defaultdict(lambda: len(stems))
    source, target = (
        np.array([stems[word.lower()[:_STEM]] for pair in pairs for word in pair[side]], np.int64)
        for side in (0, 1)
    )
    heights, widths = (np.array([len(pair[side]) for pair in pairs], np.int64) for side in (0, 1))
    # Every cell of every pair's table of source words by target words: [cells].
    cells = heights * widths
    pair = np.arange(len(pairs)).repeat(cells)
    row, column = np.divmod(np.arange(len(pair)) - (cells.cumsum() - cells)[pair], widths[pair])
    at_source, at_target = row + (heights.cumsum() - heights)[pair], column + (widths.cumsum() - widths)[pair]
    entries, entry = np.unique(source[at_source] * len(stems) + target[at_target], return_inverse=True)

    tables = [np.ones(len(entries))] * 2
    for number in range(_ROUNDS):
        forward, backward = (
            table[entry] / (np.bincount(rivals, table[entry])[rivals] + _UNALIGNED)
            for table, rivals in zip(tables, (at_target, at_source), strict=True)
        )
        agreed = (forward * backward) ** (0.5 if number < _LENIENT_ROUNDS else 1)
        counts = np.bincount(entry, agreed)
        tables = [
            counts / (np.bincount(given, counts)[given] + _UNSEEN_COUNT)
            for given in np.divmod(entries, max(len(stems), 1))
        ]

    links: list[list[Link]] = [[] for _ in pairs]
    for number, *link in np.stack([pair, row, column], 1)[agreed > _SURE].tolist():
        links[number].append((link[0], link[1]))
    return links
