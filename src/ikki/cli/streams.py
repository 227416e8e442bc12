"""The input and output of the commands that work a line at a time."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ikki.errors import IkkiError
from ikki.files import replacing
from ikki.text.lines import decode_lines, open_bytes, read_lines

STANDARD_STREAM = Path("-")


def input_name(path: Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


def input_lines(path: Path, encoding: str) -> Iterator[str]:
    if path != STANDARD_STREAM:
        return read_lines(path, encoding)
    # Not `sys.stdin`: Python aborts if it exits while another thread is reading that.
    return decode_lines(open(sys.stdin.fileno(), "rb", closefd=False), input_name(path), encoding)


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():  # a pipe or a device must be written to, not replaced
        with path.open("wb") as output:
            yield output
    elif not path.parent.is_dir():
        raise IkkiError(f"cannot write {path}: there is no folder {path.parent}")
    else:
        with replacing(path.resolve()) as temporary, open_bytes(temporary, "wb", path.suffix) as output:
            yield output
