"""The codes of a simple line in Latin script, found in one pass.

Most lines of help are words, with tags, brackets, names and whole numbers standing between them. For those,
this gives what the full search of `codes.py` does, and sooner.
"""

import re
from collections.abc import Iterable

from ikki.text.plain import GAP_PATTERN, LOWER_CASE_WORDS, word_pattern
from ikki.text.segments import Code, Kind, Segment

TAG_NAME = r"[abiu]|em|ui|kbd|strong|span|\d{1,2}"

_LITERAL = r"<code>[^<{%\ufdd0-\ufdef]{0,2000}+</code>"
# Digits that follow digits may be one number, and `(a; b)` may be a face.
_NAME = r"(?<!\d )[0-9]++|[A-Za-z][A-Za-z0-9]*+"
_BEFORE = rf'(?:<(?:{TAG_NAME})>|\((?=[A-Za-z]{{2}})|["{Kind.OPENING}])*+'
_AFTER = rf'(?:</(?:{TAG_NAME})>|[)"{Kind.CLOSING}{Kind.ACCESS_KEY}]|(?:[,;:.!?]|\.\.\.)(?![,;:.!?)]))*+'
_UNIT = rf"{LOWER_CASE_WORDS}{_BEFORE}(?>{word_pattern('Latn')}(?!\w)|{_NAME}|{_LITERAL}){_AFTER}"
_LINE = re.compile(rf"(?!\d++\.){_UNIT}(?:{GAP_PATTERN}{_UNIT})*+")
_CODE = re.compile(
    rf"({_LITERAL}|</?\w++>|[()\ufdd0-\ufdef]|\b(?:[A-Z]*+(?:[a-z]++[A-Z0-9]|[0-9]))[A-Za-z0-9]*+)"
)


def simple_codes(text: str, given: Iterable[Code]) -> Segment | None:
    """None unless the line is simple, and its pairs nest. `text` has a stand-in for each code `given`."""
    if not _LINE.fullmatch(text):
        return None
    texts, waiting = _CODE.split(text), iter(given)
    parts: Segment = [*texts]
    awaited: list[str] = []  # closings
    for at in range(1, len(texts), 2):
        written = texts[at]
        first, code = written[0], None
        if first.isalnum() or written.startswith("<code>"):
            code = Code(written)
        elif first == ")" or first == Kind.CLOSING or written.startswith("</"):
            if not awaited or awaited.pop() != written:
                return None
            code = None if first == Kind.CLOSING else Code(written, Kind.CLOSING, bracket=first == ")")
        elif first in "<(":
            awaited.append(")" if first == "(" else f"</{written[1:]}")
            code = Code(written, Kind.OPENING, bracket=first == "(")
        elif first == Kind.OPENING:
            awaited.append(Kind.CLOSING)
        if not (code := code or next(waiting, None)) or (first > "\x7f" and code.kind != first):
            return None  # the stand-in is a character of the user's
        parts[at] = code
    return None if awaited else list(filter(None, parts))
