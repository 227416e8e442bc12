"""`ikki check`."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer

from ikki.cli.options import GlossaryEncoding, GlossaryFile, Protect

logger = logging.getLogger(__name__)


def check(
    source: Annotated[Path, typer.Argument(help="The source file or folder, or a file with both languages.")],
    target: Annotated[Path | None, typer.Argument(help="Its translation.", show_default=False)] = None,
    source_language: Annotated[
        str | None, typer.Option("--source", help="The source language, if the files do not name it.")
    ] = None,
    target_language: Annotated[
        str | None, typer.Option("--target", help="The target language, if the files do not name it.")
    ] = None,
    glossary: GlossaryFile = None,
    glossary_encoding: GlossaryEncoding = "utf-8",
    protect: Protect = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="CHECK[:KEYS]", help="Such as length, or numbers:legal.*. Repeatable."),
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="For files that declare none, such as cp932.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the faults as a JSON list.")] = False,
) -> None:
    """Check anyone's translations: codes, plurals, numbers, terms, lengths and missing keys."""
    from ikki.localise import checking

    found = checking.check(
        source,
        target,
        source_language=source_language,
        target_language=target_language,
        glossary=glossary,
        glossary_encoding=glossary_encoding,
        protect=protect or (),
        ignore=ignore or (),
        encoding=encoding,
    )
    if as_json:
        print(json.dumps([each._asdict() for each in found], indent=2, ensure_ascii=False))
    else:
        print(*found, sep="\n", end="\n" * bool(found), flush=True)
    logger.info("Faults: %s", f"{len(found):,}" if found else "none")
    raise typer.Exit(bool(found))
