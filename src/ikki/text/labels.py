"""A model ends even a button's label with a full stop. Where the source has none, it is taken off."""

import re

from ikki.text.segments import Code, Kind, Segment, as_text, joined

_STOP = r"(?:[。．！？…।؟۔]|[.!?](?!\w))"
_ANY_STOP = re.compile(_STOP)
_LAST_STOP = re.compile(rf"{_STOP}(?:[^\w<]|<[^<>]*+>){{0,50}}+\Z")
_NEW_STOP = re.compile(r"(?<![.。])(?<!\.\w)[.。](?=\s*\Z)")  # not that of "U.S." or of three dots


def without_new_stops(written: Segment, source: Segment) -> Segment:
    """That at its end and, if the source has none at all, those that end its lines and its ICU branches."""
    text = as_text(source)
    if _LAST_STOP.search(text):
        return written
    has_stops, parts = bool(_ANY_STOP.search(text)), joined(written)
    is_end = True
    for index in reversed(range(len(parts))):
        part = parts[index]
        if isinstance(part, Code):
            is_cut = part.kind is Kind.BOUNDARY and (is_end or not has_stops)
            is_end = is_cut or (is_end and part.kind in (Kind.CLOSING, Kind.ANCHOR))
        elif is_end:
            parts[index], is_end = _NEW_STOP.sub("", part), part.isspace()
    return joined(parts)
