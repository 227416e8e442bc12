"""Decimal and grouping marks as the target language writes them: 1,234.5 is 1.234,5 in German."""

import re
from dataclasses import replace
from functools import cache

from ikki.text.languages import base_language
from ikki.text.segments import Code, Kind, Origin, Segment, as_text

_QUANTITY = re.compile(
    r"(?P<sign>[-−+]?[$€£¥]?)(?P<figures>\d[\d.,'’\s–]*\d)(?P<unit>%{0,2}|[a-zµ]{1,3}|°[CF]?|[℃㎡$€£])"
)
# A word that makes the number after it a name: a product's, or one such as version or section.
_NAMING = re.compile(
    r"(?:\b\w*[A-Z][\w.+-]*|\b(?:version|release|(?:sub)?(?:section|chapter)|figure|table|clause|v\.)s?"
    r"|バージョン|図|表|第)\s?\(?$"
)
_NOT_A_QUANTITY = re.compile(r"\s?(?:[ap]\.?m\b|[章節版])")
_HEADING = re.compile(r"\s+[A-Z]")


@cache
def _marks(tag: str) -> tuple[str, str] | None:
    """CLDR's decimal mark and grouping mark, for ASCII digits."""
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol, get_group_symbol

    for name in tag, base_language(tag):
        try:
            locale = Locale.parse(name, sep="-")
        except (UnknownLocaleError, ValueError):
            continue
        return get_decimal_symbol(locale), get_group_symbol(locale)
    return None


def _converted(figures: str, source: tuple[str, str], target: tuple[str, str]) -> str | None:
    """None unless each end of a range is a number as the source language writes one."""
    decimal, group = re.escape(source[0]), r"\s" if source[1].isspace() else re.escape(source[1])
    number = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{3}})+|0|[1-9]\d*)(?:{decimal}\d+)?"
    if not re.fullmatch(rf"{number}(?:–{number})?", figures):
        return None
    return re.sub(rf"({decimal})|{group}", lambda mark: target[0] if mark[1] else target[1], figures)


def localise_figures(segment: Segment, source: str, target: str) -> Segment:
    """What may be a version, a time or a heading's number stays. So does any number inside other code."""
    written, among_versions = list(segment), False
    for index, part in enumerate(segment):
        if not (isinstance(part, Code) and part.kind is Kind.WORD and part.origin is Origin.SOURCE):
            continue
        found = _QUANTITY.fullmatch(part.text) if len(part.text) < 60 else None
        if not found or found["figures"].isdecimal():
            continue
        own, wanted = _marks(source), _marks(target)
        if not own or not wanted or own == wanted:
            break
        before = as_text(segment[max(index - 2, 0) : index])[-40:]
        after = as_text(segment[index + 1 : index + 2])[:8]
        if own[0] == "." and re.fullmatch(r"\d+\.\d{1,2}", part.text):
            among_versions = among_versions or bool(_NAMING.search(before))
            if (
                among_versions
                or _NOT_A_QUANTITY.match(after)
                or (not before.strip() and _HEADING.match(after))
            ):
                continue
        if figures := _converted(found["figures"], own, wanted):
            written[index] = replace(part, text=found["sign"] + figures + found["unit"])
    return written
