"""The inline elements of XLIFF and TMX, as a segment's codes."""

import re
from collections.abc import Iterator
from itertools import groupby

from ikki.formats.inline import markup, paired
from ikki.formats.splicing import escaped, spellings
from ikki.formats.xml import COMMENT, ENTITY, Document, Node
from ikki.text.languages import same_language
from ikki.text.segments import Code, Kind, Origin, Segment, as_text, joined

_CONTAINERS = {"g", "pc", "mrk", "hi"}
_OPENINGS, _CLOSINGS = {"bx", "bpt", "sc", "sm"}, {"ex", "ept", "ec", "em"}
_KINDS = {"it": Kind.MARK, "cp": Kind.MARK, COMMENT: Kind.ANCHOR, ENTITY: Kind.MARK}
# What a code is called, or holds, if it is a line break or one end of a template's branch.
_BOUNDARY = re.compile(
    r"(?i)(?:x-|xlf:)?(?:lb|br|tab|line_break(?:_\d+)?)|<br\s*/?>|\\(?:n|line|par|tab)\s*|[\n\r\t]+|000[9A-D]|(?:START|CLOSE)_BLOCK_\w+"
)
_ANGULAR_TAG = re.compile(r"(START|CLOSE)_(.+?)(?:_\d+)?")  # it writes <b> as <x id="START_BOLD_TEXT"/>
_NOT_IN_XML = dict.fromkeys(map(chr, [*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF]), "")
TEXT_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"} | _NOT_IN_XML
_CDATA = re.compile(r"<!\[CDATA\[(?:(?!\]\]>).)*+\]\]>", re.DOTALL)


def _is_boundary(node: Node) -> bool:
    content = "".join(child for child in node.children if isinstance(child, str))
    signs = content, *map(node.get, ("ctype", "type", "subType", "hex", "equiv-text", "id", "equiv"))
    return node.name not in _CONTAINERS and any(map(_BOUNDARY.fullmatch, signs))


def _half(node: Node) -> tuple[Kind, str] | None:
    """For half of a pair that is an element of its own, its kind and the name that both halves have."""
    if node.name in _OPENINGS or node.name in _CLOSINGS:
        name = next(filter(None, map(node.get, ("startRef", "rid", "i", "id"))), "")
        return Kind.OPENING if node.name in _OPENINGS else Kind.CLOSING, name
    found = _ANGULAR_TAG.fullmatch(node.get("id") if node.name == "x" else node.get("equiv"))
    if found and not found[2].startswith("BLOCK_"):
        return Kind.OPENING if found[1] == "START" else Kind.CLOSING, found[2]
    return None


def plain_text(node: Node | None) -> str:
    """Less the inline codes. A line break is a space."""
    return " ".join("".join(_texts(node)).split()) if node else ""


def _texts(node: Node) -> Iterator[str]:
    for child in node.children:
        if isinstance(child, str):
            yield child
        elif child.name in _CONTAINERS:
            yield from () if _is_deleted(child) else _texts(child)
        elif _is_boundary(child) or child.written == "&nbsp;":
            yield " "


def bare_segment(node: Node | None) -> Segment:
    """For training. A code's text is only what tells its counterpart in the other language."""
    names: dict[Code, str] = {}
    return paired(joined(_bare_parts(node, names)), names) if node else []


def _bare_parts(node: Node, names: dict[Code, str]) -> Iterator[str | Code]:
    for child in node.children:
        if isinstance(child, str):
            yield child
            continue
        content = "".join(each for each in child.children if isinstance(each, str))
        label = child.get("x") or child.get("id") or ("" if child.name in _CONTAINERS else content)
        identity = f"{child.name} {label or child.written}"
        if _is_boundary(child) or child.written == "&nbsp;":
            yield " "
        elif child.name == "mrk":  # a note on the text, which its translation need not have
            yield from () if _is_deleted(child) else _bare_parts(child, names)
        elif child.name in _CONTAINERS:
            opening, closing = markup(identity, Kind.OPENING), markup(identity, Kind.CLOSING)
            names[opening] = names[closing] = identity
            yield from (opening, *_bare_parts(child, names), closing)
        elif child.name in ("sm", "em"):
            continue
        elif half := _half(child):
            names[code := markup(identity, half[0])] = half[1]
            yield code
        else:
            yield markup(identity, _KINDS.get(child.name, Kind.WORD))


def fingerprint(node: Node) -> str:
    """The same for two elements that hold the same text and codes, however they are spaced."""
    children = (
        re.sub(r"\s+", "", child)
        if isinstance(child, str)
        else f"<{child.name} {sorted(child.attributes.items())}>{fingerprint(child)}</>"
        for child in node.children
    )
    return "".join(children)


def _is_deleted(node: Node) -> bool:
    """By a tracked change in Trados or memoQ."""
    return node.get("mtype") == "x-sdl-deleted" or node.get("mq:tctype") == "del"


def is_blank(node: Node | None) -> bool:
    return node is None or not any(
        child.strip() if isinstance(child, str) else child.tag != COMMENT for child in node.children
    )


class InlineReader:
    """For one unit. A span that `<sm translate="no"/>` opens may go on into the unit's next segment."""

    def __init__(self, document: Document, language: str, wanted: bool = True) -> None:
        self._document, self._language = document, language
        self._spans: dict[str, bool] = {"": wanted}  # whether each open one is to be translated
        self._names: dict[Code, str] = {}

    def segment(self, node: Node) -> Segment:
        parts: Segment = []
        for wanted, found in groupby(self._parts(node, None), lambda each: each[1]):
            run = [part for part, _ in found]
            parts += run if wanted else self._protected(run)
        return paired(joined(parts), self._names)

    def _protected(self, run: Segment) -> Segment:
        """One code, unless the run holds half of a pair."""
        halves: Segment = [part for part in run if part in self._names]
        whole = not any(
            isinstance(part, Code) and part.kind is Kind.BOUNDARY for part in paired(halves, self._names)
        )
        return [markup(escaped(run, TEXT_ESCAPES), Kind.WORD if whole else Kind.BOUNDARY)]

    def _says(self, node: Node) -> bool | None:
        """Whether what the element marks is to be translated, if it says."""
        language = node.get("xml:lang")
        is_foreign = language and not same_language(language, self._language)
        if node.get("mtype") == "protected" or is_foreign or _is_deleted(node):
            return False
        return {"yes": True, "no": False}.get(node.get("translate"))

    def _code(self, written: str, kind: Kind, name: str, keeps_order: bool = False) -> Code:
        self._names[code := markup(written, kind, keeps_order)] = name
        return code

    def _parts(self, node: Node, inherited: bool | None) -> Iterator[tuple[str | Code, bool]]:
        document = self._document

        def wanted() -> bool:
            return next(reversed(self._spans.values())) if inherited is None else inherited

        for child in node.children:
            if isinstance(child, str):
                yield child, wanted()
            elif child.name in _CONTAINERS and document.end_tag(child):
                says = self._says(child)
                outer = wanted() and says is not False
                is_branch = child.get("equivStart").startswith("START_BLOCK_")  # Angular's @if
                opening, closing = (Kind.BOUNDARY,) * 2 if is_branch else (Kind.OPENING, Kind.CLOSING)
                yield self._code(document.start_tag(child), opening, str(child.start)), outer
                yield from self._parts(child, inherited if says is None else says)
                yield self._code(document.end_tag(child), closing, str(child.start)), outer
            elif half := _half(child):
                before = wanted()
                if child.name == "sm" and (says := self._says(child)) is not None:
                    self._spans[half[1] or "unnamed"] = says
                elif child.name == "em" and half[1]:
                    self._spans.pop(half[1], None)
                yield self._code(document.whole(child), *half), before and wanted()
            else:
                kind = Kind.MARK if child.name in _CONTAINERS else _KINDS.get(child.name, Kind.WORD)
                fixed = child.get("canReorder") in ("no", "firstNo")
                yield (
                    markup(document.whole(child), Kind.BOUNDARY if _is_boundary(child) else kind, fixed),
                    wanted(),
                )


def written_like(document: Document, source: Node, translation: Segment) -> str:
    """The translation as XML, with the source's references, or in CDATA if the source is."""
    content = document.content(source)
    if _CDATA.fullmatch(content) and not any(
        getattr(part, "origin", None) is Origin.MARKUP for part in translation
    ):
        text = escaped([as_text(translation)], _NOT_IN_XML | {"\n": document.newline})
        return f"<![CDATA[{text.replace(']]>', ']]]]><![CDATA[>')}]]>"
    predefined = re.findall(r"&(?:quot|apos|#\w+);", _CDATA.sub("", content))
    return escaped(translation, TEXT_ESCAPES | {"\n": document.newline} | spellings("".join(predefined)))
