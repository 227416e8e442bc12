"""Reading text a line at a time, from plain or compressed files."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from ikki.errors import IkkiError

MAX_LINE_CHARACTERS = 1_000_000
BYTE_ORDER_MARK = "\ufeff"

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, which it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_DAMAGE = OSError, EOFError, lzma.LZMAError, zlib.error
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}


def open_bytes(path: Path, mode: str = "rb", suffix: str | None = None) -> IO[bytes]:
    """Open a file through the compression that its name, or else `suffix`, calls for."""
    return _OPENERS.get((suffix or path.suffix).lower(), open)(path, mode)


def plain_suffix(path: Path) -> str:
    """The ending of a name in lower case, less that of any compression."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


def read_chunks(stream: IO[bytes], name: str, size: int) -> Iterator[bytes]:
    try:
        with stream:
            yield from iter(lambda: stream.read(size), b"")
    except _DAMAGE as error:
        raise IkkiError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None


def check_encoding(encoding: str) -> str:
    """Return the codec that reads `encoding`. For UTF-8, that is the one that skips a byte-order mark."""
    try:
        "".encode(encoding)
    except LookupError:
        raise IkkiError(f"{encoding!r} is not a known text encoding; try utf-8, utf-16 or cp932") from None
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


class EncodingError(IkkiError):
    def __init__(
        self, name: str, encoding: str, option: str = "--encoding, or with `encoding` in the recipe"
    ):
        super().__init__(
            f"{name} is not {encoding} text. Name its encoding with {option} "
            "(utf-16, shift_jis and cp932 are common)"
        )


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a byte-order mark declares."""
    return next((encoding for mark, encoding in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)


def decode_text(content: bytes, name: str, encoding: str) -> str:
    try:
        text = content.decode(check_encoding(encoding))
    except UnicodeError:
        raise EncodingError(name, encoding) from None
    if "\0" in text:
        raise EncodingError(name, encoding)
    return text


def split_ending(line: str) -> tuple[str, str]:
    text = line.removesuffix("\n").removesuffix("\r")
    return text, line[len(text) :]


def whole_lines(stream: IO[bytes], name: str, encoding: str = "utf-8") -> Iterator[str]:
    """Yield each line with its ending. Only LF ends a line: a stray CR or U+2028 would misalign text.

    A byte-order mark overrules `encoding`. That of UTF-8 stays at the start of the first line.
    """
    codec = check_encoding(encoding)
    with stream:
        try:
            buffered: Any = stream if hasattr(stream, "peek") else io.BufferedReader(stream)
            marked = marked_encoding(buffered.peek(4))
            text = io.TextIOWrapper(buffered, encoding=marked or codec, newline="\n")
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 3), ""), 1):
                if number == 1 and not line.endswith("\n") and line.count("\r") > 1:
                    raise IkkiError(f"{name} ends its lines with CR alone; save it with LF or CRLF")
                if "\0" in line:  # UTF-16 with no byte-order mark can pass for UTF-8
                    raise EncodingError(name, encoding)
                if len(line) > MAX_LINE_CHARACTERS and len(split_ending(line)[0]) > MAX_LINE_CHARACTERS:
                    raise IkkiError(
                        f"{name}, line {number}: over the limit of {MAX_LINE_CHARACTERS:,} characters"
                    )
                yield line
        except UnicodeError:
            raise EncodingError(name, marked or encoding) from None
        except _DAMAGE as error:
            raise IkkiError(f"{name} is damaged or cannot be read: {error}") from None


def decode_lines(stream: IO[bytes], name: str, encoding: str = "utf-8") -> Iterator[str]:
    """Yield each line without its ending, or a byte-order mark."""
    lines = whole_lines(stream, name, encoding)
    first = (line for marked in islice(lines, 1) if (line := marked.removeprefix(BYTE_ORDER_MARK)))
    return (line.removesuffix("\n").removesuffix("\r") for line in chain(first, lines))


def open_input(path: Path) -> IO[bytes]:
    try:
        return open_bytes(path)
    except OSError as error:
        raise IkkiError(f"cannot read {path}: {error.strerror}") from None


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    return decode_lines(open_input(path), str(path), encoding)


def check_aligned(counts: dict[Path, int]) -> None:
    """Refuse files that should match line for line and do not."""
    if len(set(counts.values())) > 1:
        sizes = ", but ".join(f"{path} has {count} lines" for path, count in counts.items())
        raise IkkiError(f"these files must match line for line: {sizes}")
