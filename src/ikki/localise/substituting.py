"""Fitting a memory's translation to a source that differs from its own only in numbers or codes."""

import re
from collections import defaultdict
from collections.abc import Callable
from decimal import Decimal
from functools import cache, cached_property
from typing import TYPE_CHECKING

from ikki.text.languages import base_language
from ikki.text.normalising import normalise_source
from ikki.text.numbers import values
from ikki.text.plain import plain_test
from ikki.text.segments import Code, Kind, Origin, Segment, codes_of, flatten, has_letters, joined

if TYPE_CHECKING:
    from ikki.text.codes import CodeFinder

_MOST_CODES = 100
_QUANTITY = re.compile(r"[-−+]?[$€£¥]?[\d\s.,'–]*\d%?")
_FIGURE = re.compile(r"\d")
_PLURAL_OR_SELECT = re.compile(r"\{\s*+\w++\s*+,\s*+(?:plural|select)")
_JOINS = r"[0-9A-Za-zÀ-ɏͰ-ԯ]"  # what would make a number or a name part of a longer one


@cache
def _plural_rule(tag: str) -> Callable[[Decimal], str]:
    from babel import Locale, UnknownLocaleError

    for name in tag, base_language(tag):
        try:
            return Locale.parse(name, sep="-").plural_form
        except (UnknownLocaleError, ValueError):
            continue
    return str  # with no rule to go by, each number is in a category of its own


class Shapes:
    """A source's shape is its words, with the kind of each code and the plural category of each number."""

    def __init__(self, source: str, target: str) -> None:
        self._source, self._target, self._is_plain = source, target, plain_test(source)

    @cached_property
    def _finder(self) -> "CodeFinder":
        from ikki.text.codes import CodeFinder  # here, so that opening an index does not wait for it

        return CodeFinder(self._source, self._target)

    def __call__(self, segment: Segment) -> tuple[str, list[Code]] | None:
        """The shape and the codes. None if it has no codes, or no words."""
        if len(segment) == 1 and isinstance(segment[0], str) and self._is_plain(segment[0]):
            return None
        if any(isinstance(part, str) and _PLURAL_OR_SELECT.search(part) for part in segment):
            return None
        text, codes = flatten(found := self._finder(segment))
        if not 0 < len(codes) <= _MOST_CODES or not has_letters(found):
            return None
        return "\n".join([normalise_source(text), *map(self._category, codes)]), codes

    def _category(self, code: Code) -> str:
        if code.kind is Kind.ACCESS_KEY:
            return code.text
        if code.origin is Origin.MARKUP or len(code.text) > 30 or not _QUANTITY.fullmatch(code.text):
            return ""
        last = values(code.text)[-1]
        return _plural_rule(self._target)(Decimal(f"0{last}")) if last.count(".") < 2 else ""


def _whole(text: str) -> str:
    before = rf"(?<!{_JOINS})(?<!\d[.,:])" * text[0].isalnum()
    return before + re.escape(text) + rf"(?!{_JOINS}|[.,:]\d)" * (text[-1].isalnum() and "%" not in text)


def substituted(target: Segment, old: list[Code], new: list[Code]) -> Segment | None:
    """`target` with each code of `new` in place of its like in `old`. None if any place is in doubt."""
    by_identity: dict[Code, Code] = {}
    by_text: defaultdict[str, list[Code]] = defaultdict(list)
    for before, after in zip(old, new, strict=True):
        if before.origin is Origin.MARKUP:
            by_identity[before] = after
        else:
            by_text[before.text].append(after)
    changed = {
        text: codes
        for text, codes in by_text.items()
        if any(code.text != text or code.origin is Origin.MARKUP for code in codes)
    }
    for codes in changed.values():
        if len({code.text for code in codes}) > 1 and not all(code.keeps_order for code in codes):
            return None  # two alike became two that differ, and the translation may have swapped them
    # Those that stay are looked for too, so that the 1 of `%1$s` is not taken for a number.
    texts = sorted(by_text if changed else [], key=len, reverse=True)
    pattern = re.compile(f"({'|'.join(map(_whole, texts)) or '(?!)'})")
    # A figure that only the translation has, as miles beside kilometres, may depend on one that changes.
    changes_number = any(_QUANTITY.match(text) for text in changed)
    written: Segment = []
    for part in target:
        if isinstance(part, Code):
            written.append(by_identity[part])
            continue
        for number, piece in enumerate(pattern.split(part)):
            if number % 2 and piece in changed and not changed[piece]:
                return None
            if changes_number and not number % 2 and _FIGURE.search(piece):
                return None
            written.append(changed[piece].pop(0) if number % 2 and piece in changed else piece)
    placed = [code for code in codes_of(written) if code.keeps_order]
    if any(changed.values()) or placed != list(filter(set(placed).__contains__, new)):
        return None
    return joined(written)
