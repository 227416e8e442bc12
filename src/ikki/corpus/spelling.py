"""Finding the words for a model's speller, in the English that its student learnt from."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from spellchecker import SpellChecker

from ikki.text.spelling import WORD, Speller
from ikki.text.word_filter import word_filter

_LETTERS = re.compile(r"\b[A-Za-z]{1,30}\b")
_LEAST_COUNT = 2
_LEAST_COUNT_OF_JARGON = 20  # a rarer word that no dictionary has may be a typo itself, or someone's name
_MOST_WORDS = 20_000  # which bounds the time to export and to launch


@cache
def _dictionary() -> SpellChecker:
    return SpellChecker("en")


def learn_spelling(lines: Iterable[str]) -> dict[str, Any]:
    """The arguments of a `Speller` that changes no word of these lines, and none of the dictionary."""
    dictionary = _dictionary()
    seen = Counter(word for line in lines for word in _LETTERS.findall(line))
    counts = {
        word: count
        for word, count in seen.most_common(_MOST_WORDS)
        if count >= (_LEAST_COUNT if word in dictionary else _LEAST_COUNT_OF_JARGON)
    }
    real = {*dictionary, *map(str.lower, seen)}
    speller, near = Speller(counts), set[str]()
    for word in set(map(str.lower, counts)):
        near |= real & dictionary.edit_distance_1(word)
    kept = (
        word
        for word in filter(WORD.fullmatch, near)
        if any(speller.meant(form) != form for form in (word, word.capitalize()))
    )
    rare = set(map(str.lower, seen)) - set(map(str.lower, counts))
    return {"counts": counts, "kept": sorted(kept), "rare": word_filter(rare)}
