"""Finding a glossary's terms in text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ikki.errors import IkkiError
from ikki.text.spans import Span
from ikki.text.subwords import normalise_source, tidy_spaces

MAX_TERM_CHARACTERS = 200

_KANA, _HAN = "ぁ-ゖ", "々\u3400-\u9fff\U00020000-\U0003134f"
# A term starts and ends with one of these units. Japanese has no spaces, so each kanji or hiragana is one.
_UNIT = re.compile(rf"[ァ-ヺー]+|[^\W{_KANA}{_HAN}ァ-ヺー]+|\S")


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

    def find(self, text: str) -> Iterator[str | Span]:
        units, done = list(_UNIT.finditer(text)), 0
        for first, unit in enumerate(units):
            for length in self._lengths.get(unit[0].lower(), ()) if unit.start() >= done else ():
                end = units[min(first + length, len(units)) - 1].end()
                if translation := self._look_up(tidy_spaces(text[unit.start() : end])):
                    yield from (text[done : unit.start()], Span(translation))
                    done = end
                    break
        yield text[done:]

    def _look_up(self, written: str) -> str | None:
        if written in self._terms:
            return self._terms[written]
        translation = self._terms.get(written.lower())
        return translation and (
            translation[0].upper() + translation[1:] if written.istitle() else translation
        )
