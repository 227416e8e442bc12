"""The kinds of document that ikki translates and trains on, by the ending of their names."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ikki.errors import IkkiError
from ikki.text.lines import plain_suffix

if TYPE_CHECKING:
    from ikki.formats.job import Job

MAX_DOCUMENT_BYTES = 100_000_000

# Each names a module, which is loaded only for a file of its kind.
FORMATS = {
    **dict.fromkeys([".srt", ".vtt"], "subtitles"),
    **dict.fromkeys([".po", ".pot"], "po"),
    **dict.fromkeys([".xlf", ".xliff"], "xliff"),
    ".tmx": "tmx",
    **dict.fromkeys([".html", ".htm"], "html"),
}
_BILINGUAL = "po", "xliff", "tmx"


def document_format(path: Path) -> str | None:
    return FORMATS.get(plain_suffix(path))


def translate_document(form: str, job: "Job") -> bytes:
    """The result is in UTF-8."""
    if len(job.content) > MAX_DOCUMENT_BYTES:
        raise IkkiError(f"{job.name} is over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB for a document")
    return import_module(f"ikki.formats.{form}").translate(job)


def document_pairs(path: Path, languages: tuple[str, str], encoding: str) -> Iterator[tuple[str, str]] | None:
    """None for a file of another kind. A unit with no finished translation has an empty side."""
    form = document_format(path)
    return (
        import_module(f"ikki.formats.{form}").pairs(path, languages, encoding) if form in _BILINGUAL else None
    )
