"""HTML's tags and attributes, with their places.

The standard library's parser gives no places for attributes, and reads a template's `{% if a > b %}` as HTML.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ikki.text.templates import TEMPLATE

_QUOTED = rf"""(?:"(?:[^"{{<]++|{TEMPLATE}|[^"])*+"|'(?:[^'{{<]++|{TEMPLATE}|[^'])*+')"""
# As in a browser, what is never closed runs to the end. That keeps time linear too.
_TOKEN = re.compile(
    rf"""(?P<template> {TEMPLATE} | \A---\r?\n.*?\n---(?=\r?\n) )
    | (?P<comment> <!--(?:-?>|.*?(?:--!?>|\Z)) )
    | (?P<other> <!\[CDATA\[.*?(?:\]\]>|\Z) | <(?:[!?]|/(?![A-Za-z]))[^>]*+>? )
    | <(?P<closes>/)?(?P<name>[A-Za-z][^\s/>{{]*+)(?:=\s*+{_QUOTED}|{TEMPLATE}|[^>])*+>?""",
    re.VERBOSE | re.DOTALL,
)
_ATTRIBUTE = re.compile(
    rf"""{TEMPLATE} | (?P<name>[^\s/>="'{{]++)(?:\s*+=\s*+(?P<value>{_QUOTED}|(?:{TEMPLATE}|[^\s>])++))?""",
    re.VERBOSE,
)
_RAW_TEXT = {"script", "style", "textarea", "xmp", "iframe", "noembed", "noframes", "plaintext"}


@dataclass(frozen=True, slots=True)
class Attribute:
    start: int  # of the value, with its quotation marks
    end: int
    quote: str
    written: str  # inside them

    @property
    def value(self) -> str:
        return html.unescape(self.written)


@dataclass(frozen=True, slots=True)
class Token:
    kind: Literal["text", "start", "end", "template", "comment", "other"]
    start: int
    end: int
    name: str = ""


def tokens(text: str) -> Iterator[Token]:
    """A script, with all that it holds, is one token of the kind `other`."""
    done = 0
    while found := _TOKEN.search(text, done):
        if found.start() > done:
            yield Token("text", done, found.start())
        done, name = found.end(), (found["name"] or "").lower()
        if name:
            yield Token("end" if found["closes"] else "start", found.start(), done, name)
        else:
            kind = "template" if found["template"] else "comment" if found["comment"] else "other"
            yield Token(kind, found.start(), done)  # type: ignore[arg-type]
        if name in _RAW_TEXT and not found["closes"] and not found[0].endswith("/>"):
            closing = re.compile(rf"</{name}(?=[\s/>])|\Z", re.IGNORECASE).search(text, done)
            assert closing
            yield Token("other", done, done := closing.start())
    if done < len(text):
        yield Token("text", done, len(text))


def attributes(text: str, tag: Token) -> dict[str, Attribute]:
    """Of two with one name, the first counts."""
    found: dict[str, Attribute] = {}
    for each in _ATTRIBUTE.finditer(text, tag.start + 1 + len(tag.name), tag.end):
        if each["name"]:
            value, (start, end) = (
                each["value"] or "",
                each.span("value") if each["value"] else (each.end(),) * 2,
            )
            quote = value[0] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else ""
            found.setdefault(
                each["name"].lower(), Attribute(start, end, quote, value[1:-1] if quote else value)
            )
    return found
