"""Spaces around codes. A model's slots do not show them, and the source may be written without any."""

import re
from collections.abc import Container, Iterable
from operator import attrgetter

from ikki.text.languages import base_language, written_without_spaces
from ikki.text.segments import STAND_IN, Code, Kind, Segment, flatten, unflatten

Side = tuple[Code, bool]  # a code, and whether its right side is meant

_TAGS = Kind.OPENING + Kind.CLOSING + Kind.ANCHOR
# A mark that touches these says nothing of a word that a translation puts in their place.
_LOOSE_BEFORE, _LOOSE_AFTER = f" {Kind.OPENING}", f" ,.;:!?{Kind.CLOSING}"
_SPACED_LETTER = r"[^\W_\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\uabff\uf900-\uffff]"
_LETTER_OR_CODE = re.compile(rf"{_SPACED_LETTER}|{Kind.WORD}")
_ANY_LETTER = re.compile(rf"\w|{Kind.WORD}")
# reStructuredText misses markup that starts right after the first of these, or ends right before the second.
_SPOILS_START = re.compile(rf"[\w{Kind.WORD}{Kind.MARK},;)\]）」』】]")
_SPOILS_END = re.compile(rf"[\w{Kind.WORD}{Kind.MARK}(\[（「『【]")
_OPENS_INSIDE_WORD = re.compile(rf"(?<!\w)({_SPACED_LETTER}++)({Kind.OPENING}++)(?={_SPACED_LETTER})")
_ENDS_INSIDE_WORD = re.compile(rf"(?<={_SPACED_LETTER})([{Kind.CLOSING}{Kind.MARK}]++)({_SPACED_LETTER}++)")
# A pattern that starts with a code skips to it, and so spares the slower ones above and below.
_INSIDE_WORD = re.compile(rf"[{_TAGS}{Kind.MARK}](?<=\w.)[{_TAGS}{Kind.MARK}]*+\w")
_TOUCHING = re.compile(
    rf"{STAND_IN.pattern}(?:(?<=[^ {_TAGS}].)(?:(?<![{_TAGS}])|[{_TAGS}]*+[^ {_TAGS}])|(?<![{_TAGS}])[^ ])"
)
# A code with no space between it and a word, other than a tag that has one on its other side.
_MAY_RUN_ON = re.compile(
    rf"[{_TAGS}{Kind.WORD}](?:(?<=[\w{Kind.WORD}].)(?:(?<={Kind.WORD})|[{_TAGS}]*+[\w{Kind.WORD}])"
    rf"|(?<={Kind.WORD})\w)"
)
_is_spaced = attrgetter("spaced")
_MARK = re.compile(f"{Kind.MARK}( ?)")
_SPACE_MOVES = [  # in turn, each until it is done
    ("  ", " "),
    *[(f"{tag} ", f" {tag}") for tag in (Kind.OPENING, Kind.ANCHOR, Kind.OPENING)],
    (f" {Kind.CLOSING}", f"{Kind.CLOSING} "),
    ("  ", " "),
]
_SPACE_BEFORE_STOP = re.compile(rf" (?=[.,][{_TAGS}]*+(?: |$))")
# Two neighbours with no space, and any tags between them. A space goes after the closings.
_JUNCTION = re.compile(
    rf"(?=.?{STAND_IN.pattern})(?=([^ {_TAGS}])({Kind.CLOSING}*+)([{_TAGS}]*+)([^ {_TAGS}]))"
)


def tight_sides(source: Segment, language: str) -> set[Side]:
    """Where the source has a code touch a word on purpose, as in `{n}th` or `un<b>known</b>`."""
    if written_without_spaces(language) or base_language(language) == "ko":
        return set()
    sides = set()
    for index, part in enumerate(source):
        if isinstance(part, str):
            continue
        for right, step in (False, -1), (True, 1):
            if 0 <= index + step < len(source):
                beside = source[index + step]
                edge = beside[0 if right else -1] if isinstance(beside, str) else beside.kind
                inward = part.kind is (Kind.OPENING if right else Kind.CLOSING)
                if not inward and (
                    _ANY_LETTER.match(edge)
                    or (part.kind is Kind.MARK and edge not in (_LOOSE_AFTER if right else _LOOSE_BEFORE))
                ):
                    sides.add((part, right))
    return sides


def _needs_space(left: str, right: str, between: list[Code], spaced_language: bool) -> bool:
    """`between` holds the tags there, and each neighbour that is a code."""
    for code in between:
        if (
            code.spaced
            and (code.kind is Kind.CLOSING or _SPOILS_START.match(left))
            and (code.kind is Kind.OPENING or _SPOILS_END.match(right))
        ):
            return True
    if Kind.MARK in (left, right):
        return spaced_language and (
            left not in "([“„«" if right == Kind.MARK else bool(_ANY_LETTER.match(right))
        )
    visible = any(code.kind is not Kind.ANCHOR for code in between)
    return visible and bool(_LETTER_OR_CODE.match(left) and _LETTER_OR_CODE.match(right))


def _swapped(found: re.Match[str]) -> str:
    return found[2] + found[1]


def _spaces_outside_tags(text: str) -> str:
    for inside, outside in _SPACE_MOVES:
        while inside in text:
            text = text.replace(inside, outside)
    if " ." in text or " ," in text:
        text = _SPACE_BEFORE_STOP.sub("", text)
    return text.strip(" ")


def spaced_simply(text: str, codes: Iterable[Code]) -> str | None:
    """What `space_codes` makes of a text with stand-ins, if the source has no say in that."""
    if Kind.MARK in text or _MAY_RUN_ON.search(text) or any(map(_is_spaced, codes)):
        return None
    return _spaces_outside_tags(text)


def space_codes(segment: Segment, language: str, tight: Container[Side] = (), snap: bool = False) -> Segment:
    """Keep codes from running into words, and spaces outside tags. `snap` moves marks out of words."""
    text, codes = flatten(segment)
    if Kind.MARK in text:
        # A model's mark always touches the word before it. One like that of `(re)define` goes with the next.
        marks = (code for code in codes if code.kind is Kind.MARK)
        leading = ((code, True) in tight and (code, False) not in tight for code in marks)
        text = _MARK.sub(lambda mark: mark[1] + Kind.MARK if next(leading) else mark[0], text)
    if snap and _INSIDE_WORD.search(text):
        text = _ENDS_INSIDE_WORD.sub(_swapped, _OPENS_INSIDE_WORD.sub(_swapped, text))
    text = _spaces_outside_tags(text)
    if not _TOUCHING.search(text):
        return unflatten(text, codes)
    at = dict(zip((found.start() for found in STAND_IN.finditer(text)), codes, strict=True))
    parts: list[str] = []
    done = 0
    for found in _JUNCTION.finditer(text):
        start, gap, end = found.start(), found.end(2), found.end(4)
        between = [at[place] for place in range(start, end) if place in at]
        if not between or any(
            (at[place], place < gap) in tight for place in range(start, end) if place in at
        ):
            continue
        left = "“" if found[1] == '"' and not text[max(start - 1, 0) : start].strip() else found[1]
        if _needs_space(left, found[4], between, not written_without_spaces(language)):
            parts += text[done:gap], " "
            done = gap
    return unflatten("".join([*parts, text[done:]]), codes)
