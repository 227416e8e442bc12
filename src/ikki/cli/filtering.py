"""Plain text through `ikki translate`, line for line."""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import IO

from ikki.cli.streams import STANDARD_STREAM, input_name, input_stream, refuse_overwriting, writing
from ikki.formats.plain import segments_of, written_lines
from ikki.formats.recognising import unstructured
from ikki.runtime.streaming import read_ahead
from ikki.runtime.translator import Translator
from ikki.text.lines import (
    BYTE_ORDER_MARK,
    check_encoding,
    marked_encoding,
    open_input,
    read_chunks,
    whole_lines,
)
from ikki.text.segments import Segment, Translation

_CHUNK_LINES = 4_096


def translate_lines(
    translator: Translator,
    file: Path,
    output: IO[bytes],
    encoding: str | None = None,
    plain: bool = False,
    confidence: bool = False,
    watch: Callable[[list[Segment], list[Translation]], None] | None = None,
) -> None:
    # Until a line changes, a file in another encoding may yet come back as it is, and not as UTF-8.
    held: list[str] | None = [] if not confidence and _is_recoded(file, encoding) else None
    unwritten: deque[list[str]] = deque()

    def chunks() -> Iterator[list[Segment]]:
        for lines in read_ahead(_lines(file, encoding or "utf-8", plain, as_filter=confidence), _CHUNK_LINES):
            unwritten.append(lines)
            yield segments_of(lines)

    with closing(translator.translate_stream(chunks(), rate=confidence or watch is not None)) as stream:
        for segments, translations in stream:
            if watch:
                watch(segments, translations)
            lines = unwritten.popleft()
            written = written_lines(lines, segments, translations)
            if confidence:
                rated = zip(translations, written, strict=True)
                written = (f"{each.confidence:.3f}\t{line}" for each, line in rated)
            text = "".join(written)
            if held is not None:
                held.append(text)
                if text == "".join(lines):
                    continue
                text, held = "".join(held), None
            output.write(text.encode())
            output.flush()
    if held is not None:
        output.writelines(read_chunks(open_input(file), str(file), 1 << 20))


def _is_recoded(file: Path, encoding: str | None) -> bool:
    if file == STANDARD_STREAM or not file.is_file():
        return False
    start = next(read_chunks(open_input(file), str(file), 4), b"")
    return check_encoding(marked_encoding(start) or encoding or "utf-8") != "utf-8-sig"


def run_filter(model: str | None) -> None:
    """`ikki translate [--model DIR]`, which scripts call for one line. typer would be a fifth of its time."""
    try:
        refuse_overwriting([STANDARD_STREAM], STANDARD_STREAM)
        translator = Translator(model)
        with writing(STANDARD_STREAM) as output:
            translate_lines(translator, STANDARD_STREAM, output)
    except KeyboardInterrupt:  # both end as they do under typer
        sys.exit(130)
    except BrokenPipeError:
        sys.exit(1)


def _lines(file: Path, encoding: str, plain: bool, as_filter: bool) -> Iterator[str]:
    """With their endings. A filter ends every answer with one, and starts with no byte-order mark."""
    unread = whole_lines(input_stream(file), input_name(file), encoding)
    unread = unread if plain else unstructured(unread, input_name(file))
    first = list(islice(unread, 1))
    if file != STANDARD_STREAM and not as_filter:
        return chain(first, unread)
    lines = chain(filter(None, (line.removeprefix(BYTE_ORDER_MARK) for line in first)), unread)
    return (line if line.endswith("\n") else f"{line}\n" for line in lines)
