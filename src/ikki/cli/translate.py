"""`ikki translate`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ikki.cli.filtering import translate_lines
from ikki.cli.options import (
    STARTER_HELP,
    Beam,
    Device,
    GlossaryEncoding,
    GlossaryFile,
    MemoryPaths,
    Mode,
    Protect,
    Raw,
    TeacherShare,
    Threads,
)
from ikki.cli.streams import (
    STANDARD_STREAM,
    exit_on_signals,
    input_name,
    is_stream,
    refuse_overwriting,
    writing,
)
from ikki.errors import IkkiError
from ikki.formats.documents import earlier_translation
from ikki.formats.recognising import BILINGUAL, KEYED, document_format, refuse_structured
from ikki.runtime.manifest import STARTER
from ikki.runtime.translator import Translator

if TYPE_CHECKING:
    from ikki.localise.updating import Report

_NAMED_FILES = 5

logger = logging.getLogger(__name__)


def translate(
    file: Annotated[
        Path, typer.Argument(help="Plain text, a document, a locale file or a folder; - is standard input.")
    ] = STANDARD_STREAM,
    model: Annotated[
        Path, typer.Option(help="A model folder, such as RUN/model.", show_default=STARTER_HELP)
    ] = STARTER,
    out: Annotated[
        Path,
        typer.Option(
            "--out", "-o", help="The file or folder to write. A locale file there is brought up to date."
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
    memory: MemoryPaths = None,
    protect: Protect = None,
    review: Annotated[
        Path | None, typer.Option(help="List the machine's lines, worst first, in this CSV or HTML file.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count what would be translated, and write nothing.")
    ] = False,
    redo: Annotated[
        bool, typer.Option("--redo", help="Translate again all that is still the machine's.")
    ] = False,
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
    """Translate a document or a folder, or text with one line out for each line in."""
    is_folder, to_stream = file.is_dir(), is_stream(out) and not out.is_dir()
    form = None if plain or is_folder else document_format(file)
    if is_folder and (to_stream or plain):
        raise IkkiError(
            f"{file} is a folder: " + ("--plain is for one file" if plain else "name another with -o")
        )
    if out.is_dir() and not is_folder:
        if file == STANDARD_STREAM:
            raise IkkiError(f"{out} is a folder; name a file with -o")
        out /= file.with_suffix(".po").name if file.suffix.lower() == ".pot" else file.name
    tables = [each for each in memory or () if not each.is_file() or document_format(each) not in BILINGUAL]
    # A string catalogue holds every language, so it alone is updated in place.
    refuse_overwriting(
        [*[file] * (form != "xcstrings" or to_stream), *filter(None, [glossary]), *tables], out
    )
    if not (form or plain or is_folder):
        refuse_structured(str(file))
    if (form or is_folder) and confidence:
        raise IkkiError("--confidence is for plain text: a document has no place for it. Use --review")
    if not (form or is_folder or to_stream) and out.exists():
        earlier_translation(out, None)  # refuses to replace people's work with plain text
    if review and review.resolve() == out.resolve():
        raise IkkiError(f"the review queue needs a file of its own, and {review} is not one")
    translator = Translator(
        model,
        mode,
        threads,
        beam=beam,
        teacher_share=teacher_share,
        raw=raw,
        glossary=glossary,
        glossary_encoding=glossary_encoding,
        memory=memory or (),
        protect=protect or (),
        device=device,
    )
    if (is_folder or form) and not to_stream:
        exit_on_signals()
        report = translator.translate_files(
            file, out, review=review, dry_run=dry_run, redo=redo, encoding=encoding
        )
    elif form or review or dry_run:
        with translator.updating(review, dry_run, redo, encoding) as updater:
            if form:
                translator.need_text_handling("a document")
            if dry_run and file == STANDARD_STREAM:
                raise IkkiError("--dry-run needs a file or a folder")
            if dry_run:
                updater.translation(file, form or "plain")
                updater.report.written += [out] * (not to_stream)
            else:
                with writing(out) as output:
                    if form:
                        output.write(updater.translation(file, form))
                    else:
                        watch = updater.line_watcher(input_name(file) if to_stream else str(out))
                        translate_lines(translator, file, output, encoding, plain, confidence, watch)
        report = updater.report
    else:
        with writing(out) as output:
            return translate_lines(translator, file, output, encoding, plain, confidence)
    if dry_run:
        print(_summary(report, "to translate", "to write"))
    elif is_folder or (form in (*KEYED, *BILINGUAL) and not to_stream):
        logger.info("%s", _summary(report, "translated", "written"))
    raise typer.Exit(bool(report.failed))


def _summary(report: "Report", translated: str, written: str) -> str:
    def counted(always: dict[str, int], others: dict[str, int]) -> str:
        return ", ".join(f"{n:,} {what}" for what, n in (always | others).items() if n or what in always)

    strings = counted(
        {translated: report.translated},
        {
            "from the memory": report.from_memory,
            "kept": report.kept,
            "outdated": report.outdated,
            "removed": report.removed,
        },
    )
    files = counted(
        {written: len(report.written)},
        {"left as people's": len(report.left), "failed": len(report.failed), "skipped": len(report.skipped)},
    )
    names = ", ".join(
        [*map(str, report.skipped[:_NAMED_FILES]), *["..."] * (len(report.skipped) > _NAMED_FILES)]
    )
    return f"Strings: {strings}. Files: {files}" + (f" ({names})." if names else ".")
