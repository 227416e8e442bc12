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
_MOST_READ = 2_000  # characters of a source. Time grows with their square, and a longer line's start will do
_PRIOR = 10  # one certain n-gram, half found: a line of unknown words scores a half


def without_markup(text: str) -> str:
    """Less its tags and the signs of access keys."""
    return _MARKUP.sub("", text)


def words(text: str) -> list[str]:
    return _WORD.findall(without_markup(text).lower())


def entry(shares: Mapping[str, float]) -> str:
    """Each n-gram, and then in tenths the share of the word's translations that hold it."""
    return "".join(f"{ngram}{min(round(10 * share), 9)}" for ngram, share in shares.items())


def _read_entry(text: str) -> tuple[list[str], list[int]]:
    ngrams = [text[at : at + ORDER] for at in range(0, len(text), ORDER + 1)]
    return ngrams, list(map(int, text[ORDER :: ORDER + 1]))


class Cooccurrence:
    def __init__(self, table: PhraseTable) -> None:
        self._expected = lru_cache(_CACHED_WORDS)(lambda word: _read_entry(table.get(word) or ""))

    def recall(self, source: str, translation: str) -> float:
        """The share of the expected n-grams that the translation has, each weighed by how usual it is."""
        ngrams: list[str] = []
        weights: list[int] = []
        for some, their_weights in map(self._expected, set(words(source[:_MOST_READ]))):
            ngrams += some
            weights += their_weights
        written = f" {' '.join(words(translation[: 2 * _MOST_READ]))} "
        found = compress(weights, map(written.__contains__, ngrams))
        return (sum(found) + _PRIOR / 2) / (sum(weights) + _PRIOR)
