"""Segments, as in XLIFF's inline model: text with standalone codes, paired codes and boundaries."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import Literal, NamedTuple


class Kind(StrEnum):
    """Each value is the character that stands in for such a code. Unicode keeps these for internal use."""

    WORD = "\ufdd0"  # has a part in the grammar, as a name or a number has
    MARK = "\ufde0"  # has none: an emoji, or a picture
    OPENING = "\ufde1"  # a segment's openings and closings nest
    CLOSING = "\ufde2"
    ANCHOR = "\ufde3"  # is invisible, as a timestamp is. The model is not shown it
    BOUNDARY = "\ufde4"  # nothing crosses it
    ACCESS_KEY = "\ufde5"


class Origin(Enum):
    """Tells a writer how much to escape."""

    MARKUP = auto()  # the file format's own syntax
    SOURCE = auto()  # copied from the text, so a `%` in it means what it meant there
    REWRITTEN = auto()  # a glossary's term, or a number by its value


@dataclass(eq=False, slots=True)
class Code:
    """Treat it as frozen. It is not declared so, since a frozen dataclass is slow to make."""

    text: str  # as the translation writes it
    kind: Kind = Kind.WORD
    origin: Origin = Origin.SOURCE
    keeps_order: bool = False  # as `%s` and `%d` must, since a program fills them in turn
    bracket: bool = False  # what the pair holds is translated apart
    spaced: bool = False  # stops working if a letter touches it, as a URL does


Segment = list[str | Code]

STAND_IN = re.compile("[\ufdd0-\ufdef]")
LETTER = re.compile(r"[^\W\d_]")


Author = Literal["memory", "student", "teacher"]


class NearMatch(NamedTuple):
    """The memory's closest unit, for a reviewer to see. Its score runs from 70 to 99."""

    source: str
    target: str
    score: int


class Result(NamedTuple):
    """A line's translation, with all that is known of it."""

    text: str
    confidence: float
    origin: Author
    reasons: tuple[str, ...]  # why a person should review it
    near_match: NearMatch | None


@dataclass(slots=True)
class Translation:
    sentences: list[tuple[Segment, float]]  # each with its confidence. What lies between them has 1
    reasons: Sequence[str] = ()  # why a person should review it
    origin: Author = "student"
    near_match: NearMatch | None = None

    @property
    def segment(self) -> Segment:
        if len(self.sentences) == 1:
            return self.sentences[0][0].copy()
        return [part for sentence, _ in self.sentences for part in sentence]

    @property
    def text(self) -> str:
        return as_text(self.sentences[0][0] if len(self.sentences) == 1 else self.segment)

    @property
    def confidence(self) -> float:
        if len(self.sentences) == 1:
            return self.sentences[0][1]
        return min([confidence for _, confidence in self.sentences], default=1.0)

    @property
    def is_finished(self) -> bool:
        """A person's text from the memory, which needs no review."""
        return self.origin == "memory" and not self.reasons

    def result(self) -> Result:
        reasons = tuple(map(str, self.reasons))
        return Result(self.text, self.confidence, self.origin, reasons, self.near_match)


# These run dozens of times a line, on a few parts. There a loop is quicker than a comprehension.
def as_text(segment: Iterable[str | Code]) -> str:
    texts = []
    for part in segment:
        texts.append(part if isinstance(part, str) else part.text)
    return "".join(texts)


def without_codes(segment: Iterable[str | Code]) -> str:
    texts = []
    for part in segment:
        if isinstance(part, str):
            texts.append(part)
    return "".join(texts)


def codes_of(segment: Iterable[str | Code]) -> list[Code]:
    codes = []
    for part in segment:
        if not isinstance(part, str):
            codes.append(part)
    return codes


def has_letters(segment: Iterable[str | Code]) -> bool:
    for part in segment:  # noqa: SIM110
        if isinstance(part, str) and LETTER.search(part):
            return True
    return False


def flatten(segment: Segment) -> tuple[str, list[Code]]:
    """The text with one stand-in for each code, and the codes."""
    texts, codes = [], []
    for part in segment:
        if isinstance(part, str):
            texts.append(part)
        else:
            texts.append(part.kind)
            codes.append(part)
    return "".join(texts), codes


def unflatten(text: str, codes: Iterable[Code]) -> Segment:
    texts = STAND_IN.split(text)
    parts: Segment = [""] * (2 * len(texts) - 1)
    parts[::2], parts[1::2] = texts, codes
    return list(filter(None, parts))


def joined(segment: Iterable[str | Code]) -> Segment:
    """With no empty text, and no two texts side by side."""
    parts: Segment = []
    text = ""
    for part in segment:
        if isinstance(part, str):
            text += part
        elif text:
            parts += text, part
            text = ""
        else:
            parts.append(part)
    if text:
        parts.append(text)
    return parts


def partners(segment: Sequence[str | Code]) -> dict[int, int]:
    """The index of each opening's closing. A sentence may hold half of a pair, which has none."""
    found, unclosed = {}, []
    for index, part in enumerate(segment):
        if isinstance(part, str):
            continue
        if part.kind is Kind.OPENING:
            unclosed.append(index)
        elif part.kind is Kind.CLOSING and unclosed:
            found[unclosed.pop()] = index
    return found


def margins(segment: Segment) -> tuple[str, Segment, str]:
    """The white space before, the rest, and the white space after."""
    inner, before, after = joined(segment), "", ""
    if inner and isinstance(first := inner[0], str):
        inner[0] = rest = first.lstrip()
        before = first[: len(first) - len(rest)]
    if inner and isinstance(last := inner[-1], str):
        inner[-1] = rest = last.rstrip()
        after = last[len(rest) :]
    return before, list(filter(None, inner)) if before or after else inner, after
