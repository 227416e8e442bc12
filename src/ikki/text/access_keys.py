"""Access keys: the letter of a label that chooses it from the keyboard, as in `&Open` or `開く(&O)`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from ikki.text.languages import base_language, is_cjk
from ikki.text.normalising import HALF_WIDTH
from ikki.text.segments import LETTER, Code, Kind, Origin, Segment, as_text, joined

Knows = Callable[[str], bool] | None  # whether a word is one of the source language's

_MAX_LABEL = 120  # characters

_APPENDED = re.compile(
    r" ?(?:(?<![A-Za-z_])|(?=..[^a-z]))[(（]([&~_＆＿])([A-Za-z0-9Ａ-Ｚ０-９])[)）](?=[\s.:：…>]|$)"
)
_SIGN = re.compile("([&~_])")
_CODE_SIGNS = re.compile(r"://|[`=]")
_INSIDE = re.compile(
    r"""(?<![^\s"'(\[/-])(?<!\w\()(?P<before>[^\W\d_]{0,30}+)(?P<sign>[&~_])(?P<after>[^\W\d_]{1,30}+)"""
    r"""(?=$|[\s)\]"'’…,!?/-]|[.:](?!\w))"""
)
_LABEL_END = re.compile(r"(?:\.\.\.|…|[:：>]+)?\s*$")


def _finders(*places: str) -> list[Callable[[str], re.Match[str] | None]]:
    """Each reads the source's word, cut before its key, and then the text, with NULs between the three.

    A pattern with the word in it would have to be compiled for each label.
    """
    word = r"(?P<before>[^\0]*+)\0(?P<after>(?P<key>.)[^\0]*+)\0"
    return [re.compile(f"(?s){word}.*?{place}").match for place in places]


# The best first: the same word; the same letter at a word's start; then inside one with a capital.
_WORD_START = r"(?<![\w'’])"
_PLACES = _finders(
    rf"{_WORD_START}(?P=before)(?=(?P=after)\b)",
    f"{_WORD_START}(?=(?P=key))",
    f"{_WORD_START}(?=(?i:(?P=key)))",
    rf"{_WORD_START}[A-ZÀ-ÞА-Я]\w*?(?=(?i:(?P=key)))",
)
_POOR_PLACES = _finders("(?=(?i:(?P=key)))", f"(?={LETTER.pattern})")


def _splits_a_word(before: str, after: str, label: str, knows: Knows) -> bool:
    """As the `_` of `st_yles` does. That of `file_name`, `log_in` or `Data_type` joins two."""
    starts_label = before.istitle() and len(label.split()) <= 4
    if knows and knows(before + after):
        return starts_label or not all(len(part) == 2 or knows(part) for part in (before, after))
    return starts_label and not (knows and knows(before) and knows(after))


def _is_key(found: re.Match[str], label: str, knows: Knows) -> bool:
    """R&D, snake_case, `&x` and _emphasis_ hold none."""
    before, sign, after = found.groups()
    others = label.replace(2 * sign, "").replace(f" {sign} ", "").count(sign) - 1
    if others or after.upper() == after.lower() or _CODE_SIGNS.search(label):
        return False
    is_label = label.lstrip(sign)[:1].isupper() and not re.search(r"\w[.!?]$", label)
    if before:
        return after.islower() and (sign != "_" or (is_label and _splits_a_word(before, after, label, knows)))
    return after.istitle() or is_label or (sign == "&" and len(after) > 3)


def _taken_off(text: str, label: str, cased: bool, knows: Knows) -> Segment | None:
    if found := _APPENDED.search(text):
        key = f"({found[1]}{found[2]})".translate(HALF_WIDTH)
        return [text[: found.start()], Code(key, Kind.ACCESS_KEY), text[found.end() :]]
    keys = (each for each in _INSIDE.finditer(text) if _is_key(each, label, knows))
    if cased and (found := next(keys, None)):
        word = found["before"] + found["after"]
        return [text[: found.start()], word, Code(found[0], Kind.ACCESS_KEY), text[found.end() :]]
    return None


def take_key_off(segment: Segment, source: str, knows: Knows = None) -> Segment:
    """Turn a label's access key into a code, which holds the key's brackets or its word as they were."""
    label = "".join(part if isinstance(part, str) else " " for part in segment).strip()
    cased = not is_cjk(source) and base_language(source) != "ko"
    for index, part in enumerate(segment if len(label) <= _MAX_LABEL else []):
        if isinstance(part, str) and (parts := _taken_off(part, label, cased, knows)):
            return joined([*segment[:index], *parts, *segment[index + 1 :]])
    return segment


def with_key_as_it_was(label: Segment) -> Segment:
    """For a label that is copied. Its key's code holds the word, which then must not stand before it too."""
    parts = list(label)
    for index, key in enumerate(label[1:], 1):
        if isinstance(key, Code) and key.kind is Kind.ACCESS_KEY and not key.text.startswith("("):
            word, before = _SIGN.sub("", key.text), parts[index - 1]
            rest = as_text([before]).removesuffix(word)
            parts[index - 1] = replace(before, text=rest) if rest and isinstance(before, Code) else rest
    return joined(parts)


def split_label_end(text: str) -> tuple[str, str]:
    """The dots or the colon after a label say what it does, so they are copied."""
    found = _LABEL_END.search(text)
    assert found
    return text[: found.start()], found[0].translate(HALF_WIDTH)


def _texts(segment: Segment) -> Iterator[tuple[int, str]]:
    """Where a key may go: in the translated words, but not in a placeholder."""
    for index, part in enumerate(segment):
        if isinstance(part, str) or (part.origin is Origin.REWRITTEN and LETTER.search(part.text)):
            yield index, as_text([part])


def put_key_back(translation: Segment, key: Code, target: str) -> Segment:
    """Chinese, Japanese and Korean add the key in brackets. Other languages mark a letter of the label."""
    before_key, sign, after_key = _SIGN.split(key.text.strip("()"))
    letter = after_key[0]
    written = list(translation)
    if sign != "~":  # toolkits read a doubled sign as the sign itself
        for index, text in list(_texts(written)):
            written[index] = re.sub(f"{sign}+", 2 * sign, text) if sign in text else written[index]
    appended = Code(f"({sign}{letter.upper()})")
    if is_cjk(target) or base_language(target) == "ko":
        return [*written, appended]
    sought = f"{before_key}\0{after_key}\0"
    # A key in brackets is the same in every language, so it stays there rather than change.
    for place in _PLACES if key.text.startswith("(") else _PLACES + _POOR_PLACES:
        for index, text in _texts(written):
            if found := place(sought + text):
                cut = found.end() - len(sought)
                before, after = text[:cut], text[cut:]
                if after[0] == letter.lower() and not before[-1:].strip() and base_language(target) == "en":
                    after = letter + after[1:]  # English labels are in title case
                return joined([*written[:index], before, Code(sign), after, *written[index + 1 :]])
    return [*written, " ", appended]
