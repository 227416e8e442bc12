"""Cutting text into sentences, and a sentence that is too long for a model into parts."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise

import sentencex

from ikki.text.spans import MARKS, Kind

WRITTEN_WITHOUT_SPACES = {"ja", "zh", "yue"}

# Source text is NFKC by now, so full-width marks other than 。 and 、 are ASCII.
_INNER_STOP = re.compile(r"[.!?。।؟።]\W*\w")
# sentencex parts a Japanese quotation from its と, and misses a sentence that starts with a digit.
_SPACELESS_END = re.compile(
    r"「[^「」]{0,200}」(?!\s*「)|\([^()]{0,200}\)|(?P<end>」(?=\s*「)"
    r"""|(?:。|[!?]++(?!と|って)|(?<![ -~])\.(?![.A-Za-z]))[。!?]*+(?![」』)"])\s*+)"""
)
_WEAKER_BREAKS = re.compile(r"[,;:] |、"), re.compile(" ")
_HIDING_SPANS = str.maketrans({Kind.WORD: "X", **dict.fromkeys(MARKS, " ")})


def split_sentences(text: str, language: str) -> list[str]:
    """A mark between two sentences goes with the first, and an opening with the second."""
    plain = text.translate(_HIDING_SPANS) if not text.isascii() else text
    if not _INNER_STOP.search(plain):
        return [text]
    if language in WRITTEN_WITHOUT_SPACES:
        ends = [found.end() for found in _SPACELESS_END.finditer(plain) if found["end"]]
    else:
        ends = list(accumulate(map(len, sentencex.segment(language, plain))))
    cuts = [0]
    for end in ends:
        opening = text.find(Kind.OPENING, cuts[-1] + len(plain[cuts[-1] : end].rstrip()), end)
        cuts.append(end if opening < 0 else opening)
    return list(filter(None, (text[start:stop].strip() for start, stop in pairwise([*cuts, len(text)]))))


def split_until(text: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """Halve `text` at clauses, then words, then anywhere, until each part fits."""
    if len(text) < 2 or fits(text):
        yield from filter(None, [text])
        return
    cut = middle = len(text) // 2
    margin = len(text) // 10  # shaving off scraps would take quadratic time
    for pattern in _WEAKER_BREAKS:
        if cuts := [found.end() for found in pattern.finditer(text, margin, len(text) - margin - 1)]:
            cut = min(cuts, key=lambda place: abs(place - middle))
            break
    yield from split_until(text[:cut].strip(), fits)
    yield from split_until(text[cut:].strip(), fits)


def sentence_gap(language: str) -> str:
    return "" if language in WRITTEN_WITHOUT_SPACES else " "
