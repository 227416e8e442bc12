"""The syntax of gettext catalogues: entries with their places, and strings with their escapes.

polib and Babel give no places, and write every entry anew.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from ikki.errors import IkkiError

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_LINE = re.compile(
    rf"""[^\S\n]*+(?P<obsolete>\#~[ \t]*+)?
    (?: (?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:[ ]?\[[ ]?\d{{1,2}}[ ]?\])?)?
        (?:(?P<strings>(?:[ \t]*+{_STRING})++)(?:[ \t]*+\#[^\n]*+)?)? [^\S\n]*+
      | (?P<comment>(?(obsolete)|\#)[^\n]*+)
    ) (?:\n|\Z)""",
    re.VERBOSE,
)
_STRINGS = re.compile(_STRING)
_ESCAPE = re.compile(r"(?:\\(?:[0-7]{1,3}|x[0-9A-Fa-f]{1,2}))+|\\.")
_NUMERIC = re.compile(r"\\(?:[0-7]|x\w)")
_NAMED = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v", '"': '"', "\\": "\\"}
_ESCAPED = str.maketrans(
    {chr(code): f"\\{code:03o}" for code in (*range(32), 127)}
    | {sign: f"\\{name}" for name, sign in _NAMED.items()}
)
_WIDTH = 77  # gettext's lines have 79 columns, with the quotation marks


@dataclass(slots=True)
class Field:
    start: int  # of its keyword
    end: int  # of its last string
    strings: list[str] = field(default_factory=list)  # as written, less the quotation marks

    @property
    def value(self) -> str:
        return _ESCAPE.sub(_unescaped, "".join(self.strings))


@dataclass(slots=True)
class Entry:
    start: int  # of its first comment
    line: int
    end: int = 0  # past its last line's ending
    obsolete: bool = False
    fields: dict[str, Field] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    flags_place: int | None = None  # just after `#,`, if it has such a line
    comments: list[str] = field(default_factory=list)  # those that come from the program's source
    body: int | None = None  # where a line of flags goes: before `#|` and the keywords

    def text(self, keyword: str) -> str:
        return self.fields[keyword].value if keyword in self.fields else ""

    @property
    def key(self) -> tuple[str | None, str]:
        return self.text("msgctxt") if "msgctxt" in self.fields else None, self.text("msgid")

    @property
    def is_header(self) -> bool:
        return self.key == (None, "") and not self.obsolete

    @property
    def targets(self) -> dict[str, Field]:
        return {keyword: each for keyword, each in self.fields.items() if keyword.startswith("msgstr")}

    @property
    def translations(self) -> list[str]:
        return [text for each in self.targets.values() if (text := each.value)]


def _bytes(escapes: str) -> bytes:
    numbers = (int(each[1:], 16) if each[0] == "x" else int(each, 8) for each in escapes.split("\\")[1:])
    return bytes(number % 256 for number in numbers)


def _unescaped(found: re.Match[str]) -> str:
    if _NUMERIC.match(found[0]):
        return _bytes(found[0]).decode(errors="replace")
    return _NAMED.get(found[0][1], found[0])


def recoded(text: str, encoding: str) -> str:
    """Escapes such as `\\351` are bytes of the file's encoding. Those past ASCII become their characters."""

    def characters(found: re.Match[str]) -> str:
        with suppress(UnicodeError):
            if _NUMERIC.match(found[0]) and not (spelt := _bytes(found[0])).isascii():
                return spelt.decode(encoding).translate(_ESCAPED)
        return found[0]

    return _ESCAPE.sub(characters, text)


def _whole(entry: Entry, name: str) -> Entry:
    plural, forms = "msgid_plural" in entry.fields, list(entry.targets)
    if "msgid" not in entry.fields or not forms or not all(each.strings for each in entry.fields.values()):
        raise IkkiError(
            f"{name} is not a valid PO file: the entry at line {entry.line} needs a msgid and a msgstr"
        )
    if not plural and forms != ["msgstr"] and not entry.obsolete:
        raise IkkiError(f"{name} is not a valid PO file: the entry at line {entry.line} has no msgid_plural")
    return entry


def read_entries(text: str, name: str) -> Iterator[Entry]:
    entry: Entry | None = None
    current: Field | None = None
    place = number = 0
    while place < len(text):
        line, number = _LINE.match(text, place), number + 1
        keyword = (line["keyword"] or "").replace(" ", "") if line else ""
        if line and entry and entry.targets and (line["comment"] or keyword in ("msgctxt", "msgid")):
            yield _whole(entry, name)
            entry = current = None
        is_stray = line and line["strings"] and not (keyword or current or line["obsolete"])
        if not line or is_stray or (entry and keyword in entry.fields):
            raise IkkiError(f"{name} is not a valid PO file: gettext would not read line {number}")
        start, place = line.span()
        if not (keyword or line["comment"] or (line["strings"] and current)):
            continue
        entry = entry or Entry(start, number)
        entry.end = place
        if entry.body is None and (keyword or line["comment"].startswith(("#|", "|"))):
            entry.body = start
        if (line["comment"] or "").startswith("#,"):
            entry.flags += (flag.strip() for flag in line["comment"][2:].split(","))
            entry.flags_place = line.start("comment") + 2
        elif (line["comment"] or "").startswith("#."):
            entry.comments.append(line["comment"][2:].strip())
        if keyword:
            entry.obsolete = entry.obsolete or bool(line["obsolete"])
            current = entry.fields[keyword] = Field(*line.span("keyword"))
        if line["strings"] and current:
            current.strings += (string[1:-1] for string in _STRINGS.findall(line["strings"]))
            current.end = line.end("strings")
    if entry and entry.fields and not (entry.obsolete and not entry.targets):
        yield _whole(entry, name)


def written_field(keyword: str, value: str, newline: str) -> str:
    """Wrapped as gettext wraps it: after each line break, and at spaces."""
    rows: list[str] = []
    for line in re.findall(r"[^\n]*\n|[^\n]+", value):
        rows.append("")
        for word in re.findall(r"[^ ]* +|[^ ]+", line.translate(_ESCAPED)):
            if rows[-1] and len(rows[-1]) + len(word) > _WIDTH:
                rows.append("")
            rows[-1] += word
    if len(rows) != 1 or len(keyword) + 1 + len(rows[0]) > _WIDTH:
        rows.insert(0, "")
    return f"{keyword} " + newline.join(f'"{row}"' for row in rows)
