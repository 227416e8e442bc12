"""Numbers: most are copied, some are rewritten by their value, and a few are words for the model."""

import re
from decimal import Decimal
from typing import Any

from ikki.text.segments import WRITTEN_WITHOUT_SPACES
from ikki.text.spans import Span

_MYRIADS = {"万": 10**4, "億": 10**8, "兆": 10**12}
_SMALL_UNITS = {"百": 100, "千": 1_000}
_YEAR_BEFORE_ERA = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}
_FIGURE = r"[0-9]{1,3}(?:,[0-9]{3})+|[0-9]{1,8}+(?:\.[0-9]{1,4})?"

NUMBER = rf"""
    (?P<era>{"|".join(_YEAR_BEFORE_ERA)})(?P<year>[0-9]{{1,2}})(?=年)
  | (?P<word> (?:1[0-2]|0?[1-9])月 | 1(?:[人つ度番杯生]|日中) | [0-9]割
      | [0-9]{{1,4}}+(?:st|nd|rd|th|s)\b | [1-9][つ番回度人日]目    # ordinals
      | (?<![0-9][、,月])2[、,]3(?=[日分年人回週]|時間|[かヶカ]月)    # "a few", unless in a list or a date
    )
  | (?P<large> (?:(?:{_FIGURE})[百千万億兆]{{1,2}}){{1,6}}(?:{_FIGURE})? )
  | (?:(?<![\p{{Latin}}0-9])[-−+])?[$€£¥]?[0-9]++(?:[.,:/-][0-9]++)*+%?
"""


def by_value(found: Any, target: str) -> str | Span:
    """A match of `NUMBER` as a span or, for one such as 4月 or 3rd, as text to translate."""
    if found["word"]:
        return found[0]
    if target in WRITTEN_WITHOUT_SPACES:
        return Span(found[0])
    if found["era"]:
        return Span(str(_YEAR_BEFORE_ERA[found["era"]] + int(found["year"])))
    if found["large"]:
        # Languages disagree on what parts the thousands, and none misreads bare digits.
        return Span(format(_value(found[0]), ",f" if target == "en" else "f"))
    return Span(found[0])


def _value(written: str) -> Decimal:
    total = group = figure = Decimal(0)
    for token in re.findall(r"[\d.]+|\D", written.replace(",", "")):
        if token in _MYRIADS:
            total, group, figure = total + (group + figure) * _MYRIADS[token], Decimal(0), Decimal(0)
        elif token in _SMALL_UNITS:
            group, figure = group + (figure or 1) * _SMALL_UNITS[token], Decimal(0)
        else:
            figure = Decimal(token)
    return (total + group + figure).normalize()
