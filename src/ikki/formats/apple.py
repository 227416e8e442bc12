"""Apple's `.strings` files."""

import re

from ikki.formats.directives import apple_segment, apple_text
from ikki.formats.resource import Member, Resource, Value, flat_root, goes_with_key
from ikki.text.segments import Segment

_COMMENT = r"/\*(?:[^*]++|\*(?!/))*+\*/|//[^\n]*+"
_GAP = rf"(?:\s++|{_COMMENT})*+"
_STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|(?!/\*)[\w.$:/-]++"""
_ENTRY = re.compile(
    rf"""(?:\s++|(?P<comment>{_COMMENT}))*+
    (?: (?P<key>{_STRING}) {_GAP} (?:={_GAP}(?P<value>{_STRING}){_GAP})?
        (?P<end>;(?:[ \t]*+//[^\r\n]*+)?)? )?""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"((?:\\[Uu][0-9A-Fa-f]{4})++)|\\([0-7]{1,3})|\\(.)", re.DOTALL)
_NAMED = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v", '"': '"', "\\": "\\"}
_ESCAPES = str.maketrans(
    {chr(code): f"\\U{code:04X}" for code in range(32)} | {sign: f"\\{name}" for name, sign in _NAMED.items()}
)
_NO_COMMENT = "No comment provided by engineer."


class Reader(Resource):
    def read(self) -> Member:
        children: dict[str, Member] = {}
        place = 0
        while (found := _ENTRY.match(self.text, place)) and found["key"]:
            if not found["end"]:
                self.refuse(found.start("key"), 'an entry must have the form "key" = "value";')
            start, comment, place = found.start("key"), "", found.end()
            if found["comment"] and self.text.count("\n", found.end("comment"), start) < 2:
                comment = " ".join(found["comment"].strip("/*").split())
                start = found.start("comment") if goes_with_key(comment) else start
            key = self._decoded(found, "key")
            if found["value"]:
                value = Value(*found.span("value"), apple_segment(self._decoded(found, "value")))
            else:  # its key is its text
                value = Value(found.end("key"), found.end("key"), apple_segment(key), style=" = ")
            children[key] = Member(start, place, {"": value}, comment=comment.removeprefix(_NO_COMMENT))
        if found and found.end() < len(self.text):
            self.refuse(found.end(), "this is no entry, or is a string or a comment that is not closed")
        return flat_root(children, self.text)

    def _decoded(self, entry: re.Match[str], group: str) -> str:
        def unescaped(found: re.Match[str]) -> str:
            if found[1]:
                return self.from_utf16(re.sub(r"\\[Uu]", "", found[1]), entry.start(group))
            return chr(int(found[2], 8)) if found[2] else _NAMED.get(found[3], found[3])

        text = entry[group][1:-1] if entry[group][0] in "\"'" else entry[group]
        return _ESCAPE.sub(unescaped, text) if "\\" in text else text

    def spelt(self, translation: Segment, source: Value, place: Value) -> str:
        return f'{place.style}"{apple_text(translation, source.segment).translate(_ESCAPES)}"'
