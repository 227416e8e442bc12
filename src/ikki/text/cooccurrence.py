"""What people's translations lead one to expect of a line: character n-grams for each of its words.

A model can be sure of a word that translators never choose. The file is sealed as the phrase table is.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import compress

from ikki.text.negations import negating_words
from ikki.text.phrases import PhraseTable

FILE = "cooccurrence.json"
ORDER = 4  # characters, with the spaces round a word

_MARKUP = re.compile(r"<[^<>]*>|[~_&]")
_WORD = re.compile(r"[^\W\d_]+")
_CACHED_WORDS = 20_000
_LONGEST = 40  # characters of a source. A longer line's recall costs more time, and tells nothing more
_USUAL_RECALL = 0.65
_LONGEST_GRAMMAR = 3  # letters of a word that may lack an entry for being so common, as "the" does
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


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


class Cooccurrence:
    """For short lines."""

    def __init__(self, table: PhraseTable, source: str = "und") -> None:
        self._expected = lru_cache(_CACHED_WORDS)(lambda word: _read_entry(table.get(word) or ""))
        self._negations = [f" {word} " for word in negating_words(source)]

    def recall(self, source: str, translation: str) -> float:
        """The share of the expected n-grams that the translation has, each weighed by how usual it is."""
        if len(source) > _LONGEST:
            return _USUAL_RECALL
        ngrams: list[str] = []
        weights: list[int] = []
        for some, their_weights in map(self._expected, set(words(source))):
            ngrams += some
            weights += their_weights
        found = compress(weights, map(_spaced(translation).__contains__, ngrams))
        return (sum(found) + _PRIOR / 2) / (sum(weights) + _PRIOR)

    def covers(self, source: str, translation: str) -> bool:
        """Whether each word shows in the translation. A compound can hide one from the lexicon's pieces."""
        if len(source) > _LONGEST or any(map(_spaced(source).__contains__, self._negations)):
            return False
        is_written = _spaced(translation).__contains__
        expected = {word: self._expected(word)[0] for word in words(source)}
        return any(expected.values()) and all(
            any(map(is_written, ngrams)) if ngrams else len(word) <= _LONGEST_GRAMMAR
            for word, ngrams in expected.items()
        )
