"""`ikki translate`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from ikki.cli.options import Encoding
from ikki.errors import IkkiError
from ikki.files import replacing
from ikki.runtime.streaming import ready_chunks
from ikki.runtime.translator import Translator
from ikki.text.lines import decode_lines, open_bytes, read_lines

_STANDARD_STREAM = Path("-")


def translate(
    model: Annotated[Path, typer.Option(help="A model folder, such as RUN/model.")],
    file: Annotated[
        Path, typer.Argument(help="One sentence a line; - is standard input.")
    ] = _STANDARD_STREAM,
    out: Annotated[Path, typer.Option("--out", "-o", help="Where to write, in UTF-8.")] = _STANDARD_STREAM,
    mode: Annotated[str, typer.Option(help="student or teacher.")] = "student",
    beam: Annotated[int, typer.Option(help="The teacher's beam size.")] = 1,
    threads: Annotated[int | None, typer.Option(help="Threads to use; every core by default.")] = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Translate text: one line out for each line in."""
    if file == _STANDARD_STREAM:
        # Not `sys.stdin`: Python aborts if it exits while another thread is reading that.
        lines = decode_lines(open(sys.stdin.fileno(), "rb", closefd=False), "standard input", encoding)  # noqa: SIM115
    else:
        lines = read_lines(file, encoding)
        if out.is_file() and out.samefile(file):
            raise IkkiError(f"{out} is the input; name another file with -o")
    translator = Translator(model, mode, threads, beam=beam)
    with _writing(out) as output:
        for chunk in ready_chunks(lines):
            output.write("".join(f"{line}\n" for line in translator.translate(chunk)).encode())
            output.flush()


@contextmanager
def _writing(path: Path) -> Iterator[IO[bytes]]:
    if path == _STANDARD_STREAM:
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():  # a pipe or a device must be written to, not replaced
        with path.open("wb") as output:
            yield output
    elif not path.parent.is_dir():
        raise IkkiError(f"cannot write {path}: there is no folder {path.parent}")
    else:
        with replacing(path.resolve()) as temporary, open_bytes(temporary, "wb", path.suffix) as output:
            yield output
