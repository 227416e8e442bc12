"""A document as training text: its pairs, or its lines in one language."""

import codecs
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ikki.errors import IkkiError
from ikki.formats.decoding import read_document
from ikki.formats.documents import read_entries, translate_document
from ikki.formats.recognising import (
    BILINGUAL,
    KEYED,
    document_format,
    format_module,
    refuse_structured,
)
from ikki.text.lines import plain_suffix
from ikki.text.segments import Segment, Translation

if TYPE_CHECKING:
    from ikki.formats.entries import Entry


def _asked(encoding: str) -> str | None:
    """A recipe's default leaves the choice to the document."""
    return None if codecs.lookup(encoding).name == "utf-8" else encoding


def _entry_pairs(
    form: str,
    paths: list[Path],
    languages: tuple[str, str],
    encoding: str,
    counts: "Callable[[Entry], bool] | None" = None,
) -> Iterator[tuple[str, str]]:
    source, *target = ((str(path), read_document(path)) for path in paths)
    found = read_entries(form, source, next(iter(target), None), languages, _asked(encoding))
    for entry in found.entries if counts else ():
        entry.finished &= bool(counts and counts(entry))
    return format_module("training_pairs").entry_pairs(found.entries, languages)


def document_pairs(
    path: Path,
    languages: tuple[str, str],
    encoding: str,
    target: Path | None = None,
    counts: "Callable[[Entry], bool] | None" = None,
) -> Iterator[tuple[str, str]] | None:
    """Of a bilingual file, or of a keyed file and its `target`. None for a table, or for two of plain text.

    A unit with no finished translation has an empty side, as has a key that `counts` turns down.
    """
    form = document_format(path)
    if target:
        if (other := document_format(target)) not in KEYED and form not in KEYED:
            return None
        if not form or other != form:
            raise IkkiError(f"{path} and {target} must be in one format, to be paired by key")
        pairs = _entry_pairs(form, [path, target], languages, encoding, counts)
    elif form == "xcstrings":
        pairs = _entry_pairs(form, [path], languages, encoding)
    elif form in BILINGUAL:
        pairs = format_module(form).pairs(path, languages, _asked(encoding))
    elif form in KEYED:
        raise IkkiError(f"{path} holds one language; name it and its translation as `source` and `target`")
    else:
        if plain_suffix(path) not in (".csv", ".tsv"):
            advice = "Save its pairs as CSV, TSV, TMX, XLIFF or PO"
            refuse_structured(str(path), advice)
            if form in ("markdown", "docx"):
                raise IkkiError(f"{path} is a document in one language. {advice}")
        return None
    return format_module("training_pairs").sentence_pairs(pairs, languages)


def document_lines(path: Path, tag: str, encoding: str, is_source: bool) -> Iterator[str] | None:
    """A document's text in one language. None for plain text."""
    if (form := document_format(path)) is None:
        refuse_structured(str(path), "If it is one sentence a line, give it the ending .txt")
        return None
    if form in (*KEYED, "xcstrings"):
        lines = (line for line, _ in _entry_pairs(form, [path], (tag, tag), encoding))
    elif form in BILINGUAL:
        lines = format_module(form).texts(path, tag, _asked(encoding), is_source)
    else:
        lines = (
            format_module("training_pairs").coded_lines(each, [])[0]
            for each in _segments(form, path, tag, encoding)
        )
    return (
        line
        for line, _ in format_module("training_pairs").sentence_pairs(
            ((each, "") for each in lines), (tag, tag)
        )
    )


def _segments(form: str, path: Path, tag: str, encoding: str) -> list[Segment]:
    from ikki.formats.job import Job

    found: list[Segment] = []

    def record(segments: list[Segment]) -> list[Translation]:
        found.extend(segments)
        return [Translation([(segment, 1.0)]) for segment in segments]

    translate_document(
        form, read_document(path), Job(str(path), tag, tag, record, only_reads=True), _asked(encoding)
    )
    return found
