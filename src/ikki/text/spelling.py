"""Reading a typo in English as the word that was meant, by a noisy channel (Kernighan et al., 1990).

A small model copies a misspelt word, or drops it with its neighbours.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from string import ascii_lowercase

from ikki.errors import IkkiError
from ikki.files import read_json
from ikki.text.slots import TYPED
from ikki.text.word_filter import WordFilter

FILE = "spelling.json"
TYPO = "the source may have a typo"
# Only a word that stands free. In quotation marks it may be cited for its spelling, and after a number it may
# be a unit.
WORD = re.compile(
    rf"(?<![^ {TYPED.openings}])(?<![\d{TYPED.numbers}] )[A-Za-z][a-z]{{2,29}}+"
    rf"(?=[.,;:!?]?(?![^ {TYPED.closings}]))"
)

_LOWER_CASE_LETTERS = re.sub(b"[^a-z]", b" ", bytes(range(256)).lower())  # a table that blanks all else
_ROWS = "qwertyuiop", "asdfghjkl", "zxcvbnm"
_PLACES = {key: (row, column + row / 2) for row, keys in enumerate(_ROWS) for column, key in enumerate(keys)}
_VOWELS = "aeiou"
_ENDINGS = "", "s", "d", "r", "ed", "er"  # make a new word of a known one, as in callables
_WRONG_KEY = 0.3  # the odds of a wrong or an extra letter, against a lost or a swapped one
# The odds that a string is a new word and no typo, which fall with each letter. A capital may start a name.
_NEW_WORD, _EACH_LETTER, _CAPITAL = 0.3, 0.1, 30


def _beside(key: str) -> str:
    """The key itself, and those that touch it."""
    row, column = _PLACES[key]
    return "".join(other for other, (y, x) in _PLACES.items() if abs(y - row) <= 1 and abs(x - column) <= 1)


def _mended(word: str, places: range, beside: Mapping[str, str]) -> Iterator[tuple[list[str], float]]:
    """The strings that one slip at one of these places turns into this word, with the odds of that slip."""
    cuts = [(word[:at], word[at], word[at + 1 :]) for at in places if at < len(word)]
    gaps = [(word[:at], word[at:]) for at in places]
    yield [f"{start}{lost}{end}" for start, end in gaps for lost in ascii_lowercase], 1
    yield [f"{start}{end[:1]}{early}{end[1:]}" for start, early, end in cuts], 1
    wrong = [(start, beside[key] + _VOWELS * (key in _VOWELS), end) for start, key, end in cuts]
    yield [f"{start}{key}{end}" for start, keys, end in wrong for key in keys], _WRONG_KEY
    yield [start + end for start, extra, end in cuts if {start[-1:], end[:1]} & {*beside[extra]}], _WRONG_KEY


def _shared_start(word: str, words: Sequence[str]) -> int:
    """The most letters at its start that any of the sorted `words` has too."""
    at, shared = bisect_left(words, word), 0
    for other in words[max(at - 1, 0) : at + 1]:
        while shared < len(word) and other.startswith(word[: shared + 1]):
            shared += 1
    return shared


class Speller:
    """`counts` has the words that a typo may stand for, and `kept` the real ones that look like typos.

    `rare` is a filter of the other words that the model has read. Without one, no word counts as unseen.
    """

    def __init__(self, counts: Mapping[str, int], kept: Iterable[str] = (), rare: str | None = None) -> None:
        self._counts, self._total = counts, sum(counts.values())
        self._common = set(map(str.lower, counts))
        self._known, self._rare = self._common.union(kept), rare and WordFilter(rare)
        self._beside = {key: _beside(key) for key in _PLACES}

    @cached_property
    def _sorted(self) -> dict[int, tuple[list[str], list[str]]]:
        """By length: the words that a typo may stand for, spelt forwards and backwards."""
        words = sorted(map(str.lower, self._counts), key=len)
        groups = {length: sorted(group) for length, group in groupby(words, len)}
        return {length: (group, sorted(word[::-1] for word in group)) for length, group in groups.items()}

    def _places(self, word: str) -> range:
        """Where a slip may be. All before it starts a known word, and all past its two letters ends one."""
        first, last = len(word), -1
        for length in len(word) - 1, len(word), len(word) + 1:
            forwards, backwards = self._sorted.get(length, ((), ()))
            start, end = _shared_start(word, forwards), _shared_start(word[::-1], backwards)
            if (earliest := max(len(word) - end - 2, 0)) <= start:
                first, last = min(first, earliest), max(last, start)
        return range(first, last + 1)

    def knows(self, word: str) -> bool:
        """Whether the model has read it, other than in capitals."""
        return word in self._counts or word.capitalize() in self._counts

    def meant(self, word: str) -> str:
        """One with a capital may be a name, so only words that were seen with a capital can explain it."""
        lower = word.lower()
        if not self._known.isdisjoint(map(lower.removesuffix, _ENDINGS)):
            return word
        if not (places := self._places(lower)):
            return word
        best, best_odds = word, self._total * _NEW_WORD * _EACH_LETTER ** len(word)
        best_odds *= 1 if word == lower else _CAPITAL
        for strings, slip in _mended(lower, places, self._beside):
            for other in filter(self._known.__contains__, strings):
                other = other if word == lower else other.capitalize()
                if (odds := slip * self._counts.get(other, 0)) > best_odds:
                    best, best_odds = other, odds
        return best

    def read(self, text: str) -> tuple[str, tuple[str, ...], Sequence[str]]:
        """The text with its typos mended; a reason to review each, as it is a guess; and unseen words."""
        # Splitting is far quicker than the pattern, and mostly enough.
        runs = text.encode("ascii", "replace").translate(_LOWER_CASE_LETTERS).decode().split()
        if self._common.issuperset(runs):
            return text, (), ()
        words = [word for word in WORD.findall(text) if word.lower() not in self._common]
        if not words:
            return text, (), ()
        meant = {word: self.meant(word) for word in dict.fromkeys(words)}
        reasons = tuple(
            f"{TYPO}: {word} is read as {other}" for word, other in meant.items() if other != word
        )
        unseen = [word for word in meant if self._rare and meant[word] == word and word not in self._rare]
        return WORD.sub(lambda word: meant.get(word[0], word[0]), text) if reasons else text, reasons, unseen


def read_speller(path: Path, is_students: bool) -> Speller:
    """A teacher may have read words that its student has not."""
    try:
        return Speller(**read_json(path) | ({} if is_students else {"rare": None}))
    except (ValueError, TypeError, AttributeError):
        raise IkkiError(f"{path} is damaged; export the model again") from None
