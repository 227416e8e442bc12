"""The one check of a translation against its source. Both are segments whose codes have been found."""

import re
from collections import Counter
from enum import StrEnum

from ikki.text.number_words import implied_numbers
from ikki.text.numbers import SPELT_NUMBER, values
from ikki.text.segments import Code, Kind, Segment, as_text, codes_of, partners, without_codes


class Fault(StrEnum):
    """Each value is the reason that a reviewer reads."""

    CODES = "a code is missing, doubled or new"
    ORDER = "codes are out of order"
    NESTING = "tags are not nested as in the source"
    EMPTY = "a pair of tags or brackets is left empty"
    BRACKETS = "brackets do not pair up"
    NUMBERS = "its numbers differ from the source's"


_LONGEST_SPELT = 4  # digits: larger numerals are read by value
_FIGURES = re.compile(r"[\d\s.,:'–~〜-]*\d%?")
_DIGIT = re.compile(r"\d")
_WORD_SIGN = re.compile(r"[^\W_]")
_BRACKET = re.compile(r"[()（）\[\]［］【】]")
_OPENERS = {")": "(（", "）": "(（", "]": "[［", "］": "[［", "】": "【"}
_DEPTHS = {Kind.OPENING: 1, Kind.CLOSING: -1}
_CJK_LETTER = re.compile("[ぁ-ヺ一-鿿]")


def stray_brackets(text: str) -> list[int]:
    """The places of those with no partner."""
    unclosed: list[int] = []
    strays = []
    for found in _BRACKET.finditer(text):
        if found[0] not in _OPENERS:
            unclosed.append(found.start())
        elif unclosed and text[unclosed[-1]] in _OPENERS[found[0]]:
            unclosed.pop()
        else:
            strays.append(found.start())
    return sorted(strays + unclosed)


def _is_number(code: Code) -> bool:
    return bool(_FIGURES.fullmatch(code.text))


def _inventory(codes: list[Code]) -> list[str]:
    """Numbers go by value, and a language chooses its own access key."""
    return sorted(
        code.kind if code.kind is Kind.ACCESS_KEY else code.text for code in codes if not _is_number(code)
    )


def _order(codes: list[Code]) -> list[str]:
    """Anchors, such as timestamps, have an order of their own."""
    ordered = (code for code in codes if code.keeps_order or code.kind is Kind.BOUNDARY)
    return [code.text for code in sorted(ordered, key=lambda code: code.kind is Kind.ANCHOR)]


def _pairs(segment: Segment) -> tuple[Counter[tuple[str, ...]], Counter[str]]:
    """Each code with the pair that it stands in, and the openings whose pairs hold something."""
    closings, nesting, filled = partners(segment), Counter[tuple[str, ...]](), Counter[str]()
    unclosed: list[tuple[str, int]] = []  # each with the count of words before it
    outside, words, since = "", 0, 0  # a sentence may close what an earlier one opened
    for index, part in enumerate(segment):
        if isinstance(part, str) or part.kind not in (Kind.OPENING, Kind.CLOSING):
            words += bool(_WORD_SIGN.search(part)) if isinstance(part, str) else part.kind is Kind.WORD
            if (
                (unclosed or outside)
                and isinstance(part, Code)
                and part.kind is not Kind.ANCHOR
                and not _is_number(part)
            ):
                nesting[unclosed[-1][0] if unclosed else outside, part.text] += 1
        elif part.kind is Kind.OPENING:
            closing = as_text([segment[closings[index]]]) if index in closings else ""
            nesting[unclosed[-1][0] if unclosed else outside, part.text, closing] += 1
            unclosed.append((part.text, words))
        elif unclosed:
            opening, before = unclosed.pop()
            filled[opening] += words > before
        else:
            nesting[outside, "", part.text] += 1
            filled[part.text] += words > since
            outside, since = part.text, words
    filled.update(opening for opening, before in unclosed if words > before)
    return nesting, filled


def _numbers_differ(source: Segment, translation: Segment) -> bool:
    if not _DIGIT.search(as_text(source + translation)):
        return False

    def figures(segment: Segment, in_text: bool) -> list[str]:
        parts = [part for part in segment if (in_text if isinstance(part, str) else _is_number(part))]
        return values(" ".join([part if isinstance(part, str) else part.text for part in parts]))

    if (of_source := figures(source, in_text=False)) == (
        of_translation := figures(translation, in_text=True)
    ):
        return False
    wanted, written = Counter(of_source), Counter(of_translation)
    text = without_codes(source)
    if (
        wanted
        - written
        - Counter(implied_numbers(without_codes(translation)) if _CJK_LETTER.search(text) else ())
    ):
        return True
    # A number in words may become figures. Only in Chinese and Japanese can we see that there is none.
    new = written - wanted - Counter(values(text))
    if SPELT_NUMBER.search(text) and _CJK_LETTER.search(text):
        return any(len(value) > _LONGEST_SPELT for value in new)
    return bool(new and (wanted or SPELT_NUMBER.search(text) or _CJK_LETTER.search(text)))


def _has_words_in_pairs(segment: Segment) -> bool:
    """Whether each pair surely holds a word, and none closes that did not open."""
    depth, is_empty = 0, False
    for part in segment:
        if isinstance(part, str):
            is_empty = is_empty and not _WORD_SIGN.search(part)
        elif (step := _DEPTHS.get(part.kind)) is None:
            is_empty = is_empty and part.kind is not Kind.WORD
        elif step > 0:
            depth, is_empty = depth + 1, True
        elif is_empty or (depth := depth - 1) < 0:
            return False
    return not is_empty


def code_faults(source: Segment, translation: Segment) -> list[Fault]:
    return _code_faults(source, translation, codes_of(source), codes_of(translation))


def _code_faults(
    source: Segment, translation: Segment, codes: list[Code], new_codes: list[Code]
) -> list[Fault]:
    if codes == new_codes and _has_words_in_pairs(translation):
        return []
    found = [Fault.CODES] * (_inventory(codes) != _inventory(new_codes))
    if (order := _order(codes)) != (new_order := _order(new_codes)) and sorted(order) == sorted(new_order):
        found.append(Fault.ORDER)
    if any(code.kind in (Kind.OPENING, Kind.CLOSING) for code in codes + new_codes):
        (nesting, filled), (new_nesting, new_filled) = _pairs(source), _pairs(translation)
        found += [Fault.NESTING] * (nesting != new_nesting) + [Fault.EMPTY] * bool(filled - new_filled)
    return found


def faults(source: Segment, translation: Segment) -> list[Fault]:
    codes, new_codes, text = codes_of(source), codes_of(translation), without_codes(translation)
    found = _code_faults(source, translation, codes, new_codes)
    if _BRACKET.search(text) and len(stray_brackets(text)) > len(stray_brackets(without_codes(source))):
        found.append(Fault.BRACKETS)
    if (codes != new_codes or _DIGIT.search(text)) and _numbers_differ(source, translation):
        found.append(Fault.NUMBERS)
    return found
