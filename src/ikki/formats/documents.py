"""Reading and translating a document of any format, and keeping what its earlier translation holds."""

import codecs
import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING

from ikki.errors import IkkiError
from ikki.formats.decoding import decode_document, ends_lines_with_cr, read_document, with_line_feeds
from ikki.formats.recognising import (
    BILINGUAL,
    KEYED,
    document_format,
    format_module,
)
from ikki.text.lines import marked_encoding, plain_suffix

if TYPE_CHECKING:
    from ikki.formats.entries import Entries, File
    from ikki.formats.job import Job
    from ikki.formats.resource import Resource

_BILINGUAL_SIGNS = {
    "po": r'(?m)^msgid\s*"',
    "xliff": r"<(?:\w+:)?xliff\b",
    "tmx": r"<tmx\b",
    "xcstrings": '"sourceLanguage"',
}
_WIDE_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}

logger = logging.getLogger(__name__)


def earlier_translation(path: Path, form: str | None) -> tuple[str, bytes] | None:
    """What the file that is about to be replaced holds, if that may be people's work."""
    held = document_format(path) or document_format(path.resolve())
    if form == "android" and not held and plain_suffix(path) == ".xml":  # too damaged to show its kind
        held = form
    if form in KEYED and not held:
        return None
    if held not in BILINGUAL + KEYED and (held or form not in BILINGUAL):
        return None
    content = read_document(path)
    start = content[:100_000].decode(marked_encoding(content) or "latin-1", errors="ignore")
    if not content.strip() or not (held or re.search(_BILINGUAL_SIGNS[str(form)], start)):
        return None
    if held and held != form:
        raise IkkiError(
            f"{path} may hold translations, and the input is in another format; name another file with -o"
        )
    return str(path), content


def _text(form: str, content: bytes, name: str, encoding: str | None) -> str:
    """`encoding` overrules what the document declares, except in XML, which must declare it."""
    if form == "po":
        return format_module(form).decoded(content, name, encoding)
    declared = getattr(format_module(form), "declared_encoding", lambda _: None)(content)
    if form not in ("xliff", "tmx", "android"):
        return decode_document(content, name, encoding or declared)
    try:
        return decode_document(content, name, declared)
    except IkkiError:
        raise IkkiError(
            f"{name} is not {declared} text; its XML declaration must name its encoding"
        ) from None


def _resource(
    form: str, file: "File", language: str, encoding: str | None, like: "Resource | None" = None
) -> "Resource":
    name, content = file
    return format_module(form).Reader(
        with_line_feeds(_text(form, content, name, encoding)), name, language, like
    )


def _is_blank(content: bytes) -> bool:
    return not content.decode(marked_encoding(content) or "latin-1", errors="replace").strip("\ufeff \t\r\n")


def _target_encoding(content: bytes, encoding: str | None, like: "Resource") -> str | None:
    """`encoding` is that of people's files. ikki writes UTF-8, so one folder may hold both."""
    if content.isascii():
        return encoding if like.keeps_encoding else None
    return None if content.decode(errors="ignore").encode() == content else encoding


def _target_resource(
    form: str, file: "File", language: str, encoding: str | None, like: "Resource"
) -> "Resource":
    return _resource(form, file, language, encoding and _target_encoding(file[1], encoding, like), like)


def read_entries(
    form: str,
    source: "File",
    target: "File | None" = None,
    languages: tuple[str, str] = ("", ""),
    encoding: str | None = None,
) -> "Entries":
    """Of a bilingual file, or of a keyed file with its translation. An empty language is not checked."""
    if form not in KEYED:
        text = with_line_feeds(_text(form, source[1], source[0], encoding))
        return format_module(form).entries(text, source[0], languages)
    ours = _resource(form, source, languages[0], encoding)
    has_text = target is not None and not _is_blank(target[1])
    theirs = _target_resource(form, target, languages[1], encoding, ours) if target and has_text else None
    return format_module("keyed").entries(ours, theirs)


def _advised(error: IkkiError, earlier_name: str) -> IkkiError:
    advice = "It may hold people's work, so it stays; name another file with -o"
    return IkkiError(f"{error}. {advice}") if str(error).startswith(earlier_name) else error


def _translate_keyed(
    form: str, content: bytes, job: "Job", encoding: str | None, earlier: "File | None"
) -> bytes:
    """An earlier translation keeps its encoding, so that what is not edited keeps its bytes."""
    base = source = _resource(form, (job.name, content), job.source, encoding)
    if earlier and not _is_blank(earlier[1]):
        try:
            base, content = _target_resource(form, earlier, job.target, encoding, source), earlier[1]
            encoding = encoding and _target_encoding(content, encoding, source)
            translated = format_module("keyed").update(source, base, job)
        except IkkiError as error:
            raise _advised(error, earlier[0]) from None
    else:
        translated = format_module("keyed").translate(source, job)
    if translated == base.text:
        return content
    if b"\r" in content and b"\n" not in content:
        translated = translated.replace("\n", "\r")
    if base is not source and (codec := _WIDE_MARKS.get(content[:2])):
        return content[:2] + translated.encode(codec)
    if base.keeps_encoding and encoding and not marked_encoding(content):
        return base.encoded(translated, encoding)
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    return mark + getattr(format_module(form), "declare_utf8", str)(translated).encode()


def translate_document(
    form: str,
    content: bytes,
    job: "Job",
    encoding: str | None = None,
    earlier: tuple[str, bytes] | None = None,
) -> bytes:
    """The result is in UTF-8, unless nothing changes. `earlier` is a file whose translations must stay."""
    if form in KEYED:
        return _translate_keyed(form, content, job, encoding, earlier)
    if form == "docx":
        return format_module(form).translate_package(content, job)
    module, text = format_module(form), _text(form, content, job.name, encoding)
    newline = "\r" if form != "plain" and ends_lines_with_cr(text) else "\n"
    merged = text = text.replace(newline, "\n")
    versions = {text: content}
    if earlier:
        name, old_content = earlier
        try:
            versions[old := with_line_feeds(_text(form, old_content, name, None))] = old_content
            merged = module.merge(text, old, job, name)
        except IkkiError as error:
            raise _advised(error, name) from None
    translated = module.translate(merged, job)
    if translated == text and not (earlier or job.only_reads):
        logger.info("%s has nothing to translate from %s, and is copied as it is", job.name, job.source)
    if translated in versions:
        return versions[translated]
    translated = getattr(module, "declare_utf8", str)(translated).replace("\n", newline)
    # A page may have no other sign of its encoding.
    marked = marked_encoding(content) == "utf-8" or (marked_encoding(content) and form == "html")
    return (codecs.BOM_UTF8 if marked else b"") + translated.encode()
