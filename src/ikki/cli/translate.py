"""`ikki translate`."""

from pathlib import Path
from typing import Annotated

import typer

from ikki.cli.options import (
    STARTER_HELP,
    Beam,
    Device,
    Encoding,
    GlossaryEncoding,
    GlossaryFile,
    Mode,
    Raw,
    TeacherShare,
    Threads,
)
from ikki.cli.streams import STANDARD_STREAM, input_lines, writing
from ikki.errors import IkkiError
from ikki.formats.documents import MAX_DOCUMENT_BYTES, document_format, translate_document
from ikki.runtime.manifest import STARTER
from ikki.runtime.passages import PassageTranslator
from ikki.runtime.streaming import ready_chunks
from ikki.runtime.translator import translate_lines
from ikki.text.lines import read_bytes


def translate(
    file: Annotated[
        Path, typer.Argument(help="Plain text, or SRT, VTT, PO, XLIFF, TMX or HTML; - is standard input.")
    ] = STANDARD_STREAM,
    model: Annotated[
        Path, typer.Option(help="A model folder, such as RUN/model.", show_default=STARTER_HELP)
    ] = STARTER,
    out: Annotated[Path, typer.Option("--out", "-o", help="Where to write, in UTF-8.")] = STANDARD_STREAM,
    mode: Mode = "student",
    beam: Beam = 1,
    teacher_share: TeacherShare = None,
    confidence: Annotated[
        bool, typer.Option("--confidence", help="Start each line with its confidence and a tab.")
    ] = False,
    glossary: GlossaryFile = None,
    glossary_encoding: GlossaryEncoding = "utf-8",
    raw: Raw = False,
    threads: Threads = None,
    device: Device = "cpu",
    encoding: Encoding = "utf-8",
) -> None:
    """Translate a document, or text with one line out for each line in."""
    for given in filter(None, [file, glossary]):
        if given.is_file() and out.is_file() and out.samefile(given):
            raise IkkiError(f"{out} is the input; name another file with -o")
    translator = PassageTranslator(
        model, mode, threads, beam, teacher_share, raw, glossary, glossary_encoding, device
    )
    with writing(out) as output:
        if form := document_format(file):
            if confidence:
                raise IkkiError("--confidence is for plain text: a document has no place for it")
            output.write(_document(translator, form, file, encoding))
            return
        for chunk in ready_chunks(input_lines(file, encoding)):
            rated = translate_lines(translator, chunk, confidence)
            lines = (f"{sure:.3f}\t{text}\n" if confidence else f"{text}\n" for text, sure in rated)
            output.write("".join(lines).encode())
            output.flush()


def _document(translator: PassageTranslator, form: str, file: Path, encoding: str) -> bytes:
    from ikki.formats.job import Job

    translator.need_slots("a document")
    content = read_bytes(file, MAX_DOCUMENT_BYTES + 1)
    job = Job(str(file), content, translator.source, translator.target, translator.translate, encoding)
    return translate_document(form, job)
