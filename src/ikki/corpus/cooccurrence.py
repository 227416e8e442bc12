"""Counting which character n-grams come with each source word, in people's translations."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, islice

from ikki.text.cooccurrence import ORDER, entry, words

_MOST_PAIRS = 100_000
_MOST_WORDS = 20_000
_PAIRS_A_WORD = 200  # enough to know a share to a tenth
_NGRAMS_A_WORD = 8
_LEAST_COUNT = 2  # so that the table tells nothing of any one pair
_LEAST_SHARE = 0.15
_LEAST_LIFT = 4  # over its share of all translations, which leaves out articles and endings


def _ngrams(text: str) -> list[str]:
    spaced = [f" {word} " for word in words(text)]
    found = (word[at : at + ORDER] for word in spaced for at in range(len(word) - ORDER + 1))
    return list(map(sys.intern, dict.fromkeys(found)))


def learn_cooccurrence(pairs: Iterable[tuple[str, str]], count: int) -> dict[str, str]:
    """Each source word's entry, from an even sample of the `count` pairs."""
    translations: defaultdict[str, list[list[str]]] = defaultdict(list)
    overall, total = Counter[str](), 0
    for source, target in islice(pairs, 0, None, count // _MOST_PAIRS + 1):
        overall.update(ngrams := _ngrams(target))
        total += 1
        for word in dict.fromkeys(words(source)):
            translations[word].append(ngrams)
    entries = {}
    for word in sorted(translations, key=lambda word: -len(translations[word]))[:_MOST_WORDS]:
        sample = translations[word][:: len(translations[word]) // _PAIRS_A_WORD + 1]
        expected = (
            (ngram, share)
            for ngram, times in Counter(chain.from_iterable(sample)).most_common()
            if times >= _LEAST_COUNT
            and (share := times / (len(sample) + 1)) > max(_LEAST_SHARE, _LEAST_LIFT * overall[ngram] / total)
        )
        if shares := dict(islice(expected, _NGRAMS_A_WORD)):
            entries[word] = entry(shares)
    return entries
