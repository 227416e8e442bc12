"""Access keys: the letter of a label that chooses it from the keyboard, as in `&Open` or `開く(&O)`."""

import re
from collections.abc import Iterator

from ikki.text.languages import base_language, is_cjk
from ikki.text.segments import LETTER, Code, Kind, Origin, Segment, as_text, joined

_MAX_LABEL = 120  # characters

_APPENDED = re.compile(r" ?[(（]([&~_＆])([A-Za-z0-9Ａ-Ｚ０-９])[)）]")
_INSIDE = re.compile(
    r"""(?<![^\s"'(\[/-])(?P<before>[^\W\d_]{0,30}+)(?P<sign>[&~_])(?P<after>[^\W\d_]{1,30}+)"""
    r"""(?=$|[\s)\]"'…,!?/-]|[.:](?!\w))"""
)
_WIDE = str.maketrans({chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)})
_LABEL_END = re.compile(r"(?:\.\.\.|…|[:：>]+)?\s*$")


def _is_key(found: re.Match[str], label: str) -> bool:
    """R&D, snake_case and _emphasis_ hold none."""
    before, sign, after = found.groups()
    if (
        label.replace(2 * sign, "").replace(f" {sign} ", "").count(sign) != 1
        or after.upper() == after.lower()
    ):
        return False
    if before:
        return after.islower() and (sign != "_" or before.istitle())
    is_label = label.lstrip(sign)[:1].isupper() and not re.search(r"\w[.!?]$", label)
    return sign == "&" or after.istitle() or is_label


def _taken_off(text: str, label: str, cased: bool) -> Iterator[str | Code]:
    if found := _APPENDED.search(text):
        key = f"({found[1]}{found[2]})".translate(_WIDE)
        yield from (text[: found.start()], Code(key, Kind.ACCESS_KEY), text[found.end() :])
    elif cased and (found := next((each for each in _INSIDE.finditer(text) if _is_key(each, label)), None)):
        before, sign, after = found.groups()
        code = Code(sign + after[0], Kind.ACCESS_KEY)
        yield from (text[: found.start()], before + after, code, text[found.end() :])
    else:
        yield text


def take_key_off(segment: Segment, source: str) -> Segment:
    """Turn a label's access key into a code of its own, and make its word whole."""
    label = "".join(part if isinstance(part, str) else " " for part in segment).strip()
    if len(label) > _MAX_LABEL:
        return segment
    cased = not is_cjk(source) and base_language(source) != "ko"
    return joined(
        new for old in segment for new in (_taken_off(old, label, cased) if isinstance(old, str) else [old])
    )


def split_label_end(text: str) -> tuple[str, str]:
    """The dots or the colon after a label say what it does, so they are copied."""
    found = _LABEL_END.search(text)
    assert found
    return text[: found.start()], found[0].translate(_WIDE)


def _texts(segment: Segment) -> Iterator[tuple[int, str]]:
    """Where a key may go: in the translated words, but not in a placeholder."""
    for index, part in enumerate(segment):
        if isinstance(part, str) or (part.origin is Origin.REWRITTEN and LETTER.search(part.text)):
            yield index, as_text([part])


def put_key_back(translation: Segment, key: Code, target: str) -> Segment:
    """Chinese, Japanese and Korean add the key in brackets. Other languages mark a letter of the label."""
    sign, letter = list(key.text.strip("()"))
    written = list(translation)
    if sign != "~":  # toolkits read a doubled sign as the sign itself
        for index, text in list(_texts(written)):
            written[index] = re.sub(f"{sign}+", 2 * sign, text) if sign in text else written[index]
    appended = Code(f"({sign}{letter.upper()})")
    if is_cjk(target) or base_language(target) == "ko":
        return [*written, appended]
    for pattern in _places(key):
        for index, text in _texts(written):
            if found := re.search(pattern, text):
                before, after = text[: found.start("key")], text[found.start("key") :]
                if after[0] == letter.lower() and not before[-1:].strip() and base_language(target) == "en":
                    after = letter + after[1:]  # English labels are in title case
                return joined([*written[:index], before, Code(sign), after, *written[index + 1 :]])
    return [*written, " ", appended]


def _places(key: Code) -> list[str]:
    """The best first: the same letter at the start of a word, then inside one that has a capital."""
    letter, word_start = re.escape(key.text.strip("()")[1]), r"(?<![\w'’])"
    places = [
        f"{word_start}(?P<key>{letter})",
        f"{word_start}(?P<key>(?i:{letter}))",
        rf"{word_start}[A-ZÀ-ÞА-Я]\w*?(?P<key>(?i:{letter}))",
    ]
    # A key in brackets is the same in every language, so it stays there rather than change.
    return (
        places
        if key.text.startswith("(")
        else [*places, f"(?P<key>(?i:{letter}))", f"(?P<key>{LETTER.pattern})"]
    )
