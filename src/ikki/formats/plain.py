"""Plain text, line for line."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from ikki.text.lines import BYTE_ORDER_MARK, split_ending, whole_lines
from ikki.text.segments import Segment, Translation

if TYPE_CHECKING:
    from ikki.formats.job import Job

_LINE_BREAK = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_BATCH_LINES = 2_000


def line_segment(line: str) -> Segment:
    """A line stays one line, whatever breaks it holds."""
    return [line if line.isprintable() else _LINE_BREAK.sub(" ", line)]


def segments_of(lines: Iterable[str]) -> list[Segment]:
    """The lines come with their endings."""
    return [line_segment(split_ending(line.removeprefix(BYTE_ORDER_MARK))[0]) for line in lines]


def written_lines(
    lines: list[str], segments: list[Segment], translations: list[Translation]
) -> Iterator[str]:
    for line, (source,), translation in zip(lines, segments, translations, strict=True):
        text = translation.text
        mark = BYTE_ORDER_MARK if line.startswith(BYTE_ORDER_MARK) else ""
        yield line if text == source else mark + text + split_ending(line)[1]


def translate(text: str, job: "Job") -> str:
    unread = whole_lines(io.BytesIO(text.encode()), job.name)
    written: list[str] = []
    while lines := list(islice(unread, _BATCH_LINES)):
        segments = segments_of(lines)
        written.append("".join(written_lines(lines, segments, job.translator(segments))))
    return "".join(written)
