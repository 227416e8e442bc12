"""Quick tests for ordinary sentences, which need no search for codes. One that fails costs only time."""

import re
from collections.abc import Callable

from ikki.text.languages import is_cjk, unicode_scripts

KEYS = "Ctrl|Control|Alt|Shift|Cmd|Command|Option|Meta|Win|Fn|Strg"

_CASES = {"Latn": ("A-ZÀ-ÖØ-Þ", "a-zß-öø-ÿ"), "Cyrl": ("А-ЯЁ", "а-яё")}
# Text without these holds no number that `numbers.py` reads by value.
_SMALL = "一二三四五六七八九十"
_NUMERAL = f"[百千万萬億亿兆]|[{_SMALL}](?:[{_SMALL}割・]|分の|時[半{_SMALL}])|[治正和成][{_SMALL}元]"
_CJK_LETTERS = {"Hira": "ぁ-ゖァ-ヺー々一-鿿", "Hani": "一-鿿"}


def word_pattern(script: str) -> str:
    """A word with its apostrophes and hyphens, and no name such as `AutoText` or `Ctrl-C`."""
    upper, lower = _CASES[script]
    part = f"(?:[{lower}]++|(?!(?:{KEYS})-)[{upper}]++[{lower}]*+)"
    return f"{part}(?:['’{'/' * (script == 'Latn')}-]{part})*+"


LOWER_CASE_WORDS = "(?:[a-z]++ (?!-))*+"  # most are, and this passes over them quickly
# After a stop, a dash would start another speaker's line.
GAP_PATTERN = "(?: (?<![.!?] )- | )"


def plain_test(language: str) -> Callable[[str], object]:
    """For text with no code at all."""
    scripts = unicode_scripts(language)
    if is_cjk(language):
        letters = _CJK_LETTERS["Hira" if "Hira" in scripts else "Hani"]
        match = re.compile(rf"「?(?:[{letters}]++[、。，・「」！？]{{0,3}}+)++").fullmatch
        has_numeral = re.compile(_NUMERAL).search
        return lambda text: match(text) and not has_numeral(text)
    if scripts[0] not in _CASES:
        return lambda _: False
    word = rf'{LOWER_CASE_WORDS}"?+{word_pattern(scripts[0])}[,;:.!?]?+"?+[,.]?+'
    return re.compile(rf"{word}(?:{GAP_PATTERN}{word})*+").fullmatch
