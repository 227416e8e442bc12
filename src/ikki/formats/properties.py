"""Java's `.properties` files, whose messages may be MessageFormat patterns."""

import re
from functools import cached_property

from ikki.formats.directives import (
    JAVA,
    java_segment,
    printf_signs,
    with_literal_signs,
    with_safe_apostrophes,
)
from ikki.formats.resource import Member, Resource, Value, flat_root, goes_with_key
from ikki.text.icu import ARGUMENT
from ikki.text.segments import Code, Kind, Segment, as_text, joined

_CONTINUATION = r"\\\r?\n[ \t\f]*+"
_SPACE = rf"(?:[ \t\f]++|{_CONTINUATION})*+"
_LINE = re.compile(
    rf"""[ \t\f]*+(?: (?P<comment>[\#!][^\r\n]*+)
      | (?P<key>(?:[^\\=:\ \t\f\r\n]++|{_CONTINUATION}|\\.)*+) (?P<sign>{_SPACE}[=:]?{_SPACE})
        (?P<value>(?:[^\\\r\n]++|{_CONTINUATION}|\\.|\\\Z)*+) ) (?:\r?\n|\r|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(rf"((?:\\u[0-9A-Fa-f]{{4}})++)|{_CONTINUATION}|\\(.?)", re.DOTALL)
_NAMED = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "\\": "\\"}
_ESCAPES = str.maketrans(
    {chr(code): f"\\u{code:04X}" for code in range(32)} | {sign: f"\\{name}" for name, sign in _NAMED.items()}
)
_PAST_ASCII = re.compile(r"[^\x00-\x7f]")
_NUMBERED = re.compile(r"\{\d+[,}]")
_LONE_APOSTROPHE = re.compile(r"'(?![{}])(?<![{}]')")
_LIMIT = r"\s*[-\d.∞]+\s*[#<≤]"
_CHOICE = re.compile(rf"(\{{\d+,\s*choice\s*,{_LIMIT})((?:[^{{}}]|\{{[^{{}}]*+\}})*+)\}}")
_NEXT_CHOICE = re.compile(rf"(\|{_LIMIT})")


def _is_pattern(text: str) -> bool:
    """Programs pass only messages with arguments to MessageFormat, where `it's` must be `it''s`."""
    if "{" not in text or not _NUMBERED.search(text) or ARGUMENT.search(text):
        return False
    return not _LONE_APOSTROPHE.search(text.replace("''", ""))


def _pattern_segment(text: str) -> Segment:
    parts: Segment = []
    for index, piece in enumerate(_CHOICE.split(text)):
        if index % 3 == 0:
            parts += java_segment(piece)
        elif index % 3 == 1:
            parts.append(Code(piece, Kind.BOUNDARY))
        else:
            choices = enumerate(_NEXT_CHOICE.split(piece))
            parts += (Code(each, Kind.BOUNDARY) if number % 2 else each for number, each in choices)
            parts.append(Code("}", Kind.BOUNDARY))
    return joined(parts)


def _as_escape(found: re.Match[str]) -> str:
    return "".join(f"\\u{unit}" for unit in found[0].encode("utf-16-be").hex(" ", 2).upper().split())


class Reader(Resource):
    keeps_encoding = True

    def read(self) -> Member:
        children: dict[str, Member] = {}
        comments: list[re.Match[str]] = []
        for line in _LINE.finditer(self.text):
            if line["comment"]:
                comments.append(line)
                continue
            if line["key"] or line["sign"]:
                text = self._decoded(line, "value")
                is_pattern = _is_pattern(text)
                segment: Segment = _pattern_segment(text) if is_pattern else [text] if text else []
                value = Value(*line.span("value"), segment, "pattern" if is_pattern else "")
                remarks = [each["comment"][1:].strip() for each in comments]
                is_own = comments and all(map(goes_with_key, remarks))
                start, comment = (
                    comments[0].start("comment") if is_own else line.start("key"),
                    " ".join(remarks),
                )
                children[self._decoded(line, "key")] = Member(start, value.end, {"": value}, comment=comment)
            comments = []
        return flat_root(children, self.text)

    def _decoded(self, line: re.Match[str], group: str) -> str:
        def unescaped(found: re.Match[str]) -> str:
            if found[2] == "u":
                self.refuse(line.start(group), "\\u must have four hexadecimal digits after it")
            if found[1]:
                return self.from_utf16(found[1].replace("\\u", ""), line.start(group))
            return _NAMED.get(found[2], found[2] or "")

        return _ESCAPE.sub(unescaped, line[group]) if "\\" in line[group] else line[group]

    @cached_property
    def _is_ascii(self) -> bool:
        """Then escapes keep it so, and Java 8, which reads Latin-1, reads it as later versions do."""
        values = (member.forms[""] for member in (self.root.children or {}).values())
        return all(self.text[value.start : value.end].isascii() for value in values)

    def spelt(self, translation: Segment, source: Value, place: Value) -> str:
        if as_text(translation) == as_text(source.segment):  # so that its arguments are not taken for text
            translation = [
                Code(part) if isinstance(part, str) and "'" not in part else part for part in translation
            ]
            signs = {"'": "''"} if source.style else {}
        else:
            signs = dict(JAVA if source.style else printf_signs(source.segment))
        if source.style and "choice" in as_text(source.segment):
            signs["'"] = "’"  # a branch is parsed once or twice, by what it holds
        text = as_text(with_literal_signs(translation, signs))
        text = (text if source.style else with_safe_apostrophes(text, as_text(source.segment))).translate(
            _ESCAPES
        )
        text = f"\\{text}" if text.startswith((" ", "=", ":")) else text
        sign = "" if self.text[place.start - 1] in "=: \t\f\n" else "="  # a bare key has none
        return sign + self.adopted(text, place.start)

    def adopted(self, written: str, place: int) -> str:
        return _PAST_ASCII.sub(_as_escape, written) if self._is_ascii and not written.isascii() else written

    def encoded(self, text: str, encoding: str) -> bytes:
        lacking = {sign for sign in set(text) if not sign.encode(encoding, "ignore")}
        return _PAST_ASCII.sub(
            lambda found: _as_escape(found) if found[0] in lacking else found[0], text
        ).encode(encoding)
