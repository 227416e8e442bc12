"""A bilingual dictionary from co-occurrence, by Dice's coefficient."""

from collections import Counter
from collections.abc import Iterable
from itertools import product

import regex

from ikki.corpus.cleaning import Pair

# Hiragana is mostly grammar, so a Japanese word here is a run of kanji or of katakana.
WORD = regex.compile(
    r"\p{Han}+|[\p{Katakana}ー]{2,}|[[\p{L}\p{M}]--[\p{Han}\p{Katakana}\p{Hiragana}ー]]{3,}", regex.V1
)

_MAX_WORDS = 30  # in a sentence that is counted: the work grows with their square
_MIN_MEETINGS = 3
_MIN_DICE = 0.4


def learn_dictionary(pairs: Iterable[Pair]) -> dict[str, tuple[str, int]]:
    """For a source word, the target word that is its best match and whose best match it is, and its count."""
    sources: Counter[str] = Counter()
    targets: Counter[str] = Counter()
    meetings: Counter[Pair] = Counter()
    for pair in pairs:
        source, target = (sorted(set(WORD.findall(side))) for side in pair)
        if max(len(source), len(target)) <= _MAX_WORDS:
            sources.update(source)
            targets.update(target)
            meetings.update(product(source, target))
    scored = (
        (2 * count / (sources[word] + targets[other]), word, other)
        for (word, other), count in meetings.items()
        if count >= _MIN_MEETINGS
    )
    dictionary, taken = {}, set()
    for dice, word, other in sorted(scored, reverse=True):
        if dice >= _MIN_DICE and word not in dictionary and other not in taken:
            dictionary[word] = other, sources[word]
            taken.add(other)
    return dictionary
