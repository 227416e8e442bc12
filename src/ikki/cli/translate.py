"""`ikki translate`."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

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
from ikki.cli.streams import STANDARD_STREAM, input_name, input_stream, is_stream, refuse_overwriting, writing
from ikki.errors import IkkiError
from ikki.formats.decoding import read_document
from ikki.formats.documents import (
    BILINGUAL,
    document_format,
    refuse_structured,
    refuse_structured_start,
    translate_document,
)
from ikki.formats.plain import segments_of, written_lines
from ikki.runtime.manifest import STARTER
from ikki.runtime.streaming import ready_chunks
from ikki.runtime.translator import Translator
from ikki.text.lines import BYTE_ORDER_MARK, whole_lines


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
    earlier = _earlier_translation(out, form)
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
            return
        for lines in ready_chunks(_lines(file, encoding or "utf-8", plain, as_filter=confidence)):
            segments = segments_of(lines)
            translations = translator.translate_segments(segments, rate=confidence)
            written = written_lines(lines, segments, translations)
            if confidence:
                written = (
                    f"{each.confidence:.3f}\t{line}" for each, line in zip(translations, written, strict=True)
                )
            output.write("".join(written).encode())
            output.flush()


def _earlier_translation(out: Path, form: str | None) -> tuple[str, bytes] | None:
    """What `out` holds, if that may be people's work."""
    if is_stream(out) or not out.exists() or (held := document_format(out)) not in BILINGUAL:
        return None
    if not (content := read_document(out)).strip():
        return None
    if held != form:
        raise IkkiError(
            f"{out} may hold translations, and the input is in another format; name another file with -o"
        )
    return str(out), content


def _lines(file: Path, encoding: str, plain: bool, as_filter: bool) -> Iterator[str]:
    """With their endings. A filter ends every answer with one, and starts with no byte-order mark."""
    unread = whole_lines(input_stream(file), input_name(file), encoding)
    first = list(islice(unread, 1))
    if first and not plain:
        refuse_structured_start(first[0], input_name(file))
    if file != STANDARD_STREAM and not as_filter:
        return chain(first, unread)
    lines = chain(filter(None, (line.removeprefix(BYTE_ORDER_MARK) for line in first)), unread)
    return (line if line.endswith("\n") else f"{line}\n" for line in lines)
