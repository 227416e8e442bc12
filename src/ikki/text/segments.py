"""Cutting a line that is too long for a model into parts, and joining their translations."""

import re
from collections.abc import Callable, Iterator

# Source text is NFKC by now, so full-width marks other than 。 and 、 are ASCII.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=。)(?![。」』)])")
_WEAKER_BREAKS = re.compile(r"[,;:] |、"), re.compile(" ")
_WRITTEN_WITHOUT_SPACES = {"ja", "zh", "yue"}


def split_long(line: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """Yield the line's sentences, halved at clauses, then words, then anywhere, until each fits."""
    for sentence in _SENTENCE_END.split(line):
        yield from _halve(sentence.strip(), fits)


def _halve(text: str, fits: Callable[[str], bool]) -> Iterator[str]:
    if len(text) < 2 or fits(text):
        yield from filter(None, [text])
        return
    cut = middle = len(text) // 2
    for pattern in _WEAKER_BREAKS:
        if cuts := [found.end() for found in pattern.finditer(text, 0, len(text) - 1)]:
            cut = min(cuts, key=lambda place: abs(place - middle))
            break
    yield from _halve(text[:cut].strip(), fits)
    yield from _halve(text[cut:].strip(), fits)


def join_parts(parts: list[str], language: str) -> str:
    return ("" if language in _WRITTEN_WITHOUT_SPACES else " ").join(parts)
