"""What people's translations lead one to expect of a line: character n-grams for each of its words.

A model can be sure of a word that translators never choose. The file is sealed as the phrase table is.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import compress

from ikki.text.phrases import PhraseTable

FILE = "cooccurrence.json"
ORDER = 4  # characters, with the spaces round a word

_MARKUP = re.compile(r"<[^<>]*>|[~_&]")
_WORD = re.compile(r"[^\W\d_]+")
_CACHED_WORDS = 20_000
_PRIOR = 10  # one certain n-gram, half found: a line of unknown words scores a half


def words(text: str) -> list[str]:
    return _WORD.findall(_MARKUP.sub("", text).lower())


def spaced_words(text: str) -> str:
    """Where n-grams are looked for."""
    return f" {' '.join(words(text))} "


def entry(shares: Mapping[str, float]) -> str:
    """Each n-gram, and then in tenths the share of the word's translations that hold it."""
    return "".join(f"{ngram}{min(round(10 * share), 9)}" for ngram, share in shares.items())


class Cooccurrence:
    def __init__(self, table: PhraseTable) -> None:
        @lru_cache(_CACHED_WORDS)
        def expected(word: str) -> tuple[list[str], list[int]]:
            held = table.get(word) or ""
            ngrams = [held[at : at + ORDER] for at in range(0, len(held), ORDER + 1)]
            return ngrams, list(map(int, held[ORDER :: ORDER + 1]))

        self._expected = expected

    def recall(self, source: str, translation: str) -> float:
        """The share of the expected n-grams that the translation has, each weighed by how usual it is."""
        ngrams: list[str] = []
        weights: list[int] = []
        for some, their_weights in map(self._expected, set(words(source))):
            ngrams += some
            weights += their_weights
        found = compress(weights, map(spaced_words(translation).__contains__, ngrams))
        return (sum(found) + _PRIOR / 2) / (sum(weights) + _PRIOR)
