"""Plain text through `ikki translate`, line for line."""

import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

from ikki.cli.streams import STANDARD_STREAM, input_name, input_stream, refuse_overwriting, writing
from ikki.formats.documents import unstructured
from ikki.formats.plain import segments_of, written_lines
from ikki.runtime.streaming import ready_chunks
from ikki.runtime.translator import Translator
from ikki.text.lines import (
    BYTE_ORDER_MARK,
    check_encoding,
    marked_encoding,
    open_input,
    read_chunks,
    whole_lines,
)


def translate_lines(
    translator: Translator,
    file: Path,
    output: IO[bytes],
    encoding: str | None = None,
    plain: bool = False,
    confidence: bool = False,
) -> None:
    # Until a line changes, a file in another encoding may yet come back as it is, and not as UTF-8.
    held: list[str] | None = [] if not confidence and _is_recoded(file, encoding) else None
    for lines in ready_chunks(_lines(file, encoding or "utf-8", plain, as_filter=confidence)):
        segments = segments_of(lines)
        translations = translator.translate_segments(segments, rate=confidence)
        written = written_lines(lines, segments, translations)
        if confidence:
            written = (
                f"{each.confidence:.3f}\t{line}" for each, line in zip(translations, written, strict=True)
            )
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
