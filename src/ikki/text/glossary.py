"""Finding a glossary's terms in text."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import regex

from ikki.errors import IkkiError
from ikki.text.normalising import normalise, normalise_source, tidy_spaces

MAX_TERM_CHARACTERS = 200

_KATAKANA = r"ァ-ヺーｦ-ﾟ"
_ALONE = r"\p{Hiragana}\p{Han}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# A term starts and ends with one of these units. Where words have no spaces, each letter is one.
_UNIT = regex.compile(rf"[{_KATAKANA}][{_KATAKANA}\p{{M}}]*+|[^\W{_ALONE}{_KATAKANA}]++|\S\p{{M}}*+")
_GAP = re.compile(r"[\n\t]")


class Glossary:
    """The longest term wins. One that is written in lower case matches in any case."""

    def __init__(self, terms: Iterable[tuple[str, str]]) -> None:
        self._terms: dict[str, str] = {}
        lengths = defaultdict(set)
        for source, target in terms:
            source, target = normalise_source(source), tidy_spaces(target)
            if not source:
                continue
            if not target:
                raise IkkiError(f"the glossary has no translation for {source!r}; repeat a term to keep it")
            if len(source) > MAX_TERM_CHARACTERS:
                raise IkkiError(f"the term {source:.40}... is over {MAX_TERM_CHARACTERS} characters")
            if (earlier := self._terms.setdefault(source, target)) != target:
                raise IkkiError(f"the glossary translates {source!r} as both {earlier!r} and {target!r}")
            units = _UNIT.findall(source)
            lengths[units[0].lower()].add(len(units))
        self._lengths = {first: sorted(counts, reverse=True) for first, counts in lengths.items()}

    def find(self, text: str, allowed: Callable[[int, int], bool]) -> Iterator[tuple[int, int, str]]:
        """The range and the translation of each term that starts and ends where it is `allowed` to."""
        units, done = [unit.span() for unit in _UNIT.finditer(text)], 0
        for first, (start, stop) in enumerate(units):
            for length in self._lengths.get(normalise(text[start:stop]).lower(), ()) if start >= done else ():
                end = units[min(first + length, len(units)) - 1][1]
                translation = self._look_up(normalise_source(text[start:end]))
                if translation and allowed(start, end) and not _GAP.search(text, start, end):
                    yield start, end, translation
                    done = end
                    break

    def _look_up(self, written: str) -> str | None:
        if written in self._terms:
            return self._terms[written]
        translation = self._terms.get(written.lower())
        return translation and (
            translation[0].upper() + translation[1:] if written.istitle() else translation
        )
