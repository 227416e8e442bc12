"""The input and output of the commands that translate or analyse text."""

import os
import shutil
import signal
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ikki.errors import IkkiError
from ikki.files import replacing
from ikki.text.lines import decode_lines, open_bytes, open_input

STANDARD_STREAM = Path("-")


def input_name(path: Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


def input_stream(path: Path) -> IO[bytes]:
    # Not `sys.stdin`: Python aborts if it exits while another thread is reading that.
    return open(sys.stdin.fileno(), "rb", closefd=False) if path == STANDARD_STREAM else open_input(path)


def input_lines(path: Path, encoding: str) -> Iterator[str]:
    return decode_lines(input_stream(path), input_name(path), encoding)


def _status(path: Path, descriptor: int) -> os.stat_result | None:
    """Of a regular file."""
    with suppress(OSError):
        status = os.fstat(descriptor) if path == STANDARD_STREAM else path.stat()
        return status if stat.S_ISREG(status.st_mode) else None
    return None


def refuse_overwriting(inputs: list[Path], out: Path) -> None:
    """A shell's redirections count too."""
    written = _status(out, 1)
    for read in (_status(path, 0) for path in inputs):
        if read and written and os.path.samestat(read, written):
            name = "standard output" if out == STANDARD_STREAM else out
            raise IkkiError(f"{name} is the input; name another file with -o")


def is_stream(path: Path) -> bool:
    """A pipe, a device or an open descriptor, such as /dev/stdout. It must be written to, not replaced."""
    for _ in range(40):  # links in a row, as the system allows
        if path.parent.resolve().name == "fd" and path.parent.resolve().parts[1] in ("dev", "proc"):
            return True
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return path == STANDARD_STREAM or (path.exists() and not path.is_file())


def _open_stream(path: Path) -> IO[bytes]:
    written = _status(path, 1)
    for descriptor in 1, 2:  # a second opening would not share the shell's place in the file
        own = _status(STANDARD_STREAM, descriptor)
        if path == STANDARD_STREAM or (written and own and os.path.samestat(written, own)):
            return open(descriptor, "wb", closefd=False)
    return path.open("ab")


def exit_on_signals() -> None:
    """Through the blocks that are open, so that they clean up."""
    for name in "SIGTERM", "SIGHUP":
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """A file is replaced only once all is written. Until then the text is in a file with no name."""
    if is_stream(path):
        with _open_stream(path) as stream:
            yield stream
        return
    from tempfile import TemporaryFile

    folder = path.resolve().parent
    if not folder.is_dir():
        raise IkkiError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise IkkiError(f"cannot write {path}: it, or its folder, is read-only")
    exit_on_signals()
    with TemporaryFile(dir=folder) as spool:
        yield spool
        spool.seek(0)
        with replacing(path) as temporary, open_bytes(temporary, "wb", path.suffix) as output:
            shutil.copyfileobj(spool, output)
