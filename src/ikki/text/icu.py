"""Parsing ICU MessageFormat's plural and select arguments.

The parser is ikki's own, since a message may have a file format's codes anywhere in its text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ikki.errors import IkkiError
from ikki.text.plurals import CATEGORIES
from ikki.text.segments import STAND_IN, Code, Kind, Segment, joined

MAX_BRANCHES = 256  # of a message, once each is a whole sentence
MAX_DEPTH = 8

Selectors = tuple[tuple[str, str, str], ...]  # each argument's name and kind, and the branch taken

_HEAD = r"\{\s*+([\w.]++)\s*+,\s*+(plural|select|selectordinal)\s*+,"
ARGUMENT = re.compile(_HEAD)
_OPENING = re.compile(rf"{_HEAD}(?:\s*+offset\s*+:\s*+(\d{{1,9}}))?")
_SELECTOR = re.compile(r"(\s*+)(=?[^\s{}=\ufdd0-\ufdef]++)(\s*+)\{")
_CLOSING = re.compile(r"\s*+\}")
_SIMPLE = re.compile(r"\{(?:[^{}]|\{[^{}]*+\})*+\}")
# Many readers give an apostrophe no meaning, so only `'{'` and its like count as quoting.
_SIGN = re.compile(r"''|'[{}#]++'|[{}#\ufdd0-\ufdef]")


@dataclass(frozen=True, slots=True)
class Branch:
    lead: str  # the white space before its selector
    gap: str  # and after it
    body: "Body"


@dataclass(frozen=True, slots=True)
class Argument:
    opening: str  # as written, up to the first selector
    name: str
    kind: str
    offset: int
    branches: dict[str, Branch]
    closing: str


@dataclass(eq=False, slots=True)
class Hash(Code):
    """`#`, which is the number of the plural that it stands in."""

    plural: str = ""  # that argument's name
    in_select: bool = False  # some readers allow it there, and some do not


Body = list[str | Code | Argument]


def has_argument(segment: Segment) -> bool:
    return any(isinstance(part, str) and "{" in part and ARGUMENT.search(part) for part in segment)


def fault(cause: str) -> IkkiError:
    return IkkiError(f"its plural or select message {cause}")


class _Parser:
    def __init__(self, segment: Segment) -> None:
        parts, self._codes, length = [], {}, 0
        for part in segment:
            if isinstance(part, Code):
                self._codes[length] = part
            parts.append(part if isinstance(part, str) else part.kind.value)
            length += len(parts[-1])
        self._text, self._place = "".join(parts), 0

    def body(self, plural: str = "", in_select: bool = False, depth: int = 0) -> Body:
        """Up to the brace that closes a branch."""
        text = self._text
        parts: Body = []
        while found := _SIGN.search(text, self._place):
            parts.append(text[self._place : found.start()])
            sign, self._place = found[0], found.end()
            if sign == "}" and depth:
                return parts
            if sign == "#" and plural:
                parts.append(Hash("#", plural=plural, in_select=in_select))
            elif sign == "{" and (opening := _OPENING.match(text, found.start())):
                parts.append(self._argument(opening, plural, depth + 1))
            elif sign == "{" and depth:
                if not (simple := _SIMPLE.match(text, found.start())) or STAND_IN.search(simple[0]):
                    raise fault("has a brace that is not closed")
                parts.append(Code(simple[0]))
                self._place = simple.end()
            elif sign[0] == "'" and sign != "''":
                parts.append(Code(sign, Kind.MARK))
            else:
                parts.append(self._codes.get(found.start(), sign))
        if depth:
            raise fault("has a brace that is not closed")
        return [*parts, text[self._place :]]

    def _argument(self, opening: re.Match[str], plural: str, depth: int) -> Argument:
        if depth > MAX_DEPTH:
            raise fault(f"is nested to a depth of over {MAX_DEPTH}")
        name, kind, offset = opening[1], opening[2], int(opening[3] or 0)
        branches, self._place = {}, opening.end()
        while found := _SELECTOR.match(self._text, self._place):
            if kind != "select" and found[2] not in CATEGORIES and not re.fullmatch(r"=[-\d.]+", found[2]):
                raise fault(f"has {found[2]:.40}, which is no plural category")
            self._place = found.end()
            body = self.body(plural if kind == "select" else name, kind == "select", depth)
            branches[found[2]] = Branch(found[1], found[3], body)
        if not (closing := _CLOSING.match(self._text, self._place)) or not branches:
            raise fault("has a branch with no selector, or a brace that is not closed")
        self._place = closing.end()
        return Argument(opening[0], name, kind, offset, branches, closing[0])


def parse(segment: Segment) -> Body:
    return list(filter(None, _Parser(joined(segment)).body()))


def hoisted(body: Body) -> Argument | None:
    """One of its arguments, with all that stands round it moved into each branch.

    Selects go outermost and offsets innermost, so that `#` stays directly within its plural where it can.
    """
    found = [(index, part) for index, part in enumerate(body) if isinstance(part, Argument)]
    if not found:
        return None
    index, argument = min(found, key=lambda each: (each[1].kind != "select", each[1].offset > 0))
    whole = {
        key: replace(branch, body=[*body[:index], *branch.body, *body[index + 1 :]])
        for key, branch in argument.branches.items()
    }
    return replace(argument, branches=whole)


def sentence(body: Body) -> Segment:
    """Of a body with no argument."""
    return joined(part for part in body if not isinstance(part, Argument))


def _size(body: Body) -> tuple[int, int]:
    """How many sentences it makes, and the most arguments on the way to one."""
    count, depth = 1, 0
    for argument in (part for part in body if isinstance(part, Argument)):
        counts, depths = zip(*(_size(branch.body) for branch in argument.branches.values()), strict=True)
        count, depth = min(count * sum(counts), MAX_BRANCHES + 1), depth + 1 + max(depths)
    return count, depth


def check_size(body: Body) -> None:
    count, depth = _size(body)
    if count > MAX_BRANCHES or depth > MAX_DEPTH:
        raise fault(f"makes over {MAX_BRANCHES} sentences, or one with over {MAX_DEPTH} choices")


def _branches(body: Body, selectors: Selectors) -> Iterator[tuple[Selectors, Segment]]:
    if (argument := hoisted(body)) is None:
        yield selectors, sentence(body)
        return
    for key, branch in argument.branches.items():
        yield from _branches(branch.body, (*selectors, (argument.name, argument.kind, key)))


def branches(segment: Segment) -> dict[Selectors, Segment]:
    """Each sentence that the message can make. Any other segment makes itself, with no selectors."""
    if not has_argument(segment):
        return {(): segment}
    check_size(body := parse(segment))
    return dict(_branches(body, ()))
