"""What every format is given to translate a document with."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from ikki.errors import IkkiError
from ikki.text.languages import is_language
from ikki.text.lines import decode_lines
from ikki.text.spans import Passage

# A line break, or the bar that parts plural forms and the items of a menu.
BREAKS = re.compile(r"([\r\n]|\|(?![^{}]{0,100}\}))")


@dataclass(frozen=True)
class Job:
    name: str  # of the document, for messages
    content: bytes
    source: str
    target: str
    translator: Callable[[list[Passage]], list[Passage]]
    encoding: str = "utf-8"

    def lines(self) -> list[str]:
        return list(decode_lines(io.BytesIO(self.content), self.name, self.encoding))

    def translate(self, passages: Sequence[Passage], breaks: re.Pattern[str] | None = None) -> list[Passage]:
        """Translate what lies between `breaks`, and keep the white space at either end of that."""
        split = [_split(passage, breaks) for passage in passages]
        translated = iter(self.translator([stretch for parts in split for stretch in parts[::2]]))
        results = []
        for parts in split:
            stretches = parts[::2]
            parts[::2] = map(_with_margins, stretches, islice(translated, len(stretches)))
            results.append([part for stretch in parts for part in stretch])
        return results

    def check_source(self, declared: str | None) -> None:
        if declared and not is_language(declared, self.source):
            raise IkkiError(f"{self.name} is in {declared}, and the model translates from {self.source}")

    def retargets(self, declared: str | None, has_translations: bool) -> bool:
        """Whether the document's target language must be set. Two languages are never mixed in one."""
        if declared and is_language(declared, self.target):
            return False
        if declared and has_translations:
            raise IkkiError(
                f"{self.name} holds translations into {declared}, and the model translates into {self.target}"
            )
        return True


def _split(passage: Passage, breaks: re.Pattern[str] | None) -> list[Passage]:
    """Stretches and the breaks between them, by turns."""
    parts: list[Passage] = [[]]
    for part in filter(None, passage):
        first, *rest = breaks.split(part) if breaks and isinstance(part, str) else [part]
        parts[-1].append(first)
        parts += ([text] for text in rest)
    return parts


def _with_margins(source: Passage, translated: Passage) -> Passage:
    if not translated:
        return source
    first, last = (part if isinstance(part, str) else "" for part in (source[0], source[-1]))
    return [first.removesuffix(first.lstrip()), *translated, last.removeprefix(last.rstrip())]
