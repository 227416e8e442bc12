"""HTML pages and fragments."""

import html
import re
from collections.abc import Iterator

from lxml import etree

from ikki.errors import IkkiError
from ikki.formats.job import Job
from ikki.formats.markup import Element, Run, writable
from ikki.text.lines import decode_text
from ikki.text.spans import Kind, Passage, as_text

_INLINE = {
    "a",
    "abbr",
    "b",
    "bdi",
    "bdo",
    "big",
    "cite",
    "data",
    "del",
    "dfn",
    "em",
    "font",
    "i",
    "ins",
    "mark",
    "q",
    "s",
    "small",
    "span",
    "strike",
    "strong",
    "sub",
    "sup",
    "time",
    "u",
}
_VERBATIM = {
    **dict.fromkeys(["code", "kbd", "samp", "var", "tt", "math", "ruby"], Kind.WORD),
    **dict.fromkeys(["img", "svg", "wbr"], Kind.MARK),
}
_NO_PROSE = {
    "script",
    "style",
    "pre",
    "textarea",
    "xmp",
    "iframe",
    "noembed",
    "noframes",
    "plaintext",
    *_VERBATIM,
} - {"ruby"}
_PROSE_ATTRIBUTES = "alt", "title", "placeholder", "aria-label", "label"
_PROSE_METADATA = "description", "keywords", "og:title", "og:description"
_WHOLE_PAGE = re.compile(r"<(?:!doctype|html|head|body)[\s>]", re.IGNORECASE)


def _wanted(element: Element, inherited: bool) -> bool:
    if "notranslate" in element.get("class", "").split():
        return False
    return {"no": False, "yes": True, "": True}.get(element.get("translate", "-").lower(), inherited)


def _role(element: Element) -> Kind | None:
    return _VERBATIM.get(element.tag) or (None if _wanted(element, True) else Kind.WORD)


def _is_inline(element: Element) -> bool:
    if not isinstance(element.tag, str) or element.tag in _VERBATIM:
        return True
    return element.tag in _INLINE and all(map(_is_inline, element))


def _runs(parent: Element) -> Iterator[Run]:
    """The stretches of `parent` between its blocks."""
    previous, inline = None, []
    for child in [*parent, None]:
        if child is not None and _is_inline(child):
            inline.append(child)
            continue
        if inline or ((parent.text if previous is None else previous.tail) or "").strip():
            yield Run(parent, previous, inline, _role)
        previous, inline = child, []


def _prose_attributes(element: Element) -> Iterator[str]:
    yield from filter(element.get, _PROSE_ATTRIBUTES)
    if element.tag == "input" and element.get("type", "").lower() in ("submit", "button", "reset"):
        yield from filter(element.get, ["value"])
    if element.tag == "meta" and element.get("name", element.get("property", "")).lower() in _PROSE_METADATA:
        yield from filter(element.get, ["content"])


def _walk(element: Element, inherited: bool, in_run: bool) -> Iterator[Run | tuple[Element, str]]:
    """Runs of text, and attributes. `in_run` says that a run holds this element's text already."""
    wanted = _wanted(element, inherited)
    if wanted:
        yield from ((element, name) for name in _prose_attributes(element))
    if element.tag in _NO_PROSE:
        return
    if wanted and not in_run:
        yield from _runs(element)
    for child in element.iterchildren(etree.Element):
        yield from _walk(child, wanted, wanted and _is_inline(child) and _role(child) is None)


def _parse(text: str, name: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", default_doctype=False)
    root = etree.fromstring(text.encode(), parser)
    for error in parser.error_log.filter_from_fatals():  # after one, the rest of the page is missing
        raise IkkiError(f"{name} cannot be read whole: {error.message}")
    return root


def _declare(root: Element, language: str) -> None:
    root.set("lang", language)
    for meta in root.iter("meta"):
        if meta.get("charset"):
            meta.set("charset", "utf-8")
        elif meta.get("http-equiv", "").lower() == "content-type":
            meta.set("content", "text/html; charset=utf-8")


def translate(job: Job) -> bytes:
    text = decode_text(job.content, job.name, job.encoding)
    whole = _WHOLE_PAGE.search(text)
    root = _parse(text if whole else f"<html><body>{text}", job.name)
    if root is None:
        return text.encode()
    found = list(_walk(root, inherited=True, in_run=False))
    passages: list[Passage] = [
        each.passage if isinstance(each, Run) else [each[0].get(each[1])] for each in found
    ]
    for each, passage in zip(found, job.translate(passages), strict=True):
        if isinstance(each, Run):
            each.rewrite(passage)
        else:
            each[0].set(each[1], writable(as_text(passage)))
    if whole:
        _declare(root, job.target)
        return etree.tostring(root.getroottree(), method="html", encoding="unicode").encode() + b"\n"
    body = root[0]
    parts = (etree.tostring(child, method="html", encoding="unicode") for child in body)
    return (html.escape(body.text or "", quote=False) + "".join(parts)).encode()
