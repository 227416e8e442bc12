"""A quick test for ordinary sentences, which hold no code and so need no search for one."""

import re
from collections.abc import Callable

from ikki.text.languages import is_cjk, unicode_scripts

_CASES = {"Latn": ("A-ZÀ-ÖØ-Þ", "a-zß-öø-ÿ"), "Cyrl": ("А-ЯЁ", "а-яё")}
# Text without these holds no number that `numbers.py` reads by value.
_SMALL = "一二三四五六七八九十"
_NUMERAL = f"[百千万萬億亿兆]|[{_SMALL}](?:[{_SMALL}割・]|分の|時[半{_SMALL}])|[治正和成][{_SMALL}元]"
_CJK_LETTERS = {"Hira": "ぁ-ゖァ-ヺー々一-鿿", "Hani": "一-鿿"}


def plain_test(language: str) -> Callable[[str], object]:
    """It may turn an ordinary sentence down, which costs only time."""
    scripts = unicode_scripts(language)
    if is_cjk(language):
        letters = _CJK_LETTERS["Hira" if "Hira" in scripts else "Hani"]
        match = re.compile(rf"「?(?:[{letters}]++[、。，・「」！？]{{0,3}}+)++").fullmatch
        has_numeral = re.compile(_NUMERAL).search
        return lambda text: match(text) and not has_numeral(text)
    if scripts[0] not in _CASES:
        return lambda _: False
    upper, lower = _CASES[scripts[0]]
    word = rf'"?(?:[{upper}]++[{lower}]*+|[{lower}]++)(?:[\'’-][{lower}]++)*+[,;:.!?]?"?[,.]?'
    return re.compile(rf"{word}(?: {word})*+").fullmatch
