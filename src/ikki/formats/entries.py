"""The entries of a keyed or bilingual file, as tools see them that do not know its format."""

import html
import re
from dataclasses import dataclass, field

from ikki.text.segments import Code, Segment, joined

File = tuple[str, bytes]  # its name, for messages, and its content
Forms = dict[str, Segment]  # by plural category. A message that is no plural has one, named ""

_LIMIT = re.compile(r"(?i)(?:char(?:acter)?[ _-]?limit|max(?:imum)?[ _-]?length) ?[=:] ?(\d{1,6})")
_ANDROID_PLACEHOLDER = re.compile(r"<(\w+):g\b[^>]*>([^<]*)</\1:g>")


@dataclass(slots=True)
class Entry:
    key: str  # unique in its file, and the same in a source and its target
    line: int
    forms: Forms  # none, if only the target has the key
    target_forms: Forms = field(default_factory=dict)  # none, if it has no translation
    target_line: int | None = None
    context: str = ""  # what tells it from other entries with the same text
    comment: str = ""
    max_length: int | None = None  # in characters
    finished: bool = False  # it has a translation, which the file does not mark as a draft
    is_ordinal: bool = False
    zero_is_exact: bool = False  # a `zero` form serves 0 in any language, as in Rails
    form_count: int | None = None  # where the file declares how many forms a plural has


@dataclass(frozen=True)
class Entries:
    entries: list[Entry]
    languages: tuple[str, str]  # as declared. Empty if it is not


def length_limit(comment: str) -> int | None:
    """As Android's `[CHAR LIMIT=30]` and Weblate's `max-length:30` state it."""
    found = _LIMIT.search(comment) if comment else None
    return int(found[1]) or None if found else None


def _unescaped(written: str) -> str:
    def character(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else {"n": "\n", "t": "\t"}.get(found[2], found[2])

    return re.sub(r"\\(?:u(?![dD][89a-fA-F])([0-9a-fA-F]{4})|([^u]))", character, html.unescape(written))


def comparable(segment: Segment) -> Segment:
    """Less Android's `<xliff:g>`, whose attributes are notes that differ from language to language."""
    found = (
        _ANDROID_PLACEHOLDER.fullmatch(part.text) if isinstance(part, Code) else None for part in segment
    )
    return joined(_unescaped(each[2]) if each else part for part, each in zip(segment, found, strict=True))
