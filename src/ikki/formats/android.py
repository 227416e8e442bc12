"""Android's string resources."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from ikki.formats.directives import fills_in_turn, printf_signs, with_literal_signs
from ikki.formats.inline import markup, paired
from ikki.formats.resource import Member, Resource, Value, goes_with_key
from ikki.formats.splicing import Edit
from ikki.formats.xml import COMMENT, ENTITY, Document, Node, declare_utf8, declared_encoding
from ikki.formats.xml_inline import written_like
from ikki.text.plurals import CATEGORIES
from ikki.text.segments import Code, Kind, Origin, Segment, as_text, joined

__all__ = ["Reader", "declare_utf8", "declared_encoding"]

_MESSAGES = "string", "plurals", "string-array"
_COMMENT_ABOVE = re.compile(r"<!--((?:(?!<!--|-->).)*+)-->\s*\Z", re.DOTALL)
_COMMENT_BESIDE = re.compile(r"[ \t]*+<!--(?:(?!-->).)*+-->(?=[ \t]*+\r?\n)")
_REFERENCE = re.compile(r"\s*[@?]")
_TOKEN = re.compile(
    r'(?:\\u[0-9A-Fa-f]{4})++|\\.?|"|[ \t\r\n]++|[^\\" \t\r\n]++(?: [^\\" \t\r\n]++)*+', re.DOTALL
)
_ESCAPES = str.maketrans(
    {chr(code): f"\\u{code:04X}" for code in range(32)}
    | {"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\t": "\\t"}
)
_LOST_SPACE = re.compile("(?<= ) ")


class _Everything:
    def __contains__(self, name: object) -> bool:
        return name != "resources"


class _Text:
    """Reads a value as aapt2 does: white space collapses unless it is between quotation marks."""

    def __init__(self, reader: "Reader") -> None:
        self._reader, self._quoted = reader, False
        self._names: dict[Code, str] = {}

    def segment(self, node: Node) -> Segment:
        parts = [part for part in self._parts(node) if part != ""]
        parts = parts[parts[:1] == [None] : len(parts) - (parts[-1:] == [None])]
        segment = joined(" " if part is None else part for part in parts)
        return paired(segment, self._names) if self._names else segment

    def _decoded(self, text: str, node: Node) -> Iterator[str | None]:
        """None is a space that the ends of a value lose."""
        for token in _TOKEN.findall(text):
            if token == '"':
                self._quoted = not self._quoted
            elif token[0] in " \t\r\n" and not self._quoted:
                yield None
            elif token.startswith("\\u"):
                if len(token) < 6:
                    self._reader.refuse(node.start, "\\u must have four hexadecimal digits after it")
                yield self._reader.from_utf16(token.replace("\\u", ""), node.start)
            else:
                yield {"\\n": "\n", "\\t": "\t"}.get(token, token[1:]) if token[0] == "\\" else token

    def _parts(self, node: Node) -> Iterator[str | Code | None]:
        document = self._reader.document
        for child in node.children:
            if isinstance(child, str):
                yield from self._decoded(child, node)
            elif child.tag in (COMMENT, ENTITY):
                yield markup(child.written, Kind.ANCHOR if child.tag == COMMENT else Kind.WORD)
            elif child.name == "g" or not document.end_tag(child):
                written = document.whole(child)
                if self._quoted and not any(isinstance(each, Node) for each in child.children):
                    content = written_like(
                        document, child, _escaped(joined(x or " " for x in self._parts(child)))
                    )
                    written = document.start_tag(child) + content + document.end_tag(child)
                kind = Kind.BOUNDARY if child.name == "br" else Kind.WORD
                yield markup(written, kind, fills_in_turn(document.content(child)))
            else:
                yield self._half(document.start_tag(child), Kind.OPENING, child)
                yield from self._parts(child)
                yield self._half(document.end_tag(child), Kind.CLOSING, child)

    def _half(self, tag: str, kind: Kind, node: Node) -> Code:
        self._quoted = False
        self._names[code := markup(tag, kind)] = str(node.start)
        return code


def _escaped(segment: Segment) -> Segment:
    parts = joined(
        part if getattr(part, "origin", None) is Origin.MARKUP else as_text([part]) for part in segment
    )
    parts = [_LOST_SPACE.sub(r"\\u0020", p.translate(_ESCAPES)) if isinstance(p, str) else p for p in parts]
    first = next((index for index, part in enumerate(parts) if isinstance(part, str)), None)
    if first is not None and (text := str(parts[first])).startswith(("@", "?")):  # or it is a reference
        parts[first] = f"\\{text}"
    if parts and isinstance(parts[0], str) and parts[0].startswith(" "):
        parts[0] = f"\\u0020{parts[0][1:]}"
    if parts and isinstance(parts[-1], str) and parts[-1].endswith(" "):
        parts[-1] = f"{parts[-1][:-1]}\\u0020"
    return parts


class Reader(Resource):
    falls_back = True

    def read(self) -> Member:
        self.document = document = Document(self.text, self.name)
        self._nodes: dict[int, Node] = {}  # by the start of their values
        *nodes, self._root = document.nodes("resources", _Everything())
        start, end = document.content_range(self._root)
        children, done = {}, start
        is_fixed = "donottranslate" in PurePath(self.name).name or self._root.get("translatable") == "false"
        for node in nodes:
            is_text = node.tag in _MESSAGES and not is_fixed
            member = self._member(node) if is_text else Member(node.start, document.end(node))
            self._add_comment(member, done)
            children[_key(node)], done = member, member.end
        if not children and (comments := self.text[start:end].strip()):
            place = self.text.index(comments, start)
            children[COMMENT] = Member(place, place + len(comments))
        if tools := re.search(r"""tools:locale\s*=\s*["']([\w-]+)""", document.start_tag(self._root)):
            self.declared, self.label = (
                tools[1],
                (self._root.start + tools.start(1), self._root.start + tools.end(1)),
            )
        return Member(self._root.start, document.end(self._root), children=children)

    def _add_comment(self, member: Member, done: int) -> None:
        start = self.text.rfind("<!--", done, member.start)
        found = _COMMENT_ABOVE.match(self.text, start, member.start) if start >= 0 else None
        if found and self.indentation(start) is not None:
            member.comment = " ".join(found[1].split())
            if goes_with_key(member.comment) and self.text.count("\n", found.end(1), member.start) < 2:
                member.start = start
            for item in (member.children or {}).values():
                item.comment = member.comment

    def _member(self, node: Node) -> Member:
        member = Member(node.start, self.document.end(node))
        if node.get("translatable") == "false":
            return member
        if node.tag == "string-array":
            member.is_list = True
            member.children = {
                str(place): self._member(item) for place, item in enumerate(node.find_all("item"))
            }
        elif node.tag == "plurals":
            member.forms = dict(self._forms(node))
            member.is_null = not node.find("item")
        elif not _REFERENCE.match(self.document.content(node)):
            member.forms = {"": self._value(node)}
        return member

    def _forms(self, node: Node) -> Iterator[tuple[str, Value]]:
        lead, items = node.start, node.find_all("item")
        if any(_REFERENCE.match(self.document.content(item)) for item in items):
            return
        for item in items:
            found = re.search(r"""quantity\s*=\s*["'](\w*)""", self.document.start_tag(item))
            if not found or found[1] not in CATEGORIES:
                self.refuse(item.start, f"an item of a plural needs a quantity: {', '.join(CATEGORIES)}")
            whole, name = (
                (item.start, self.document.end(item)),
                (item.start + found.start(1), item.start + found.end(1)),
            )
            yield found[1], replace(self._value(item), whole=whole, name=name, lead=lead)
            lead = whole[1]

    def _value(self, node: Node) -> Value:
        start, end = self.document.content_range(node)
        if not self.document.end_tag(node):
            start -= len("/>")
        self._nodes[start] = node
        is_simple = (
            len(node.children) == 1 and isinstance(text := node.children[0], str) and _TOKEN.fullmatch(text)
        )
        segment: Segment = (
            [str(text)] if is_simple and str(text)[0] not in '\\" \t\r\n' else _Text(self).segment(node)
        )
        return Value(start, end, segment)

    def spelt(self, translation: Segment, source: Value, place: Value) -> str:
        node = self._nodes[place.start]
        if as_text(translation) != as_text(source.segment):
            translation = with_literal_signs(translation, printf_signs(source.segment))
        written = written_like(self.document, node, _escaped(translation))
        return written if self.document.end_tag(node) else f">{written}</{node.tag}>"

    def inserted_after(self, member: Member, written: str) -> list[Edit]:
        comment = _COMMENT_BESIDE.match(self.text, member.end)
        place = comment.end() if comment else member.end
        return [(place, place, written)]

    def prepared_for(self, written: str, source: Resource) -> list[Edit]:
        """Such as the prefix of `<xliff:g>`."""
        assert isinstance(source, Reader)
        missing = {
            name: value
            for name, value in source._root.attributes.items()
            if name.startswith("xmlns:") and f"{name[6:]}:" in written and not self._root.get(name)
        }
        return [self.document.set_attributes(self._root, missing)] if missing and self.root.children else []


def _key(node: Node) -> str:
    """Each kind of resource has names of its own, and a name may have a value for each product."""
    kind = "" if node.tag == "string" else f"{node.tag.removeprefix('string-')}/"
    product = node.get("product").removeprefix("default")
    return kind + (node.get("name") or str(node.start)) + (f" ({product})" if product else "")
