"""Finding a sentence's small numbers again in its translation, as digits or as English words."""

import re
from collections.abc import Container, Sequence

_ONES = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ENGLISH = [
    *_ONES.split(),
    *(f"{ten}-{one}".removesuffix("-zero") for ten in _TENS.split() for one in _ONES.split()[:10]),
]  # from 0 to 99
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_IMPLYING = {"a": "1", "an": "1", "once": "1", "twice": "2"}
_IMPLYING |= {word: str(value) for value, word in enumerate(_ORDINALS.split(), 1)}
_DIGITS = re.compile(r"(?<![A-Za-z\d])(?<!\d[.,:])\d+(?![A-Za-z\d]|[.,:]\d)")
_ARTICLE = re.compile(r"\b[Aa]n?\b(?= \w)")
_WORDS = re.compile(r"(?i)\b(?:[a-z]+ty[ -](?:one|two|three|four|five|six|seven|eight|nine)\b|[a-z]+)")


def implied_numbers(text: str) -> list[str]:
    """Where Japanese has digits, English often has a word that digits cannot replace: 1枚 is "a sheet"."""
    return [_IMPLYING[word] for word in re.findall(r"\w+", text.lower()) if word in _IMPLYING]


def digits_to_slots(
    text: str, numbers: Sequence[tuple[str, str]], language: str, counts: Container[str] = ()
) -> tuple[str, dict[str, str]]:
    """Put each slot where its digits, or their word, stand. Also returns the numbers that are not found.

    `counts` are the slots of plurals' numbers, which must be placed. For those, the only "a" is 1 too.
    """
    missing = {}
    for slot, digits in numbers:
        found = next((each for each in _DIGITS.finditer(text) if each[0] in (digits, f"0{digits}")), None)
        if not found and language.startswith("en"):
            words = _WORDS.finditer(text)
            found = next(
                (at for at in words if at[0].lower().replace(" ", "-") == ENGLISH[int(digits)]), None
            )
            if not found and digits == "1" and slot in counts and len(_ARTICLE.findall(text)) == 1:
                found = _ARTICLE.search(text)
        if found:
            text = text[: found.start()] + slot + text[found.end() :]
        else:
            missing[slot] = digits
    return text, missing
