"""Finding the spans in plain text. Every repeat in a pattern is bounded or possessive, so time is linear."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any

from ikki.text.glossary import Glossary
from ikki.text.numbers import NUMBER, by_value
from ikki.text.segments import WRITTEN_WITHOUT_SPACES
from ikki.text.spans import Kind, Passage, Span

Step = Callable[[str], Iterable[str | Span]]

_URL_LETTER = r"[\p{Latin}\p{Cyrillic}0-9/#=&%@$+~_-]"
_URL_PART = rf"{_URL_LETTER}|\([!-'*-~]{{0,200}}+\)|(?<=[/=\#])[\p{{Han}}\p{{Katakana}}ー]++"
_SYMBOL = r"(?:\p{Extended_Pictographic}|(?!°)(?=\p{Decomposition_Type=None})[\p{So}\p{Co}\ufdd0-\ufdef])"
_PRINTF = r"[-+0\#]?(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?(?:hh?|ll?|z)?[sdiufFeEgGxXocpr@]"

# Found before the text is normalised, so that they keep every character.
_LITERALS = rf"""
    (?P<mark> (?: [0-9\#*]\ufe0f?\u20e3
        | {_SYMBOL} [\p{{Emoji_Modifier}}\u200d\ufe0e\ufe0f\U000e0020-\U000e007f]*+ )++ )
  | (?P<tag> <(?P<closes>/)?(?P<name>[A-Za-z][\w:.-]{{0,40}}+|\d{{1,2}})(?:\s[^<>]{{0,1000}}+|/)?> )
  | `[^`]{{1,500}}+`
  | (?<![A-Za-z0-9])(?:[A-Za-z][A-Za-z0-9+]{{1,15}}+://|www\.|mailto:)(?:[.,:;!?*']{{0,3}}+(?:{_URL_PART}))++
  | (?<![A-Za-z0-9._%+-])[A-Za-z0-9._%+-]++@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)++
  | (?P<ordered> \{{(?:[:!][^{{}}]{{0,20}}+)?\}} )
  | [$%\#]?\{{(?:[^{{}}]|\{{(?:[^{{}}]|\{{[^{{}}]{{0,100}}+\}}){{0,100}}+\}}){{0,300}}+\}}
  | %(?:\(\w{{1,60}}\)|\d{{1,2}}\$){_PRINTF} | %[A-Za-z_]{{3,40}}+% | %%
  | (?<!\d)(?: (?P<ordered> %{_PRINTF} ) | %\d{{1,2}} | %[A-Za-z](?![A-Za-z]) )
  | &(?:[A-Za-z]{{2,10}}|\#x?[0-9A-Fa-f]{{1,7}}); | \\[nrt]
  | (?<![A-Za-z0-9_./\\@$\#-])(?:
        (?:[@$\#]|--)[A-Za-z_][A-Za-z0-9_]*+(?:-[A-Za-z0-9]++)*+                   # @name, $HOME, --flag
      | (?:[~.]{{0,2}}/|[A-Z]:\\)[A-Za-z_.][A-Za-z0-9_-]*+(?:[./\\][A-Za-z0-9_-]++)++    # a path
      | (?=[A-Za-z0-9_-]{{0,60}}?(?:_|[A-Za-z]\(\)|[A-Za-z0-9]{{2}}\.[a-z]{{2}}))     # a_b, f(), a.txt
        [A-Za-z_][A-Za-z0-9_-]*+(?:[./][A-Za-z0-9_-]++)*+(?:\(\))?
    )
"""
# Names such as ZX-9, A4, 3D and iPhone.
_NAMES = r"""
    (?<![\p{Latin}0-9])(?=[A-Za-z]{1,20}+\d|[A-Z]{1,20}+-\d|\d{1,20}+[A-Z]|[a-z]{1,20}+[A-Z])
    [A-Za-z0-9]++(?:[.-][A-Z0-9][A-Za-z0-9]*+)*+(?!\p{Latin})
"""
_LATIN_WORDS = r"[A-Za-z]{2,}+(?:[ '&.-][A-Za-z]++)*+(?!\p{Latin})"

# Most sentences hold nothing but letters and common punctuation, and need none of the patterns above.
_UNUSUAL = r"""[^\w\s,.!?;:'"()、。「」『』・…“”„‘’«»–—！？-]|[\d_ℹ]|[a-z][A-Z]|[.:][a-z]|--|\(\)"""


@cache
def _compiled(pattern: str) -> Any:
    import regex  # here, so that a plain first sentence does not wait for it

    return regex.compile(pattern, regex.VERBOSE)


def _cut(pattern: str, make: Callable[[Any], str | Span], text: str) -> Iterator[str | Span]:
    start = 0
    for found in _compiled(pattern).finditer(text):
        if isinstance(span := make(found), Span):
            yield from (text[start : found.start()], span)
            start = found.end()
    yield text[start:]


def _literals(text: str) -> Iterator[str | Span]:
    kinds = _tag_kinds(text) if "<" in text else {}

    def make(found: Any) -> Span:
        kind = Kind.MARK if found["mark"] else kinds.get(found.start(), Kind.WORD)
        return Span(found[0], kind, keeps_order=bool(found["ordered"]))

    return _cut(_LITERALS, make, text)


def _tag_kinds(text: str) -> dict[int, Kind]:
    """Of the tags that pair up, by their places. Any other tag is spoken of, and so a word."""
    kinds: dict[int, Kind] = {}
    unclosed: list[Any] = []
    for found in _compiled(_LITERALS).finditer(text):
        if not found["tag"]:
            continue
        if found[0].endswith("/>") or found["name"].lower() in ("br", "img", "hr"):
            kinds[found.start()] = Kind.MARK
        elif not found["closes"]:
            unclosed.append(found)
        elif unclosed and unclosed[-1]["name"].lower() == found["name"].lower():
            kinds |= {unclosed.pop().start(): Kind.OPENING, found.start(): Kind.CLOSING}
    return kinds


def _normalised(text: str) -> list[str | Span]:
    normal = unicodedata.normalize("NFKC", text)
    return [text] if normal == text else list(_literals(normal))


class Protector:
    """Cuts a passage's text into spans and normalised text."""

    def __init__(self, source: str, target: str, glossary: Glossary | None = None) -> None:
        spaceless = source in WRITTEN_WITHOUT_SPACES
        self._unusual = re.compile(_UNUSUAL + ("|[A-Za-zＡ-ｚ]" if spaceless else "|[Ａ-ｚ]"))
        values = "|".join([_NAMES, f"(?P<number>{NUMBER})", *([_LATIN_WORDS] if spaceless else [])])

        def make(found: Any) -> str | Span:
            return by_value(found, target) if found["number"] else Span(found[0])

        terms = [glossary.find] if glossary else []
        self._plain_steps: list[Step] = [lambda text: [unicodedata.normalize("NFKC", text)], *terms]
        self._steps: list[Step] = [_literals, _normalised, *terms, partial(_cut, values, make)]

    def __call__(self, passage: Passage) -> Passage:
        protected: Passage = []
        for given in passage:
            parts = [given]
            if isinstance(given, str):
                for step in self._steps if self._unusual.search(given) else self._plain_steps:
                    parts = [new for old in parts for new in (step(old) if isinstance(old, str) else [old])]
            protected += parts
        return protected
