"""Writers splice: they replace ranges of a document, and leave every other character as it was."""

import html
import re
from collections.abc import Callable, Iterable, Mapping

from ikki.text.segments import Origin, Segment

Edit = tuple[int, int, str]  # a range, and what replaces it

_REFERENCE = re.compile(r"&#?\w{1,32};")


def splice(text: str, edits: Iterable[Edit], start: int = 0, stop: int | None = None) -> str:
    """`text[start:stop]`, edited. Insertions at one place keep their order."""
    parts: list[str] = []
    for begin, end, new in sorted(edits, key=lambda edit: edit[:2]):
        parts += text[start:begin], new
        start = end
    return "".join([*parts, text[start:stop]])


def line_ending(text: str) -> str:
    """That of the first line."""
    return "\r\n" if text.endswith("\r", 0, max(text.find("\n"), 0)) else "\n"


def line_counter(text: str) -> Callable[[int], int]:
    """Gives the line of each place, in time that is linear if the places rise."""
    line, done = 1, 0

    def line_of(place: int) -> int:
        nonlocal line, done
        line, done = line + text.count("\n", done, place) - text.count("\n", place, done), place
        return line

    return line_of


def spellings(written: str) -> dict[str, str]:
    """The characters that `written` spells as references, so that its translation can do the same."""
    found = {html.unescape(reference): reference for reference in set(_REFERENCE.findall(written))}
    return {
        sign: found[sign] for sign in sorted(found) if len(sign) == 1 and sign != " " and not sign.isalnum()
    }


def escaped(segment: Segment, escapes: Mapping[str, str]) -> str:
    """Only the format's own codes are markup. Any other is text, whatever it spells."""
    table = str.maketrans(dict(escapes))
    return "".join(
        part.translate(table)
        if isinstance(part, str)
        else part.text
        if part.origin is Origin.MARKUP
        else part.text.translate(table)
        for part in segment
    )
