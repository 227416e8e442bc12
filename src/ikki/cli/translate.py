"""`ikki translate`."""

from pathlib import Path
from typing import Annotated

import typer

from ikki.cli.filtering import translate_lines
from ikki.cli.options import (
    STARTER_HELP,
    Beam,
    Device,
    GlossaryEncoding,
    GlossaryFile,
    Mode,
    Raw,
    TeacherShare,
    Threads,
)
from ikki.cli.streams import STANDARD_STREAM, is_stream, refuse_overwriting, writing
from ikki.errors import IkkiError
from ikki.formats.decoding import read_document
from ikki.formats.documents import (
    document_format,
    earlier_translation,
    refuse_structured,
    translate_document,
)
from ikki.runtime.manifest import STARTER
from ikki.runtime.translator import Translator


def translate(
    file: Annotated[
        Path, typer.Argument(help="Plain text, or SRT, VTT, PO, XLIFF, TMX or HTML; - is standard input.")
    ] = STANDARD_STREAM,
    model: Annotated[
        Path, typer.Option(help="A model folder, such as RUN/model.", show_default=STARTER_HELP)
    ] = STARTER,
    out: Annotated[
        Path,
        typer.Option(
            "--out", "-o", help="Where to write. A PO, XLIFF or TMX file there keeps its translations."
        ),
    ] = STANDARD_STREAM,
    mode: Mode = "student",
    beam: Beam = 1,
    teacher_share: TeacherShare = None,
    confidence: Annotated[
        bool, typer.Option("--confidence", help="Start each line with its confidence and a tab.")
    ] = False,
    glossary: GlossaryFile = None,
    glossary_encoding: GlossaryEncoding = "utf-8",
    raw: Raw = False,
    plain: Annotated[
        bool, typer.Option("--plain", help="Read the input as plain text, whatever its name or content.")
    ] = False,
    threads: Threads = None,
    device: Device = "cpu",
    encoding: Annotated[
        str | None,
        typer.Option(
            help="The input's encoding, such as cp932.", show_default="the one it declares, or UTF-8"
        ),
    ] = None,
) -> None:
    """Translate a document, or text with one line out for each line in."""
    refuse_overwriting([file, *filter(None, [glossary])], out)
    form = None if plain else document_format(file)
    if not (form or plain):
        refuse_structured(str(file))
    if form and confidence:
        raise IkkiError("--confidence is for plain text: a document has no place for it")
    earlier = earlier_translation(out, form) if not is_stream(out) and out.exists() else None
    translator = Translator(
        model,
        mode,
        threads,
        beam=beam,
        teacher_share=teacher_share,
        raw=raw,
        glossary=glossary,
        glossary_encoding=glossary_encoding,
        device=device,
    )
    with writing(out) as output:
        if form:
            from ikki.formats.job import Job

            translator.need_text_handling("a document")
            job = Job(str(file), translator.source, translator.target, translator.translate_segments)
            output.write(translate_document(form, read_document(file), job, encoding, earlier))
        else:
            translate_lines(translator, file, output, encoding, plain, confidence)
