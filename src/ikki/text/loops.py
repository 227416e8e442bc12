"""Cutting the loops that a model falls into."""

import re

from ikki.text.languages import written_without_spaces

_REPEATED_WORD = re.compile(r"\b(\w++)(?:\W++\1\b){3,}", re.IGNORECASE)
_REPEATED_STRETCH = re.compile(r"([^\W\d].{0,11}?)(?: ?\1){3,}", re.IGNORECASE)


def without_loops(written: str, source: str, language: str) -> str:
    pattern = _REPEATED_STRETCH if written_without_spaces(language) else _REPEATED_WORD
    if not pattern.search(written) or _REPEATED_WORD.search(source) or _REPEATED_STRETCH.search(source):
        return written
    return pattern.sub(r"\1", written)
