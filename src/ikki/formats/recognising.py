"""Which format a file is in: by the ending of its name or, failing that, by how it starts.

A format is a module with `translate(text, job)`. It may have `declared_encoding` and `declare_utf8` too, and
one that holds two languages has `merge`, `entries`, `pairs` and `texts`. A keyed format, whose files hold one
language each, has only a `Reader`.
"""

import re
from collections.abc import Iterator
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from ikki.errors import IkkiError
from ikki.text.lines import marked_encoding, open_input, plain_suffix, read_chunks

if TYPE_CHECKING:
    pass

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
_XML_ROOT = re.compile(r"(?:[^<]++|<!--.*?-->|<[?!](?!--))*+<(?:\w+:)?([\w-]+)", re.DOTALL)
_XML_FORMATS = {"xliff": "xliff", "tmx": "tmx", "html": "html", "resources": "android"}
_PLAIN_ADVICE = "To translate its lines as they are, with no regard for its structure, add --plain"


def format_module(form: str) -> ModuleType:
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
