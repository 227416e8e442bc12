"""The codes that anyone's translation must keep, each in a spelling that is the same for all its variants.

Translating copies far more, such as names and file names. A person may rightly change those.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from ikki.formats.inline import paired
from ikki.text.segments import Code, Kind, Origin, Segment, joined

_CODE = re.compile(
    r"""(?P<literal> %% | (?<=\d)%(?![sd]\b|\d\$|[({]) | %(?=[0-9A-F]{2}%[0-9A-F]{2}) )
    | (?P<url> \b(?:https?|ftp)://(?:[!#$&(*-;=?-Z^_a-z~]|%[0-9A-F]{2})*[\w/=#] )
    | %(?:\d\$)?\#@\w+@ | %[{<][\w.]+[}>](?:(?<=>)[\d.]*[sdf])? | %\([^()]{1,60}\)[-+#0-9.]*[A-Za-z]
    | %[A-Z_]{3,}%?
    | %(?:(?P<position>\d++)\$)?[-+#'0]*+(?:\d++|\*)?(?:\.(?:\d+|\*))?(?:hh?|ll?|[qzjtL](?=[diuoxf]))?
        (?P<type>[@A-Za-z])(?<!%[1-9][b-ceg-hj-np-rtv-wyzA-Z])
    | %L?\d\d? | (?<![\w)])\^\d
    | \$(?:t?\((?:[^()]|\([^()]*+\)){1,200}+\) | \{[^{}]{1,200}+\} | [A-Z_]{2,}\d*\$ )
    | \{\{-?\s*+(?P<template>[^{}]{1,200}?)\s*\}\} | \{%[^{}]{1,200}?%\}
    | \{\s*+(?P<argument>[\w.\[\]$@-]*+)\s*+(?:[,:!](?:[^{}]|\{[^{}]*+\}){0,200}+)?\}
    | <(?P<closes>/)?(?P<tag>[A-Za-z][A-Za-z0-9:._-]*+|\d{1,2})
        (?P<attributes>(?:\s++[\w:-]++\s*+=(?:\s*+"[^"]*+"|\s*+'[^']*+'|[^\s<>]++)){0,50}+)\s*+(?P<empty>/)?>
    """,
    re.VERBOSE | re.ASCII,
)
_TRANSLATED_ATTRIBUTE = re.compile(
    r"""\s+(?:title|alt|aria-label|equiv-text|disp\w*|example)=(?:"[^"]*"|'[^']*')"""
)
_LINE_BREAK = re.compile(r"(?i)(?:\s|\\[nrt]|<br\s*/?>)*")
_VOID_TAGS = {"hr", "img", "input", "wbr"}


@dataclass(eq=False, slots=True)
class Placeholder(Code):
    written: str = ""


def _tidied(written: str) -> str:
    return " ".join(_TRANSLATED_ATTRIBUTE.sub("", written).replace("'", '"').split()).replace(" />", "/>")


class _Reader:
    def __init__(self) -> None:
        self.names: dict[Code, str] = {}
        self._turns = {"%": count(1), "{": count()}

    def parts(self, text: str) -> Iterator[str | Code]:
        done = 0
        for found in _CODE.finditer(text):
            if not found["literal"]:
                yield from (text[done : found.start()], self._code(found))
                done = found.end()
        yield text[done:]

    def _code(self, found: re.Match[str]) -> str | Code:
        """Those that are filled in turn get their numbers, so that a translation may number and move them."""
        if found["type"] and found[0] != "%n":
            rest = found.string[
                found.end("position") + 1 if found["position"] else found.start() + 1 : found.end()
            ]
            return Placeholder(f"%{found['position'] or next(self._turns['%'])}${rest}", written=found[0])
        if found["argument"] is not None:
            return Placeholder(f"{{{found['argument'] or next(self._turns['{'])}}}", written=found[0])
        if found["template"]:
            return Code(f"{{{{{found['template'].partition(',')[0].strip()}}}}}")
        if found[0] == "%n" or (found["tag"] or "").lower() == "br":
            return "\n"  # a language breaks its lines where it will
        if not found["tag"] or found["empty"] or found["tag"].lower() in _VOID_TAGS:
            return Code(_tidied(found[0]))
        code = Code(_tidied(found[0]), Kind.CLOSING if found["closes"] else Kind.OPENING)
        self.names[code] = found["tag"]
        return code


def with_placeholders(segment: Segment) -> Segment:
    """A tag with no partner is a boundary."""
    reader = _Reader()
    parts: Segment = []
    for part in segment:
        if isinstance(part, str):
            parts += reader.parts(part)
        elif _LINE_BREAK.fullmatch(part.text) or (part.kind is Kind.BOUNDARY and part.text[0] not in "<{"):
            parts.append("\n")
        elif part.kind is not Kind.WORD and not part.text.strip("*_~"):
            continue  # Markdown's emphasis, which not every script uses
        elif part.origin is not Origin.MARKUP or part.text.startswith("<"):
            kind = Kind.WORD if part.kind is Kind.BOUNDARY else part.kind
            parts.append(code := Code(_tidied(part.text), kind))
            reader.names[code] = ""
        elif part.kind in (Kind.OPENING, Kind.CLOSING):
            parts.append(code := Code(part.text, part.kind))
            reader.names[code] = ""
        else:
            own = joined(reader.parts(part.text))
            parts += own if any(isinstance(each, Code) for each in own) else [Code(part.text)]
    return paired(joined(parts), reader.names) if reader.names else joined(parts)
