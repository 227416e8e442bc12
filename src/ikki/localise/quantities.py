"""Whether a person's translation has its source's numbers. Either side may write a small one as a word."""

import re
import unicodedata
from collections import Counter

from ikki.text.languages import base_language
from ikki.text.numbers import find_numerals, values

_ENGLISH = """
    zero|no|none|nothing|never|empty
    one|first|once|single|a|an|per|each|every|another|last|next|only|january|jan|daily|weekly|monthly|yearly|unique
    two|second|twice|both|double|pair|half|binary|february|feb
    three|third|triple|march|mar
    four|fourth|quarter|april|apr
    five|fifth|may
    six|sixth|june|jun
    seven|seventh|july|jul
    eight|eighth|octal|august|aug
    nine|ninth|september|sept?
    ten|tenth|decimal|october|oct
    eleven|eleventh|november|nov
    twelve|twelfth|dozen|noon|midnight|december|dec
"""
_SPELT = {
    str(number).lstrip("0"): re.compile(rf"(?i)\b(?:{words})\b")
    for number, words in enumerate(_ENGLISH.split())
} | {"16": re.compile(r"(?i)\b(?:sixteen|hex)"), "20": re.compile(r"(?i)\btwenty\b")}
_KANJI = dict(zip("〇一二三四五六七八九十", ["", *map(str, range(1, 11))], strict=True)) | {
    "両": "2",
    "两": "2",
}
_HAS_KANJI = re.compile("[ぁ-ヺ一-鿿]")
_GROUP_SPACE = re.compile(r"(?<=\d) (?=\d{3}(?!\d))")
_OFTEN_SPELT = {"", "1", "2"}  # as `values` gives them: 0 is empty


def _figures(text: str) -> Counter[str]:
    text = unicodedata.normalize("NFKC", text) if not text.isascii() else text
    if _HAS_KANJI.search(text):
        for start, end, value in reversed(list(find_numerals(text, "ja", "en"))):
            if value and re.search("[十百千万萬億亿兆]", text[start:end]):
                text = f"{text[:start]} {value} {text[end:]}"
    return Counter(values(text))


def _is_spelt(value: str, text: str, language: str, lenient: bool) -> bool:
    if any(_KANJI.get(sign) == value for sign in text) or (value in _SPELT and _SPELT[value].search(text)):
        return True
    # Only English, Chinese and Japanese words are known here.
    is_known = base_language(language) == "en" or bool(_HAS_KANJI.search(text))
    return value in _OFTEN_SPELT if is_known and lenient else not is_known and lenient and value in _SPELT


def _pieces(figures: Counter[str]) -> Counter[str]:
    return Counter(piece.lstrip("0") for value in figures.elements() for piece in value.split("."))


def differing_numbers(source: str, target: str, languages: tuple[str, str]) -> tuple[list[str], list[str]]:
    """Those that the translation lacks, and those that it adds."""
    if not any(map(str.isnumeric, source + target)):
        return [], []
    wanted, written = _figures(source), _figures(target)
    if wanted.keys() == written.keys() or _figures(_GROUP_SPACE.sub("", source)) == _figures(
        _GROUP_SPACE.sub("", target)
    ):
        return [], []
    if max(map(len, map(_pieces, (wanted, written)))) > 2 and _pieces(wanted) == _pieces(written):
        return [], []  # a date, written another way
    lost, new = (
        [each for each in wanted if each not in written],
        [each for each in written if each not in wanted],
    )
    # One number in place of another is never a matter of wording.
    lenient = not (lost and new)
    lost = [
        each for each in lost if not _is_spelt(each, target, languages[1], lenient and each in _OFTEN_SPELT)
    ]
    new = [each for each in new if not _is_spelt(each, source, languages[0], lenient)]
    return [f"0{each}" if each[:1] in ("", ".") else each for each in lost], [each or "0" for each in new]
