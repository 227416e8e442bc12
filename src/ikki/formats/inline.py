"""What the readers of markup share in making a segment."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ikki.text.segments import Code, Kind, Origin, Segment, joined, margins

_SPACES = re.compile(r"[ \t\r\n\f]+")
_CJK = re.compile("[\u3001-\u30ff\u3400-\u9fff\uff01-\uff9f]")


def markup(written: str, kind: Kind, keeps_order: bool = False) -> Code:
    return Code(written, kind, Origin.MARKUP, keeps_order)


def paired(segment: Segment, names: Mapping[Code, str]) -> Segment:
    """An opening or a closing whose partner is absent, or crosses another pair, becomes a boundary."""
    unclosed: list[Code] = []
    counts: Counter[str] = Counter()
    matched: set[Code] = set()
    for part in segment:
        if isinstance(part, Code) and part.kind is Kind.OPENING:
            unclosed.append(part)
            counts[names[part]] += 1
        elif isinstance(part, Code) and part.kind is Kind.CLOSING:
            while counts[names[part]] and part not in matched:
                counts[names[opening := unclosed.pop()]] -= 1
                matched.update([opening, part] if names[opening] == names[part] else [])
    return [
        replace(part, kind=Kind.BOUNDARY)
        if isinstance(part, Code) and part.kind in (Kind.OPENING, Kind.CLOSING) and part not in matched
        else part
        for part in segment
    ]


def _one_space(found: re.Match[str]) -> str:
    before, after = (
        found.string[found.start() - 1 : found.start()],
        found.string[found.end() : found.end() + 1],
    )
    return "" if "\n" in found[0] and _CJK.match(before) and _CJK.match(after) else " "


def _unwrapped(stretch: Segment) -> Iterator[str | Code]:
    before, inner, after = margins(stretch)
    yield before
    yield from (_SPACES.sub(_one_space, part) if isinstance(part, str) else part for part in inner)
    yield after


def unwrapped(segment: Segment) -> Segment:
    """For text whose line breaks are only spaces. What stands beside a boundary is layout, and stays."""
    parts: Segment = []
    stretch: Segment = []
    for part in segment:
        if isinstance(part, Code) and part.kind is Kind.BOUNDARY:
            parts += *_unwrapped(stretch), part
            stretch = []
        else:
            stretch.append(part)
    return joined([*parts, *_unwrapped(stretch)])
