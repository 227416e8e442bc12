"""Checking what a model wrote for one sentence, and mending it."""

import re

from ikki.text.segments import WRITTEN_WITHOUT_SPACES
from ikki.text.slots import SLOT
from ikki.text.spans import Kind, Span, enclosing
from ikki.text.subwords import tidy_spaces

_REPEATED_WORD = re.compile(r"\b(\w++)(?:\W++\1\b){3,}", re.IGNORECASE)
_REPEATED_STRETCH = re.compile(r"([^\W\d].{0,11}?)(?: ?\1){3,}", re.IGNORECASE)
# Where a span can go: at either end of the words, at a space, or where a run of hiragana ends.
_GAPS = re.compile(r"^| |(?<=[ぁ-ゖ、])(?=[^\Wぁ-ゖ])|(?<![.!?。！？])(?=[.!?。！？]*+$)")
_SPACED_LETTER = rf"(?:{Kind.WORD}|[^\W\u2e80-\uffff])"
_TOUCHING_WORD = re.compile(rf"(?<={_SPACED_LETTER})(?={Kind.WORD})|(?<={Kind.WORD})(?={_SPACED_LETTER})")
_TOUCHING_MARK = re.compile(
    rf"(?<=[^ {Kind.MARK}{Kind.OPENING}])(?={Kind.MARK})|(?<={Kind.MARK})(?=[\w{Kind.WORD}{Kind.OPENING}])"
)
_SPACE_BEFORE_STOP = re.compile(r" (?=[.,](?: |$))")
_SPACE_INSIDE_TAGS = re.compile(f"({Kind.OPENING}++) | ({Kind.CLOSING}+)")


def without_loops(written: str, source: str, language: str) -> str:
    pattern = _REPEATED_STRETCH if language in WRITTEN_WITHOUT_SPACES else _REPEATED_WORD
    if not pattern.search(written) or _REPEATED_WORD.search(source) or _REPEATED_STRETCH.search(source):
        return written
    return pattern.sub(r"\1", written)


def place_spans(written: str, source: str, spans: list[Span]) -> tuple[str, list[Span]]:
    """Give each of the source's slots one place in `written`. Returns text with stand-ins, and its spans."""
    owners = dict(zip(SLOT.findall(source), spans, strict=True))
    unseen = {slot: slot for slot in owners}
    written = SLOT.sub(lambda found: unseen.pop(found[0], ""), written)
    for slot in unseen:
        wanted = len(written) * source.index(slot) / len(source)
        place = min((gap.start() for gap in _GAPS.finditer(written)), key=lambda gap: abs(gap - wanted))
        written = written[:place] + slot + written[place:]
    placed = [owners[slot] for slot in SLOT.findall(written)]
    placed = _in_order(placed, [span for span in spans if span.keeps_order])
    tags = [span for span in spans if span.kind in (Kind.OPENING, Kind.CLOSING)]
    if enclosing(span for span in placed if span in tags) != enclosing(tags):
        placed = _in_order(placed, tags)
    kinds = (span.kind for span in placed)
    return SLOT.sub(lambda _: next(kinds), written), placed


def _in_order(placed: list[Span], ordered: list[Span]) -> list[Span]:
    turns = iter(ordered)
    return [next(turns) if span in ordered else span for span in placed]


def space_spans(text: str, language: str) -> str:
    """Keep spans from running into words, and spaces outside tags."""
    if language not in WRITTEN_WITHOUT_SPACES:
        text = _TOUCHING_MARK.sub(" ", text)
    text = _TOUCHING_WORD.sub(" ", _SPACE_BEFORE_STOP.sub("", tidy_spaces(text)))
    return tidy_spaces(_SPACE_INSIDE_TAGS.sub(lambda at: f" {at[1]}" if at[1] else f"{at[2]} ", text))
