"""A Word paragraph as one segment. Word cuts text into runs anywhere, so runs that look alike are joined."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby

from ikki.formats.inline import markup
from ikki.formats.job import Unit
from ikki.formats.splicing import Edit
from ikki.formats.xml import Document, Node
from ikki.formats.xml_inline import TEXT_ESCAPES
from ikki.text.segments import Code, Kind, Origin, Segment, Translation, as_text, has_letters, joined

_CONTAINERS = {"hyperlink", "smartTag", "customXml", "ins", "moveTo", "sdt", "dir", "bdo"}
_DROPPED = {"proofErr", "lastRenderedPageBreak", "softHyphen", "rPr", "pPr"}  # Word makes the first two anew
_BREAKS = {"tab", "ptab", "br", "cr", "fldChar", "instrText", "footnoteRef", "endnoteRef"}
_MARKS = {"drawing", "pict", "object", "AlternateContent", "sym", "footnoteReference", "endnoteReference"}
_WORDS = {"fldSimple", "oMath", "oMathPara", "sdt", "pgNum"}
# Properties that tell the language of the source's text, and those that only some scripts show.
_OF_LANGUAGE = re.compile(r'<\w+:(?:lang|noProof)\b[^<>]*/>| \w+:hint="\w*"')
_OF_SCRIPT = re.compile(r'<\w+:(?:bCs|iCs|szCs)\b[^<>]*/>| \w+:(?:eastAsia|cs)(?:[Tt]heme)?="[^"]*"')
_EMPTY = re.compile(r"<\w+:rFonts\s*/>|</?\w+:rPr\s*/?>")
_CODE = re.compile(
    r'[pr]Style \w+:val="[^"]*(?:Code(?![a-z]{2})|Verbatim|Preformatted)'
    r'|:ascii="(?:Consolas|Courier New|Menlo|Monaco|Cascadia|Lucida Console|[^"]* Mono")'
)
_ESCAPES = str.maketrans(TEXT_ESCAPES)


@dataclass(slots=True)
class _Text:
    text: str
    properties: str  # as XML


@dataclass(slots=True)
class _Object:
    xml: str
    kind: Kind
    field_sign: str = ""  # begin, separate or end; or the field's instruction


@dataclass(slots=True)
class _Container:
    opening: str
    closing: str
    items: "list[_Item]" = field(default_factory=list)


_Item = _Text | _Object | _Container


@lru_cache(maxsize=1_024)
def _look(properties: str) -> str:
    """The same for runs that a reader cannot tell apart."""
    return _EMPTY.sub("", _OF_SCRIPT.sub("", _OF_LANGUAGE.sub("", properties)))


def _elements(node: Node) -> list[Node]:
    return [child for child in node.children if isinstance(child, Node)]


def _text_of(node: Node) -> str:
    return "".join([child for child in node.children if isinstance(child, str)])


class _Paragraph:
    def __init__(self, document: Document, node: Node) -> None:
        self._document, self._prefix = document, node.tag.removesuffix("p")
        self._xml: dict[str, str] = {}  # by the text of each code
        self._properties: dict[str, str] = {}  # of the text within each opening
        items = self._items(_elements(node))
        self._base = self._commonest(items)
        self.segment = _with_edges_fixed(joined(self._parts(items, self._base)))

    def _run(self, properties: str, content: str) -> str:
        return f"<{self._prefix}r>{properties}{content}</{self._prefix}r>"

    def _text_run(self, properties: str, text: str) -> str:
        tag, parts = f"{self._prefix}t", text.translate(_ESCAPES).split("\u2011")
        texts = (f'<{tag} xml:space="preserve">{part}</{tag}>' if part else "" for part in parts)
        return self._run(properties, f"<{self._prefix}noBreakHyphen/>".join(texts))

    def _run_items(self, run: Node) -> Iterator[_Item]:
        children, whole = _elements(run), self._document.whole
        properties = whole(children[0]) if children and children[0].name == "rPr" else ""
        for child in children:
            name = child.name
            if name in ("t", "noBreakHyphen"):
                yield _Text(_text_of(child) if name == "t" else "\u2011", properties)
            elif name == "ruby":  # the reading is dropped
                yield from self._items(
                    each for base in child.find_all("rubyBase") for each in _elements(base)
                )
            elif name not in _DROPPED:
                sign = child.get(f"{self._prefix}fldCharType") or _text_of(child) * (name == "instrText")
                yield _Object(self._run(properties, whole(child)), _kind(name), sign)

    def _items(self, nodes: Iterable[Node]) -> list[_Item]:
        items: list[_Item] = []
        for node in nodes:
            if node.tag == f"{self._prefix}r":
                items += self._run_items(node)
            elif container := self._container(node):
                items.append(container)
            elif node.name not in _DROPPED:
                items.append(_Object(self._document.whole(node), _kind(node.name)))
        return self._with_fields(items)

    def _container(self, node: Node) -> _Container | None:
        """None for a content control that Word fills from the document's data."""
        document = self._document
        holder = node.find("sdtContent") if node.name == "sdt" else node if node.name in _CONTAINERS else None
        inner = [child for child in _elements(holder) if not child.name.endswith("Pr")] if holder else []
        if not inner or inner[0].written or "dataBinding" in document.text[node.start : inner[0].start]:
            return None
        start, end = inner[0].start, document.content_range(holder or node)[1]
        return _Container(
            document.text[node.start : start], document.text[end : document.end(node)], self._items(inner)
        )

    def _with_fields(self, items: list[_Item]) -> list[_Item]:
        """A link's field becomes a container. Word writes any other's text itself, so that is one object."""
        done: list[_Item] = []
        starts: list[int] = []
        for item in items:
            sign = item.field_sign if isinstance(item, _Object) else ""
            starts += [len(done)] * (sign == "begin")
            done.append(item)
            if sign == "end" and starts:
                start = starts.pop()
                if not starts:  # a field within a field is a part of it
                    done[start:] = [self._field(done[start:])]
        return done

    def _field(self, items: list[_Item]) -> _Item:
        signs = [item.field_sign if isinstance(item, _Object) else "" for item in items]
        if signs.count("separate") == 1 and "".join(signs[1:]).lstrip().startswith("HYPERLINK"):
            shown = signs.index("separate") + 1
            return _Container(self._whole(items[:shown]), self._whole(items[-1:]), items[shown:-1])
        return _Object(self._whole(items), Kind.WORD if "separate" in signs else Kind.ANCHOR)

    def _whole(self, items: Iterable[_Item]) -> str:
        return "".join(
            item.xml
            if isinstance(item, _Object)
            else self._text_run(item.properties, item.text)
            if isinstance(item, _Text)
            else item.opening + self._whole(item.items) + item.closing
            for item in items
        )

    @staticmethod
    def _commonest(items: list[_Item]) -> str:
        """The properties of most of the words. Other looks are marked by pairs of codes."""
        texts = [item for item in items if isinstance(item, _Text) and not _is_code(item)]
        lengths: Counter[str] = Counter()
        for each in texts:
            lengths[_look(each.properties)] += len(each.text)
        return max(texts, key=lambda each: lengths[_look(each.properties)]).properties if texts else ""

    def _name(self, xml: str, template: str) -> str:
        self._xml[name := template.format(len(self._xml) + 1)] = xml
        return name

    def _parts(self, items: list[_Item], base: str) -> Segment:
        parts: Segment = []
        for look, group in groupby(
            items, lambda each: _look(each.properties) if isinstance(each, _Text) else None
        ):
            run = list(group)
            texts = [each for each in run if isinstance(each, _Text)]
            text = "".join(each.text for each in texts)
            if texts and all(map(_is_code, texts)) and text.strip():
                before, after = text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]
                code = self._name(self._text_run(texts[0].properties, text.strip()), "<x{}/>")
                parts += before, markup(code, Kind.WORD), after
            elif texts and (look == _look(base) or not text.strip()):
                parts.append(text)
            elif texts:
                parts += self._paired(_Container("", ""), texts[0].properties, [text])
            for each in run:
                if isinstance(each, _Object):
                    parts.append(markup(self._name(each.xml, "<x{}/>"), each.kind, each.kind is Kind.ANCHOR))
                elif isinstance(each, _Container):
                    inner = self._commonest(each.items)
                    parts += self._paired(each, inner, self._parts(each.items, inner))
        return parts

    def _paired(self, container: _Container, properties: str, inner: Segment) -> Segment:
        opening = self._name(container.opening, "<g{}>")
        closing = opening.replace("<", "</")
        self._xml[closing], self._properties[opening] = container.closing, properties
        return [markup(opening, Kind.OPENING), *inner, markup(closing, Kind.CLOSING)]

    def written(self, translation: Segment) -> str:
        looks, written = [self._base], []
        for part in joined(
            p if getattr(p, "origin", None) is Origin.MARKUP else as_text([p]) for p in translation
        ):
            if isinstance(part, str):
                written.append(self._text_run(_OF_LANGUAGE.sub("", looks[-1]), part))
                continue
            written.append(self._xml[part.text])
            if part.kind is Kind.OPENING:
                looks.append(self._properties[part.text])
            elif part.kind is Kind.CLOSING:
                looks.pop()
        return "".join(written)


def _kind(name: str) -> Kind:
    """What is not known to show is taken to be invisible, as bookmarks and deleted text are."""
    if name in _BREAKS:
        return Kind.BOUNDARY
    return Kind.WORD if name in _WORDS else Kind.MARK if name in _MARKS else Kind.ANCHOR


def _is_code(run: _Text) -> bool:
    return bool(run.properties) and run.text.isascii() and bool(_CODE.search(run.properties))


def _with_edges_fixed(segment: Segment) -> Segment:
    """A bookmark at either end of the words stays there."""
    for _ in range(2):  # from each end
        at_edge = True
        for index, part in enumerate(segment):
            if at_edge and isinstance(part, Code) and part.kind is Kind.ANCHOR:
                segment[index] = replace(part, kind=Kind.BOUNDARY)
            elif not (isinstance(part, str) and part.isspace()):
                at_edge = isinstance(part, Code) and part.kind is Kind.BOUNDARY
        segment.reverse()
    return segment


def _shown(segment: Segment) -> str:
    """Less white space, and what is invisible."""
    return "".join(as_text(p for p in segment if isinstance(p, str) or p.kind is not Kind.ANCHOR).split())


def paragraph_unit(document: Document, node: Node) -> Unit | None:
    """None if it has no words, or is in a style for code."""
    children = _elements(node)
    style = children[0] if children and children[0].name == "pPr" else None
    named = style and style.find("pStyle")
    if len(children) == bool(style) or (named and _CODE.search(document.whole(named))):
        return None
    paragraph = _Paragraph(document, node)

    def write(translations: list[Translation]) -> Iterator[Edit]:
        if _shown(paragraph.segment) != _shown(translations[0].segment):
            start, end = document.content_range(node)
            yield (document.end(style) if style else start), end, paragraph.written(translations[0].segment)

    return Unit([paragraph.segment], write) if has_letters(paragraph.segment) else None
