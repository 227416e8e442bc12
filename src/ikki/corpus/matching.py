"""Finding a source segment's codes again in its human translation."""

import re
from collections.abc import Iterator, Mapping
from itertools import product

from ikki.corpus.dictionary import WORD
from ikki.text.inline import Found, find_syntax
from ikki.text.normalising import HALF_WIDTH
from ikki.text.numbers import values
from ikki.text.segments import Code, Kind, Segment, as_text, codes_of, joined, partners
from ikki.text.words import TAKEN

Dictionary = Mapping[str, tuple[str, int]]

_HALVES = Kind.OPENING, Kind.CLOSING
_FIGURES = re.compile(r"(?<![A-Za-z\d])\d+(?:[.,\s]\d+)*(?:\s?%)?(?![A-Za-z\d])")
_LITERAL = re.compile(r"(?:(?::[\w:+.-]+:)?`+|<\w+>)([^`<>]+)(?:`+|</\w+>)")
_SHAPE = re.compile(r"<\w+|[^\w\s]+(?:\w+:)?")  # how such a code starts: <code, `` or :class:


def with_shared_codes(source: Segment, target: str, dictionary: Dictionary) -> tuple[Segment, Segment]:
    """Both sides, with the same codes. A tag on one side only is dropped, and any other code is text."""
    syntax = list(find_syntax(target, []))
    halves = [found for found in syntax if found[2].kind in _HALVES]
    placed = [*_pairs(source, target, halves, dictionary), *_standalone(source, target, syntax)]
    shared, taken = {code for _, _, code in placed}, {start for start, _, _ in placed}
    dropped = [(start, end, "") for start, end, code in halves if _is_tag(code) and start not in taken]
    # A model must not learn to write syntax, so it gets only the words of the target's own literals.
    delimiters = [
        delimiter
        for start, end, code in syntax
        if (text := _LITERAL.fullmatch(code.text))
        for delimiter in ((start, start + text.start(1), ""), (start + text.end(1), end, ""))
    ]
    unplaced = [each for each in delimiters if not any(a < each[1] and each[0] < b for a, b, _ in placed)]
    written: Segment = []
    done = 0
    edits: list[tuple[int, int, str | Code]] = [*placed, *dropped, *unplaced]
    for start, end, part in sorted(edits, key=lambda each: each[0]):
        written += target[done:start], part
        done = end
    kept = (
        part if isinstance(part, str) or part in shared else "" if _is_tag(part) else part.text
        for part in source
    )
    return joined(kept), joined([*written, target[done:]])


def _is_tag(code: Code) -> bool:
    return code.kind is Kind.ANCHOR or (code.kind in _HALVES and not code.bracket)


def _pairs(source: Segment, target: str, halves: list[Found], dictionary: Dictionary) -> Iterator[Found]:
    """Of pairs that are spelt alike, those whose words translate each other go together, or else in turn."""
    ours = sorted(partners(source).items())
    theirs = [(halves[a], halves[b]) for a, b in sorted(partners([code for _, _, code in halves]).items())]
    rivals = []
    for (turn, (first, last)), (other_turn, (opening, closing)) in product(
        enumerate(ours), enumerate(theirs)
    ):
        if as_text([source[first], source[last]]) == opening[2].text + closing[2].text:
            words = WORD.findall(as_text(source[first + 1 : last]))
            held = target[opening[1] : closing[0]]
            common = sum(word in held or dictionary.get(word, (TAKEN,))[0] in held for word in words)
            rivals.append((-common / max(len(words), 1), abs(turn - other_turn), turn, other_turn))
    free, other_free = set(range(len(ours))), set(range(len(theirs)))
    for *_, turn, other_turn in sorted(rivals):
        if turn in free and other_turn in other_free:
            free.remove(turn)
            other_free.remove(other_turn)
            for code, (start, end, _) in zip(
                codes_of(source[at] for at in ours[turn]), theirs[other_turn], strict=True
            ):
                yield start, end, code


def _standalone(source: Segment, target: str, syntax: list[Found]) -> Iterator[Found]:
    """By its text; failing that by its value, or as a code of its shape whose content is translated."""
    free = target.translate(HALF_WIDTH)

    def take(start: int, end: int) -> tuple[int, int]:
        nonlocal free
        free = free[:start] + TAKEN * (end - start) + free[end:]
        return start, end

    for start, end, code in syntax:
        if code.kind in _HALVES:
            take(start, end)
    codes = [code for code in codes_of(source) if code.kind not in _HALVES]
    # Markup first, or a word or a number would be found inside it.
    for some in ([code for code in codes if _is_markup(code) is first] for first in (True, False)):
        missing = set()
        for code in sorted(some, key=lambda code: -len(code.text)):
            if (at := _alone(free, code.text.translate(HALF_WIDTH))) is None:
                missing.add(code)
            else:
                yield *take(at, at + len(code.text)), code
        for code in filter(missing.__contains__, some):
            if likes := [place for place in _likes(code, free, syntax) if TAKEN not in free[slice(*place)]]:
                yield *take(*likes[0]), code


def _is_markup(code: Code) -> bool:
    return len(code.text) > 3 and bool(_SHAPE.match(code.text))


def _likes(code: Code, text: str, syntax: list[Found]) -> list[tuple[int, int]]:
    if shape := _SHAPE.match(code.text):
        return [(start, end) for start, end, _ in syntax if text.startswith(shape[0], start, end)]
    figures = _FIGURES.finditer(text) if code.text[0].isdigit() else ()
    return [found.span() for found in figures if values(found[0]) == values(code.text)]


def _alone(text: str, part: str) -> int | None:
    """Where it first stands, and not as part of a longer word or number."""
    start = -1
    while (start := text.find(part, start + 1)) >= 0:
        end = start + len(part)
        edges = text[max(start - 1, 0) : start + 1], text[end - 1 : end + 1]
        if not any(len(edge) == 2 and edge.isascii() and edge.isalnum() for edge in edges):
            return start
    return None
