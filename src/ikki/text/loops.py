"""Cutting the loops that a model falls into."""

import re
from collections.abc import Sequence
from operator import eq

from ikki.text.languages import written_without_spaces

_REPEATED_WORDS = re.compile(r"\b(\w++(?:\W++\w++){0,4}?)(?:\W++\1\b){3,}", re.IGNORECASE)
_REPEATED_STRETCH = re.compile(r"([^\W\d].{0,29}?)(?: ?\1){3,}", re.IGNORECASE)
_WORD = re.compile(r"\w+")


def has_run(ordered: Sequence[object], length: int) -> bool:
    """Whether a sorted list has that many of one item."""
    return any(map(eq, ordered, ordered[length - 1 :]))


def without_loops(written: str, source: str, language: str) -> str:
    if not written_without_spaces(language) and not has_run(sorted(_WORD.findall(written.lower())), 4):
        return written
    pattern = _REPEATED_STRETCH if written_without_spaces(language) else _REPEATED_WORDS
    if not pattern.search(written) or _REPEATED_WORDS.search(source) or _REPEATED_STRETCH.search(source):
        return written
    return pattern.sub(r"\1", written)
