"""Normalising source text: NFKC, but never so that a number changes its value."""

import re
import unicodedata

# Full-width ASCII to ASCII, one character for one, so that each keeps its place.
HALF_WIDTH = str.maketrans(
    {"\u3000": " ", "￥": "¥"} | {chr(code + 0xFEE0): chr(code) for code in range(33, 127)}
)
# Superscripts, subscripts, fractions, and the signs that NFKC would spell with digits: 10⁶ is not 106.
_VALUED = (
    "²³¹¼-¾\u2070-\u209c\u2150-\u215f\u2189\u2460-\u249b\u24ea\u3251-\u325f\u32b1-\u32cb\u3358-\u3370"
    "\u3378\u3379\u339f-\u33a6\u33a8\u33af\u33e0-\u33fe\U0001f100-\U0001f10a"
)
_AROUND_VALUED = re.compile(f"([{_VALUED}]+)")
# Python sorts a run of combining marks in quadratic time. UAX #15 allows cutting one that is longer than 30.
_LONG_RUN = re.compile(r"(?:[^\w\s]|[\uff9e\uff9f]){31}")


def tidy_spaces(text: str) -> str:
    return " ".join(text.split())


def _nfkc(text: str) -> str:
    cuts = [0, *(found.end() for found in _LONG_RUN.finditer(text))] if len(text) > 200 else [0]
    stops = [*cuts[1:], len(text)]
    return "".join([unicodedata.normalize("NFKC", text[a:b]) for a, b in zip(cuts, stops, strict=True)])


def normalise(text: str) -> str:
    if text.isascii():
        return text
    if len(text) <= 200 and not _AROUND_VALUED.search(text):
        return unicodedata.normalize("NFKC", text)
    parts = _AROUND_VALUED.split(text)
    parts[::2] = map(_nfkc, parts[::2])
    return "".join(parts)


def normalise_source(text: str) -> str:
    """Done here and not in SentencePiece, which would rewrite the target's full-width punctuation too."""
    return tidy_spaces(normalise(text))
