"""Word documents: the body, headers, footers, notes and comments of the package."""

import io
import re
import zipfile
import zlib
from collections.abc import Container, Iterator
from dataclasses import replace

from ikki.errors import IkkiError
from ikki.formats.decoding import MAX_DOCUMENT_BYTES, decode_document
from ikki.formats.docx_runs import paragraph_unit
from ikki.formats.job import Job, Unit
from ikki.formats.splicing import splice
from ikki.formats.xml import Document, Node, declare_utf8, declared_encoding, with_attributes
from ikki.text.languages import likely_script

MAX_UNPACKED_BYTES = 500_000_000
MAX_MEMBERS = 10_000

_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.{}+xml".format
# The outermost element of each kind of part that holds text.
_ROOTS = {
    _TYPE("document.main"): "document",
    _TYPE("header"): "hdr",
    _TYPE("footer"): "ftr",
    **{_TYPE(kind): kind for kind in ("footnotes", "endnotes", "comments")},
}
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError, ValueError
_DEFAULT_LANGUAGE = re.compile(r"<w:rPrDefault>(?:(?!</w:rPrDefault>).)*?(<w:lang\b[^<>]*>)", re.DOTALL)
# Word stores the names of its own styles in English. Their ids follow the user's language.
_LABEL_STYLE = re.compile(r"(?i)(?:heading|toc) \d|title|subtitle|caption|header|footer")
_LANGUAGE_ATTRIBUTES = dict.fromkeys(["Jpan", "Kore", "Hans", "Hant"], "w:eastAsia") | dict.fromkeys(
    ["Arab", "Hebr", "Thai", "Deva"], "w:bidi"
)


class _Package:
    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(content))
        except _DAMAGE:
            raise IkkiError(
                f"{name} is not a DOCX file: it is damaged, has a password, or is in an older format"
            ) from None
        self._members = {member.filename.lower(): member for member in self._archive.infolist()}
        if len(self._members) > MAX_MEMBERS:
            raise IkkiError(f"{name} is over the limit of {MAX_MEMBERS:,} parts")
        if sum(member.file_size for member in self._members.values()) > MAX_UNPACKED_BYTES:
            raise IkkiError(f"{name} unpacks to over the limit of {MAX_UNPACKED_BYTES // 10**6} MB")
        self._text_size = 0

    def _chunks(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        """Deflate is unpacked a chunk at a time, and never past the size that the member declares."""
        try:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise NotImplementedError("Word does not compress in that way")
            with self._archive.open(member) as stream:
                yield from iter(lambda: stream.read(1 << 20), b"")
        except _DAMAGE as error:
            raise IkkiError(f"{self.name} is damaged, in {member.filename}: {error}") from None

    def text(self, part: str) -> str:
        if (member := self._members.get(part)) is None:
            raise IkkiError(f"{self.name} is not a whole DOCX file: it has no {part}")
        self._text_size += member.file_size
        if self._text_size > MAX_DOCUMENT_BYTES:
            raise IkkiError(
                f"{self.name} has text that unpacks to over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB"
            )
        content = b"".join(self._chunks(member))
        return decode_document(content, f"{self.name}, in {part},", declared_encoding(content))

    def types(self) -> dict[str, str]:
        """Of the parts that the package lists and has."""
        listing = Document(self.text("[content_types].xml"), f"{self.name}, in [Content_Types].xml,")
        listed = {
            node.get("PartName").lstrip("/").lower(): node.get("ContentType")
            for node in listing.nodes("Types", ["Override"])
        }
        found = {"word/document.xml": _TYPE("document.main")} | listed
        return {part: kind for part, kind in found.items() if part in self._members}

    def with_parts(self, texts: dict[str, str]) -> bytes:
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for part, member in self._members.items():
                copy = zipfile.ZipInfo(member.filename, member.date_time)
                copy.compress_type, copy.external_attr = member.compress_type, member.external_attr
                with archive.open(copy, "w") as stream:
                    stream.writelines(
                        [declare_utf8(texts[part]).encode()] if part in texts else self._chunks(member)
                    )
        return packed.getvalue()


def _within(node: Node, tag: str) -> Iterator[Node]:
    """The outermost paragraphs below it."""
    for child in node.children:
        if isinstance(child, Node):
            yield from [child] if child.tag == tag else _within(child, tag)


def _value(node: Node | None, child: str) -> str:
    found = node and node.find(child)
    return found.get(found.sibling_tag("val")) if found else ""


def _label_styles(styles: str, name: str) -> Iterator[str]:
    for style in Document(styles, name).nodes("styles", ["style"]):
        if _LABEL_STYLE.fullmatch(_value(style, "name")):
            yield style.get(style.sibling_tag("styleId"))


def _is_label(paragraph: Node, styles: Container[str]) -> bool:
    is_cell = bool(paragraph.parent and paragraph.parent.name == "tc")
    return is_cell or _value(paragraph.find("pPr"), "pStyle") in styles


def _translated(text: str, name: str, root: str, job: Job, labels: Container[str], depth: int = 0) -> str:
    """A text box has paragraphs within a paragraph. Each depth takes a pass of its own."""
    document, deeper = Document(text, name), []

    def units() -> Iterator[Unit]:
        for outer in (node for node in document.nodes(root, ["p"]) if node.name == "p"):
            paragraphs = [outer]
            for _ in range(depth):
                paragraphs = [inner for each in paragraphs for inner in _within(each, outer.tag)]
            for paragraph in paragraphs:
                if text.find(f"</{outer.tag}>", paragraph.start, paragraph.closing) >= 0:
                    deeper.append(True)
                if unit := paragraph_unit(document, paragraph):
                    yield replace(unit, is_label=_is_label(paragraph, labels))

    written = splice(text, job.edits(units()))
    return _translated(written, name, root, job, labels, depth + 1) if deeper else written


def _with_language(styles: str, tag: str) -> str:
    """The default language, by which Word checks spelling and breaks lines."""
    import langcodes

    if not (found := _DEFAULT_LANGUAGE.search(styles)):
        return styles
    full = langcodes.Language.get(tag).maximize()
    label = {_LANGUAGE_ATTRIBUTES.get(likely_script(tag), "w:val"): f"{full.language}-{full.territory}"}
    return splice(styles, [(*found.span(1), with_attributes(found[1], label))])


def translate_package(content: bytes, job: Job) -> bytes:
    package = _Package(content, job.name)
    types, changed = package.types(), {}
    if _TYPE("document.main") not in types.values():
        raise IkkiError(f"{job.name} is not a DOCX file: it has no main document")
    texts = {part: package.text(part) for part, kind in types.items() if kind in _ROOTS}
    styles = {part: package.text(part) for part, kind in types.items() if kind == _TYPE("styles")}
    labels = {each for part in styles for each in _label_styles(styles[part], f"{job.name}, in {part},")} - {
        ""
    }
    for part, text in texts.items():
        written = _translated(text, f"{job.name}, in {part},", _ROOTS[types[part]], job, labels)
        if written != text:
            changed[part] = written
    if not changed:
        return content
    return package.with_parts(changed | {part: _with_language(styles[part], job.target) for part in styles})
