"""Ruby: the readings that are printed beside kanji."""

import re

_RUBY = re.compile(r"<ruby\b[^<>]{0,200}>((?:[^<]|<(?!/?ruby\b)){0,500}+)</ruby>", re.IGNORECASE)
_READING = re.compile(r"<r[tp]\b[^<>]*+>[^<]*+(?:</r[tp]>)?|</?r(?:b|tc)\b[^<>]*+>", re.IGNORECASE)
_AOZORA_RUBY = re.compile(r"｜([^｜《》\n]{1,20}+)《[ぁ-ゖァ-ー]{1,30}+》|(?<=[一-鿿々])《[ぁ-ゖー]{1,30}+》")


def without_ruby(text: str) -> str:
    """A reading has no place in a translation."""
    text = _RUBY.sub(lambda ruby: _READING.sub("", ruby[1]), text) if "<" in text else text
    return _AOZORA_RUBY.sub(r"\1", text) if "《" in text else text
