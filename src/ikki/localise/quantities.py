"""Whether a person's translation has its source's numbers. Either side may write a small one as a word."""

import re
import unicodedata
from collections import Counter

from ikki.text.languages import base_language
from ikki.text.numbers import find_numerals, values

# What a figure may stand for in a translation: Japanese writes January as 1月, and "per day" as 1日に.
_ENGLISH = """
    0 zero|no|none|nothing|never|empty|midnight
    1 one|first|once|single|an?|per|each|every|another|last|next|only|jan(?:uary)?|(?:dai|week|month|year)ly
    2 two|second|twice|both|double|pair|half|binary|feb(?:ruary)?   3 three|third|triple|mar(?:ch)?
    4 four(?:th)?|quarter|apr(?:il)?   5 five|fifth|may   6 six(?:th)?|june?   7 seven(?:th)?|july?
    8 eighth?|octal|aug(?:ust)?   9 nine|ninth|sep(?:t|tember)?   10 ten(?:th)?|decimal|oct(?:ober)?
    11 eleven(?:th)?|nov(?:ember)?   12 twelve|twelfth|dozen|noon|midnight|dec(?:ember)?
    13 thirteen   14 fourteen   15 fifteen   16 sixteen|hex(?:adecimal)?   17 seventeen   18 eighteen
    19 nineteen   20 twenty   30 thirty   40 forty   50 fifty   60 sixty   70 seventy   80 eighty   90 ninety
    100 hundred   1000 thousand   1000000 million
"""
_KANJI = {str(number): signs for number, signs in enumerate(["〇零", "一", "二両两", *"三四五六七八九十"])}
_COUNTER = "(?![覧致般時部定意括応方連緒種重次分角]|$)"  # in these words, the kanji counts nothing
_SPELT = {
    value: re.compile(rf"(?i)\b(?:{words})\b" + f"|[{_KANJI.get(value)}]{_COUNTER}" * (value in _KANJI))
    for value, words in re.findall(r"(\d+) (\S+)", _ENGLISH)
}
_HAS_KANJI = re.compile("[ぁ-ヺ一-鿿]")
_GROUP_SPACE = re.compile(r"(?<=\d) (?=\d{3}(?!\d))")
_LARGEST_SPELT = 12


def _figures(text: str) -> Counter[str]:
    text = text if text.isascii() else unicodedata.normalize("NFKC", text)
    if _HAS_KANJI.search(text):
        parts, done = list[str](), 0
        for start, end, value in find_numerals(text, "ja", "en"):
            if value and re.search("[十百千万萬億亿兆]", text[start:end]):
                parts += text[done:start], value
                done = end
        text = " ".join([*parts, text[done:]])
    return Counter(f"0{value}" if value[:1] in ("", ".") else value for value in values(text))


def _times_spelt(value: str, text: str) -> int:
    return len(_SPELT[value].findall(text)) if value in _SPELT else 0


def _has_known_words(text: str, language: str) -> bool:
    return base_language(language) == "en" or bool(_HAS_KANJI.search(text))


def may_say(value: str, text: str, language: str) -> bool:
    """Whether `text` has the number, or may have it in a word of a language that is not known here."""
    return value in _figures(text) or bool(_times_spelt(value, text)) or not _has_known_words(text, language)


def _pieces(figures: Counter[str]) -> Counter[str]:
    return Counter(piece.lstrip("0") for value in figures.elements() for piece in value.split("."))


def differing_numbers(source: str, target: str, source_language: str) -> tuple[list[str], list[str]]:
    """Those that the translation lacks, and those that it adds."""
    if not any(map(str.isnumeric, source + target)):
        return [], []
    wanted, written = _figures(source), _figures(target)
    if wanted == written or _figures(_GROUP_SPACE.sub("", source)) == _figures(_GROUP_SPACE.sub("", target)):
        return [], []
    if _pieces(wanted).total() > 2 and _pieces(wanted) == _pieces(written):
        return [], []  # a date, written another way
    lost = [value for value, times in (wanted - written).items() if times > _times_spelt(value, target)]
    new = [value for value, times in (written - wanted).items() if times > _times_spelt(value, source)]
    if not lost and not _has_known_words(source, source_language):
        new = [value for value in new if not (value in _SPELT and int(value) <= _LARGEST_SPELT)]
    if not lost:  # Japanese shows a singular or a pair by a figure and a counter: 1つ, 2行
        new = [
            value for value in new if value not in ("1", "2") or not re.search(f"{value} ?[つ一-鿿]", target)
        ]
    return lost, new
