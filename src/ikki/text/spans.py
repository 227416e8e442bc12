"""Spans: the stretches of a text that a model must place, and not translate."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    """Each value is the character that stands in for such a span. Unicode keeps these for internal use."""

    WORD = "\ufdd0"  # has a part in the grammar, as a name or a number has
    MARK = "\ufde0"  # has none: an emoji, or a picture
    OPENING = "\ufde1"  # a passage's openings and closings nest
    CLOSING = "\ufde2"


@dataclass(frozen=True, eq=False)
class Span:
    text: str  # as the translation writes it
    kind: Kind = Kind.WORD
    keeps_order: bool = False  # as `%s` and `%d` must, since a program fills them in turn


Passage = list[str | Span]

MARKS = Kind.MARK + Kind.OPENING + Kind.CLOSING


def as_text(passage: Iterable[str | Span]) -> str:
    return "".join([part if isinstance(part, str) else part.text for part in passage])


def flatten(passage: Passage) -> tuple[str, list[Span]]:
    """The text with one stand-in for each span, and the spans."""
    text = "".join([part if isinstance(part, str) else part.kind for part in passage])
    return text, [part for part in passage if isinstance(part, Span)]


_ONE_STAND_IN = str.maketrans(dict.fromkeys(MARKS, Kind.WORD))


def unflatten(text: str, spans: list[Span]) -> Passage:
    first, *rest = text.translate(_ONE_STAND_IN).split(Kind.WORD)
    parts: Passage = [first]
    for span, following in zip(spans, rest, strict=True):
        parts += span, following
    return list(filter(None, parts))


def count_marks(text: str) -> int:
    return sum(map(text.count, MARKS))


def enclosing(spans: Iterable[Span]) -> dict[Span, Span | None]:
    """For each span, the opening that it stands in, or that it closes.

    A sentence may close what an earlier one opened. What follows then counts as standing in that closing.
    """
    found: dict[Span, Span | None] = {}
    stack: list[Span] = []
    for span in spans:
        found[span] = inner = stack[-1] if stack else None
        if span.kind is Kind.CLOSING and inner and inner.kind is Kind.OPENING:
            stack.pop()
        elif span.kind in (Kind.OPENING, Kind.CLOSING):
            stack.append(span)
    return found
