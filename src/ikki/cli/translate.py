"""`ikki translate`."""

from pathlib import Path
from typing import Annotated

import typer

from ikki.cli.options import Encoding
from ikki.cli.streams import STANDARD_STREAM, input_lines, writing
from ikki.errors import IkkiError
from ikki.runtime.streaming import ready_chunks
from ikki.runtime.translator import Translator


def translate(
    model: Annotated[Path, typer.Option(help="A model folder, such as RUN/model.")],
    file: Annotated[Path, typer.Argument(help="One sentence a line; - is standard input.")] = STANDARD_STREAM,
    out: Annotated[Path, typer.Option("--out", "-o", help="Where to write, in UTF-8.")] = STANDARD_STREAM,
    mode: Annotated[str, typer.Option(help="student or teacher.")] = "student",
    beam: Annotated[int, typer.Option(help="The beam size, for an autoregressive mode.")] = 1,
    threads: Annotated[int | None, typer.Option(help="Threads to use; every core by default.")] = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Translate text: one line out for each line in."""
    lines = input_lines(file, encoding)
    if file.is_file() and out.is_file() and out.samefile(file):
        raise IkkiError(f"{out} is the input; name another file with -o")
    translator = Translator(model, mode, threads, beam=beam)
    with writing(out) as output:
        for chunk in ready_chunks(lines):
            output.write("".join(f"{line}\n" for line in translator.translate(chunk)).encode())
            output.flush()
