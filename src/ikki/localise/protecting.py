"""A team's own placeholders, which `--protect` names by regular expressions."""

import re
from collections.abc import Iterable, Iterator

from ikki.errors import IkkiError
from ikki.text.segments import Code, Segment, joined


class Protector:
    """Turns each match into a code. Where two overlap, the first wins, and then the longer."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = []
        for pattern in patterns:
            try:
                self._patterns.append(re.compile(pattern))
            except re.error as error:
                raise IkkiError(
                    f"cannot protect {pattern!r}, which is no regular expression: {error}"
                ) from None

    def __call__(self, segment: Segment) -> Segment:
        parts: Segment = []
        for part in joined(segment):
            parts += self._cut(part) if isinstance(part, str) else [part]
        return joined(parts) or segment

    def _cut(self, text: str) -> Iterator[str | Code]:
        done = 0
        spans = (found.span() for pattern in self._patterns for found in pattern.finditer(text))
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if done <= start < end:
                yield from (text[done:start], Code(text[start:end]))
                done = end
        yield text[done:]
