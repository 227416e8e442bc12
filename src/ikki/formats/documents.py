"""The kinds of document that ikki translates and trains on, by the ending of their names.

A format is a module with `translate(text, job)`. It may have `declared_encoding` and `declare_utf8` too, and
one that holds two languages has `merge`, `entries`, `pairs` and `texts`. A keyed format, whose files hold one
language each, has only a `Reader`.
"""

import codecs
import logging
import re
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from ikki.errors import IkkiError
from ikki.formats.decoding import decode_document, ends_lines_with_cr, read_document, with_line_feeds
from ikki.text.lines import marked_encoding, open_input, plain_suffix, read_chunks
from ikki.text.segments import Segment, Translation

if TYPE_CHECKING:
    from ikki.formats.entries import Entries, Entry, File
    from ikki.formats.job import Job
    from ikki.formats.resource import Resource

# Each names a module, which is loaded only for a file of its kind.
FORMATS = {
    **dict.fromkeys([".srt", ".vtt"], "subtitles"),
    **dict.fromkeys([".po", ".pot"], "po"),
    **dict.fromkeys([".xlf", ".xliff", ".sdlxliff", ".mqxliff"], "xliff"),
    ".tmx": "tmx",
    **dict.fromkeys([".html", ".htm", ".xhtml", ".shtml"], "html"),
    **dict.fromkeys([".json", ".jsonc", ".arb"], "json"),
    ".strings": "apple",
    ".xcstrings": "xcstrings",
    **dict.fromkeys([".yml", ".yaml"], "yaml"),
    ".properties": "properties",
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    ".docx": "docx",
}
BILINGUAL = "po", "xliff", "tmx", "xcstrings"
KEYED = "json", "android", "apple", "yaml", "properties"

_UNSUPPORTED = {
    f".{suffix}": kind
    for kind, suffixes in {
        "JSON of a kind that ikki does not know": "json5 jsonl ndjson ipynb",
        "Markdown with JSX": "mdx",
        "a CSV or TSV table": "csv tsv",
        "an Office file": "doc docm xls xlsx xlsm ppt pptx odt ods odp rtf",
        "XML of a kind that ikki does not know": "xml resx resw stringsdict plist svg ttml dfxp dita xaml",
        "an app's resource file": "ftl ini toml",
        "a marked-up document": "rst adoc tex pdf epub",
        "a template or a program": "php vue svelte erb ejs jinja j2 jsp hbs twig liquid cshtml js jsx py",
        "a subtitle format that ikki does not know": "ass ssa sbv",
    }.items()
    for suffix in suffixes.split()
}
# Lines that no sentence has: those that count as a file's first, and those that count anywhere near it.
_FIRST_LINES = {
    r"<\?xml\s|<(?:xliff|tmx)\s+version": "XML",
    r"(?i:<!doctype html|<html[\s>])": "HTML",
    r"WEBVTT(?:\s|$)|\[Script Info\]$": "a subtitle file",
    r"""[{\[]$|\[?\{\s*"[^"]*"\s*:|\["[^"]*"(?:,|\]$)""": "JSON",
    r"PK\x03\x04|%PDF-|\{\\rtf": "an Office file or a PDF",
}
_EARLY_LINES = {'msgid "': "a PO file", r"[\d:]{8},\d{3} --> ": "a subtitle file"}
_EARLY_LINE_COUNT = 50
_BILINGUAL_SIGNS = {
    "po": r'(?m)^msgid\s*"',
    "xliff": r"<(?:\w+:)?xliff\b",
    "tmx": r"<tmx\b",
    "xcstrings": '"sourceLanguage"',
}
_WIDE_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_XML_ROOT = re.compile(r"(?:[^<]++|<!--.*?-->|<[?!](?!--))*+<(?:\w+:)?([\w-]+)", re.DOTALL)
_XML_FORMATS = {"xliff": "xliff", "tmx": "tmx", "html": "html", "resources": "android"}
_PLAIN_ADVICE = "To translate its lines as they are, with no regard for its structure, add --plain"

logger = logging.getLogger(__name__)


def _module(form: str) -> ModuleType:
    return import_module(f"ikki.formats.{form}")


def refuse_structured(name: str, advice: str = _PLAIN_ADVICE) -> None:
    """Reading such a file line by line would garble it."""
    if kind := _UNSUPPORTED.get(plain_suffix(Path(name))):
        raise IkkiError(f"{name} is {kind}, which ikki cannot read yet. {advice}")


def unstructured(lines: Iterator[str], name: str) -> Iterator[str]:
    """The same lines. Refuses them, as they come, if they show a format that the name does not."""
    signs = _FIRST_LINES | _EARLY_LINES
    for line in islice(lines, _EARLY_LINE_COUNT):
        start = line[:200].lstrip("\ufeff").strip()
        if start[:1] in "<W[{P%m0" and (
            kind := next((signs[each] for each in signs if re.match(each, start)), None)
        ):
            raise IkkiError(
                f"{name} reads as {kind} does, but has no name of a format that ikki knows. {_PLAIN_ADVICE}"
            )
        signs = _EARLY_LINES if start else signs
        yield line
    yield from lines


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


def document_format(path: Path) -> str | None:
    """None for any other file. One that ends in `.xml` goes by its outermost element."""
    if plain_suffix(path) != ".xml" or not path.is_file():
        return FORMATS.get(plain_suffix(path))
    return content_format(path.name, next(read_chunks(open_input(path), str(path), 10_000), b""))


def content_format(name: str, start: bytes) -> str | None:
    """The same for a file that is not on disk."""
    if (suffix := plain_suffix(Path(name))) != ".xml":
        return FORMATS.get(suffix)
    root = _XML_ROOT.match(start[:10_000].decode(marked_encoding(start) or "latin-1", errors="ignore"))
    return _XML_FORMATS.get(root[1]) if root else None


def _text(form: str, content: bytes, name: str, encoding: str | None) -> str:
    """`encoding` overrules what the document declares, except in XML, which must declare it."""
    if form == "po":
        return _module(form).decoded(content, name, encoding)
    declared = getattr(_module(form), "declared_encoding", lambda _: None)(content)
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
    return _module(form).Reader(with_line_feeds(_text(form, content, name, encoding)), name, language, like)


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
        return _module(form).entries(text, source[0], languages)
    ours = _resource(form, source, languages[0], encoding)
    has_text = target is not None and not _is_blank(target[1])
    theirs = _target_resource(form, target, languages[1], encoding, ours) if target and has_text else None
    return _module("keyed").entries(ours, theirs)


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
            translated = _module("keyed").update(source, base, job)
        except IkkiError as error:
            raise _advised(error, earlier[0]) from None
    else:
        translated = _module("keyed").translate(source, job)
    if translated == base.text:
        return content
    if b"\r" in content and b"\n" not in content:
        translated = translated.replace("\n", "\r")
    if base is not source and (codec := _WIDE_MARKS.get(content[:2])):
        return content[:2] + translated.encode(codec)
    if base.keeps_encoding and encoding and not marked_encoding(content):
        return base.encoded(translated, encoding)
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    return mark + getattr(_module(form), "declare_utf8", str)(translated).encode()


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
        return _module(form).translate_package(content, job)
    module, text = _module(form), _text(form, content, job.name, encoding)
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
    return _module("training_pairs").entry_pairs(found.entries, languages)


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
        pairs = _module(form).pairs(path, languages, _asked(encoding))
    elif form in KEYED:
        raise IkkiError(f"{path} holds one language; name it and its translation as `source` and `target`")
    else:
        if plain_suffix(path) not in (".csv", ".tsv"):
            advice = "Save its pairs as CSV, TSV, TMX, XLIFF or PO"
            refuse_structured(str(path), advice)
            if form in ("markdown", "docx"):
                raise IkkiError(f"{path} is a document in one language. {advice}")
        return None
    return _module("training_pairs").sentence_pairs(pairs, languages)


def document_lines(path: Path, tag: str, encoding: str, is_source: bool) -> Iterator[str] | None:
    """A document's text in one language. None for plain text."""
    if (form := document_format(path)) is None:
        refuse_structured(str(path), "If it is one sentence a line, give it the ending .txt")
        return None
    if form in (*KEYED, "xcstrings"):
        lines = (line for line, _ in _entry_pairs(form, [path], (tag, tag), encoding))
    elif form in BILINGUAL:
        lines = _module(form).texts(path, tag, _asked(encoding), is_source)
    else:
        lines = (
            _module("training_pairs").coded_lines(each, [])[0]
            for each in _segments(form, path, tag, encoding)
        )
    return (
        line
        for line, _ in _module("training_pairs").sentence_pairs(((each, "") for each in lines), (tag, tag))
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
