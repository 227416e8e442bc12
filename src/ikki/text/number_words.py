"""Finding a sentence's small numbers again in its translation, as digits or as English words."""

import re
from collections.abc import Sequence

_ONES = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ENGLISH = [
    *_ONES.split(),
    *(f"{ten}-{one}".removesuffix("-zero") for ten in _TENS.split() for one in _ONES.split()[:10]),
]  # from 0 to 99
_DIGITS = re.compile(r"(?<![A-Za-z\d])(?<!\d[.,:])\d+(?![A-Za-z\d]|[.,:]\d)")
_WORDS = re.compile(r"(?i)\b(?:[a-z]+ty[ -](?:one|two|three|four|five|six|seven|eight|nine)\b|[a-z]+)")


def digits_to_slots(text: str, numbers: Sequence[tuple[str, str]], language: str) -> str:
    """Put each slot where its digits, or their word, stand. Empty if a number is missing."""
    for slot, digits in numbers:
        found = next((each for each in _DIGITS.finditer(text) if int(each[0][:3]) == int(digits)), None)
        if not found and language.startswith("en"):
            word = ENGLISH[int(digits)]
            found = next(
                (at for at in _WORDS.finditer(text) if at[0].lower().replace(" ", "-") == word), None
            )
        if not found:
            return ""
        text = text[: found.start()] + slot + text[found.end() :]
    return text
