"""The values of numbers. Most are copied as written; those of Chinese and Japanese are read by value."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import cache

from ikki.text.languages import base_language, is_cjk

_DIGITS = str.maketrans("〇零一二三四五六七八九・", "00123456789.", ", ")
_MYRIADS = {"万": 10**4, "萬": 10**4, "億": 10**8, "亿": 10**8, "兆": 10**12}
_SMALL_UNITS = {"十": 10, "百": 100, "千": 1_000}
_YEAR_BEFORE_ERA = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}

_DIGIT = "[一二三四五六七八九]"
_FIGURE = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,4}|[0-9]{1,12}+)(?:\.[0-9]{1,4})?"
_POINTED = (  # a decimal point, as newspapers write it
    "[0-9]{1,8}+・[0-9]{1,4}+(?=[ ]?[万億兆])"
    f"|[〇一二三四五六七八九]・(?:〇|{_DIGIT}){{1,4}}+(?=[万億兆%パ倍度キメ])"
)
_ONES = rf"(?:{_POINTED}|{_FIGURE}|[〇一二三四五六七八九]{{1,8}}+)"
_SIGNS = "0-9〇一二三四五六七八九十百千"
# Many house styles put a space between figures and kanji.
_GAP = r"(?:(?<=[0-9])[ ])?"
_GROUP = rf"(?=[{_SIGNS}])(?:{_ONES}?{_GAP}千)?(?:{_ONES}?{_GAP}百)?(?:{_DIGIT}?十)?{_ONES}?"
_MYRIAD = rf"{_GROUP}{_GAP}[万萬億亿兆]{{1,2}}(?:[ ](?=[0-9,]{{1,5}}[ ]?[万萬億亿千円人]))?"
_NUMERAL = rf"(?=[{_SIGNS}])(?:{_MYRIAD}){{0,3}}(?:{_GROUP})?"
_SMALL = f"[0-9]{{1,2}}|{_DIGIT}?十{_DIGIT}?|{_DIGIT}"
_MONTH = "(?:1[0-2]|0?[1-9]|十[一二])"
_NUMBERS = rf"""(?=[{_SIGNS}明大昭平令])(?:
    (?<![%{_SIGNS}万萬億亿兆数何幾])(?<![0-9][,./:])(?:
        (?<![A-Za-z_$])(?P<word> (?:{_MONTH}[〜~-])?{_MONTH}{_GAP}月 | (?<![−-])1(?:[人つ度番杯生]|日中)
          | [1-9][つ番回度人日]目
          | (?<![0-9][、,月])2[、,]3(?=[日分年人回週]|時間|[かヶカ]月) )  # "a few", but not in a list
      | (?P<hour>{_SMALL})時(?:半(?!ば)|(?P<minute>{_SMALL})分(?![前間]))
      | (?:(?P<from_tenths>[1-9]|{_DIGIT})[〜~、-])?(?P<tenths>[1-9]|{_DIGIT}){_GAP}割
        (?![りれるっ])(?:(?P<hundredths>[1-9]|{_DIGIT})分)?
      | (?!.分の{_DIGIT})(?P<below>{_NUMERAL}){_GAP}分の[ ]?
        (?P<above>{_SMALL}|[0-9]{{3,4}})(?![.:]?[{_SIGNS}])
      | (?P<low>{_NUMERAL})
        (?:[ ]?(?P<to>[〜~–—―ー、-]|から)[ ]?(?P<high>{_NUMERAL}))?
    )
  | (?P<era>{"|".join(_YEAR_BEFORE_ERA)})[ ]?(?P<year>元|{_SMALL})(?=[ ]?年)
)"""
# Before any other kanji, a short numeral is part of a word: 八百屋, 五十嵐.
_COUNTED = re.compile(
    r"[円人名個本枚冊回度歳才年日時分秒週件台匹頭羽階番号点倍軒通部巻杯着足票社校席曲行桁字語件組対種戸発段代位"
    r"箇世条章話問便両食泊周歩坪畳粒株便以未余前近程ヶ]|[^\u3400-\u9fff々]|$"
)
_IDIOMS = re.compile(
    "五十歩|十二分|十八番|二十日鼠|百人一首|千一夜|千載|百年河清|百分率|千本桜|三十路|七五三"
    "|四万十|九十九里|八百万の|三十三間|八十八夜"
)
_RANGE_UNIT = re.compile(r"[十百千]?[万萬億亿兆]?$")
_WRITTEN = re.compile(r"\d+(?:[.,'\u00a0\u202f]\d+)*")
_GROUPING = re.compile(r"(?<!^0)\D(?=\d{3}(?:\D|$))")

SPELT_NUMBER = re.compile(r"[\d〇一二三四五六七八九十百千万萬億亿兆半両]")


@cache
def _numbers() -> re.Pattern[str]:
    return re.compile(_NUMBERS, re.VERBOSE)


def _value(written: str) -> Decimal:
    total = group = figure = Decimal(0)
    last_myriad = 0
    for token in re.findall(r"[\d.]+|\D", written.translate(_DIGITS)):
        if token in _MYRIADS:
            if last_myriad and _MYRIADS[token] > last_myriad:  # 万亿
                total, group = Decimal(0), total + group
            last_myriad = _MYRIADS[token]
            total, group, figure = total + (group + figure) * last_myriad, Decimal(0), Decimal(0)
        elif token in _SMALL_UNITS:
            group, figure = group + (figure or 1) * _SMALL_UNITS[token], Decimal(0)
        else:
            figure = Decimal(token)
    return (total + group + figure).normalize()


def _has_unit(numeral: str) -> bool:
    return any(unit in numeral for unit in (*_MYRIADS, *_SMALL_UNITS))


def _written(numeral: str, target: str) -> str:
    if numeral.isascii():
        return numeral
    if not _has_unit(numeral):
        return numeral.translate(_DIGITS)  # 一九九八
    # Languages disagree on what parts the thousands, and none misreads bare digits.
    return format(_value(numeral), ",f" if base_language(target) == "en" else "f")


def _is_numeral(found: re.Match[str], source: str) -> bool:
    """Small numbers in kanji are words, which the model spells out."""
    last, following = found["high"] or found["low"], found.string[found.end() : found.end() + 4]
    if last[0].isascii():
        return True
    if base_language(source) != "ja" or _IDIOMS.match(found.string, found.start()):
        return False
    if following.startswith(("数", "何")) or not (_COUNTED.match(following) or len(last) > 2):
        return False
    if not _has_unit(last):
        return len(last) > 2 or "〇" in last[1:]
    return len(last) > 1 or (last != "十" and bool(re.match(r"[円人個枚回ァ-ヺ]", following)))


def _range(low: str, high: str, to: str, target: str) -> str | None:
    """In 2〜3万 the unit serves both ends. In 5000〜1万 it does not, and 2、3 may be a list."""
    unit = _RANGE_UNIT.search(high)
    assert unit
    for shared in unit[0], unit[0][1:]:
        if shared and low[-1] not in _MYRIADS and _value(low) < _value(high.removesuffix(shared) or "1"):
            return f"{_written(low + shared, target)}–{_written(high, target)}"
    if to in "〜~" or (to in "–—―ー-" and not (low + high).isascii()):
        return f"{_written(low, target)}–{_written(high, target)}"
    return None


def _read(found: re.Match[str], target: str) -> str | None:
    if found["era"]:
        return str(_YEAR_BEFORE_ERA[found["era"]] + int(_value(found["year"].replace("元", "1"))))
    if found["hour"]:
        return f"{int(_value(found['hour']))}:{int(_value(found['minute'] or '30')):02}"
    if found["tenths"]:
        start = f"{found['from_tenths']}0–" if found["from_tenths"] else ""
        return f"{start}{found['tenths']}{found['hundredths'] or 0}%".translate(_DIGITS)
    if found["below"]:
        return f"{_written(found['above'], target)}/{_written(found['below'], target)}"
    return _range(found["low"], found["high"], found["to"], target) if found["high"] else None


def find_numerals(text: str, source: str, target: str) -> Iterator[tuple[int, int, str | None]]:
    """Ranges of Chinese or Japanese text, each with its value as `target` writes it.

    None marks digits that are a word for the model, as in 4月. Plain figures are left out.
    """
    done = 0
    while found := _numbers().search(text, done):
        start, done = found.start(), max(found.end(), found.start() + 1)
        if found["word"]:
            yield start, done, None
            continue
        value = _read(found, target) if not found["low"] or _is_numeral(found, source) else None
        if value is None and found["high"]:  # two numbers, and no range
            found = _numbers().match(found["low"] + " ") or found
            done = start + found.end()
        if value is None and found["low"] and not found["low"].isascii() and _is_numeral(found, source):
            value = _written(found["low"], target)
        if value is not None:
            is_year = text.startswith("年", done) and re.fullmatch(r"[12],\d{3}", value)
            value = value.replace(",", "") if is_year and not text[start].isascii() else value
            yield start, done, text[start:done] if is_cjk(target) else value


def ascii_digits(text: str) -> str:
    return text if text.isascii() else re.sub(r"\d", lambda digit: str(unicodedata.digit(digit[0])), text)


def values(text: str) -> list[str]:
    """The figures in `text`, spelt so that 1,000.5 and 1.000,5 are the same."""
    figures = (_GROUPING.sub("", figure) for figure in _WRITTEN.findall(ascii_digits(text)))
    return [re.sub(r"\D", ".", figure).lstrip("0") for figure in figures]
