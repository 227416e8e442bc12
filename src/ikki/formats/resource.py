"""What the readers of keyed formats make of a file: a tree of members, each with its place in the text."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NoReturn

from ikki.errors import IkkiError
from ikki.formats.splicing import Edit, line_ending
from ikki.text.segments import Segment

MAX_DEPTH = 100

# A legal notice, or an entry that is commented out.
_STANDS_ALONE = re.compile(r'(?i:copyright|licensed)|©|^(?:<\w|"[^"]*" ?=|[\w.]+=)')

Span = tuple[int, int]
KeyPath = tuple[str, ...]


@dataclass(slots=True)
class Value:
    start: int
    end: int
    segment: Segment
    style: str = ""  # how the format spells it, where it has several ways
    # Only for a form of a plural:
    whole: Span = (0, 0)  # with its name
    name: Span = (0, 0)  # of its category
    lead: int = 0  # where what stands before it ends


@dataclass(slots=True)
class Member:
    """A message, a group of members, or something that is not for translating."""

    start: int  # of the comment above it, if it has one
    end: int
    forms: dict[str, Value] = field(default_factory=dict)  # by plural category, or one that is named ""
    children: "dict[str, Member] | None" = None
    comment: str = ""
    is_list: bool = False  # its children go by their places, so none may be left out
    is_spread: bool = False  # its forms are keys of its parent, as in i18next
    is_ordinal: bool = False
    is_null: bool = False  # has no value, so anything may take its place

    @property
    def has_text(self) -> bool:
        return any(value.segment for value in self.forms.values())

    @property
    def is_plural(self) -> bool:
        return bool(self.forms) and "" not in self.forms


class Resource(ABC):
    """One file in one language. A target is read `like` its source, which settles what is a plural."""

    zero_is_exact = False
    keeps_encoding = False  # and escapes what that lacks
    falls_back = False  # its platform takes what a translation lacks from the default language's file
    comma = ""

    def __init__(self, text: str, name: str, language: str, like: "Resource | None" = None) -> None:
        self.text, self.name, self.language, self.like = text, name, language, like
        self.newline = line_ending(text)
        self.declared, self.label = "", (0, 0)  # the language that it names, and where
        self.root = self.read()

    @abstractmethod
    def read(self) -> Member: ...

    @abstractmethod
    def spelt(self, translation: Segment, source: Value, place: Value) -> str:
        """What to write in `place`, which is one of this file's values."""

    @cached_property
    def without_comments(self) -> str:
        """With spaces for them, in a format that has commas between its members."""
        return self.text

    def inserted_after(self, member: Member, written: str) -> list[Edit]:
        """`written` is one member or more, each after its separator."""
        return [(member.end, member.end, written)]

    def spelt_label(self, tag: str) -> str:
        return tag

    def adopted(self, written: str, place: int) -> str:
        """Text from another file of the format, as this one would spell it beside `place`."""
        return written

    def encoded(self, text: str, encoding: str) -> bytes:
        return text.encode(encoding)

    def prepared_for(self, written: str, source: "Resource") -> list[Edit]:
        """What else must change if this file is to hold that text from the source."""
        return []

    @cached_property
    def _paths(self) -> dict[KeyPath, Member]:
        return dict(self.messages())

    def is_plural(self, path: KeyPath, other: KeyPath, looks_so: bool) -> bool:
        """`other` is the path that its general form has if it is no plural."""
        if self.like and (path in self.like._paths or other in self.like._paths):
            return path in self.like._paths
        return looks_so

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def line(self, place: int) -> int:
        return bisect_right(self._line_starts, place)

    def refuse(self, place: int, fault: str) -> NoReturn:
        raise IkkiError(f"{self.name}, line {self.line(place)}: {fault}") from None

    def from_utf16(self, digits: str, place: int) -> str:
        """What a run of escapes such as `\\u00e9` spells."""
        try:
            return bytes.fromhex(digits).decode("utf-16-be")
        except UnicodeError:
            self.refuse(place, "an escape is half of a surrogate pair, which is no character")

    def line_start(self, place: int) -> int:
        return self._line_starts[self.line(place) - 1]

    def indentation(self, place: int) -> str | None:
        """None for a member that does not start its line."""
        before = self.text[max(self.line_start(place), place - 500) : place]
        return None if before.strip() else before

    def separator(self, place: int) -> str:
        """What goes between the member that starts there and one beside it."""
        indentation = self.indentation(place)
        return self.comma + (" " if indentation is None else self.newline + indentation)

    def messages(self) -> Iterator[tuple[KeyPath, Member]]:
        return messages_in(self.root, ())


def messages_in(member: Member, path: KeyPath) -> Iterator[tuple[KeyPath, Member]]:
    if member.forms:
        yield path, member
    for name, child in (member.children or {}).items():
        if child.children:
            yield from messages_in(child, (*path, name))
        elif child.forms:
            yield (*path, name), child


def goes_with_key(comment: str) -> bool:
    """Whether a comment just above a key is copied and removed with it."""
    return not _STANDS_ALONE.search(comment)


def flat_root(children: dict[str, Member], text: str) -> Member:
    """For a format that is a list of keys, and has no mark round them."""
    start = min((each.start for each in children.values()), default=len(text))
    return Member(start, max((each.end for each in children.values()), default=len(text)), children=children)
