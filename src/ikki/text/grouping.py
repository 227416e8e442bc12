"""Grouping a segment's codes, so that a model has few slots to place."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from ikki.text.segments import LETTER, Code, Kind, Segment, Translation, as_text, joined, partners

_PARTICLE = re.compile("[をがはにのでともへやか]")
_GOES_ON = re.compile(r"[をがはにのでともへやか]| [a-zà-ÿа-я]")
_AFTER_GRAMMAR = re.compile(r"(?:^|[ぁ-ゖ、。])$")
_STANDALONE = Kind.WORD, Kind.MARK, Kind.ANCHOR  # a group has the first kind that any of its codes has


@dataclass(eq=False, slots=True)
class Group(Code):
    """Codes that move as one."""

    parts: Segment = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Aside(Group):
    """A pair, whose text is translated apart. `parts` has the opening first and the closing last."""

    translation: Translation = field(default_factory=lambda: Translation([]))


def _group(parts: Segment, kind: Kind, make: type[Group] = Group) -> Code:
    codes = [part for part in parts if isinstance(part, Code)]
    if len(parts) == 1:
        return codes[0]
    ordered = any(code.keeps_order and code.kind is not Kind.ANCHOR for code in codes) or (
        kind is Kind.ANCHOR and any(code.keeps_order for code in codes)
    )
    spaced = codes[0].spaced or codes[-1].spaced
    return make(
        as_text(parts), kind, keeps_order=ordered, spaced=spaced, bracket=codes[0].bracket, parts=parts
    )


def _bracket_kind(segment: Segment, opening: int, closing: int) -> Kind:
    """`Click [Save]` and `(1)を` have a part in the grammar. `the door (red)` and `[1]` have none."""
    before = as_text(segment[max(opening - 1, 0) : opening])[-2:]
    after = as_text(segment[closing + 1 : closing + 2])[:2]
    if as_text([segment[opening]]) != "(" and LETTER.search(as_text(segment[opening:closing])):
        return Kind.WORD if LETTER.search(before) or _GOES_ON.match(after) else Kind.MARK
    return Kind.WORD if _PARTICLE.match(after) and _AFTER_GRAMMAR.search(before) else Kind.MARK


def _pairs_grouped(segment: Segment, sets_aside: Callable[[Code], bool]) -> Iterator[str | Code]:
    if not (closings := partners(segment)):
        yield from segment
        return
    index = 0
    lettered = [0, *accumulate(isinstance(part, str) and bool(LETTER.search(part)) for part in segment)]
    doubled: dict[int, int] = {}  # where a run of closings starts, and its length
    while index < len(segment):
        part, closing, stop = segment[index], closings.get(index), index + 1
        if index in doubled:
            stop = index + doubled[index]
            part = _group(segment[index:stop], Kind.CLOSING)
        elif isinstance(part, Code) and closing is not None:
            has_text, whole = lettered[closing] > lettered[index], slice(index, closing + 1)
            if not has_text or sets_aside(part):
                if part.bracket:
                    kind = _bracket_kind(segment, index, closing)
                else:
                    holds = (each for each in segment[whole] if isinstance(each, Code))
                    kind = Kind.WORD if has_text or any(c.kind is Kind.WORD for c in holds) else Kind.MARK
                part, stop = _group(segment[whole], kind, Aside if has_text else Group), closing + 1
            else:  # <a><b>…</b></a> is one pair
                while closings.get(stop) == closing - (stop - index) and not _is_bracket(segment[stop]):
                    stop += 1
                doubled[closing + 1 - (stop - index)] = stop - index
                part = _group(segment[index:stop], Kind.OPENING)
        yield part
        index = stop


def _is_bracket(part: str | Code) -> bool:
    return isinstance(part, Code) and part.bracket


def _continues(run: Segment, gap: str, code: Code) -> bool:
    """Codes that touch move together. So do marks in a row, and a word with the brackets after it."""
    last = run[-1]
    assert isinstance(last, Code)
    if not gap or (gap.isspace() and Kind.WORD not in (last.kind, code.kind)):
        return True
    return gap == " " and code.bracket and code.kind is Kind.MARK


def _stands_apart(segment: Segment, sets_aside: Callable[[Code], bool]) -> bool:
    """True only if there is surely nothing to group, as when there are words between any two codes."""
    is_open = False  # whether a code has come, and no letter since
    for part in segment:
        if isinstance(part, str):
            is_open = is_open and not LETTER.search(part)
        elif is_open or (part.kind is Kind.OPENING and sets_aside(part)):
            return False
        else:
            is_open = True
    return True


def grouped(segment: Segment, sets_aside: Callable[[Code], bool]) -> Segment:
    """A pair that holds no words becomes one code, and so does each whose opening `sets_aside` picks."""
    if _stands_apart(segment := joined(segment), sets_aside):
        return segment
    result: Segment = []
    run: Segment = []
    gap = ""

    def end_run() -> None:
        if run:
            kinds = {part.kind for part in run if isinstance(part, Code)}
            result.append(_group(list(run), min(kinds, key=_STANDALONE.index)))
        result.append(gap)
        run.clear()

    parts = list(_pairs_grouped(segment, sets_aside))
    # Again, since a pair may hold no words once its brackets are set aside.
    for part in parts if parts == segment else _pairs_grouped(parts, lambda _: False):
        if isinstance(part, str):
            gap = part
            continue
        if run and part.kind in _STANDALONE and _continues(run, gap, part):
            run.extend(filter(None, [gap, part]))
        else:
            end_run()
            (run if part.kind in _STANDALONE else result).append(part)
        gap = ""
    end_run()
    return list(filter(None, result))


def asides_in(segment: Segment) -> Iterator[Aside]:
    """The outermost."""
    for part in segment:
        if isinstance(part, Aside):
            yield part
        elif isinstance(part, Group):
            yield from asides_in(part.parts)
