"""Reading XML with the place of each element, and editing it there. No entity is resolved or fetched."""

import codecs
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from w3lib.encoding import resolve_encoding

from ikki.errors import IkkiError
from ikki.formats.splicing import Edit, line_ending
from ikki.text.lines import check_encoding, marked_encoding, open_input, read_chunks

MAX_DEPTH = 256
COMMENT, ENTITY = "#comment", "#entity"  # the names of nodes that are no elements

_CHUNK = 1 << 18
_DECLARATION = re.compile(r"""\A\s*<\?xml\s[^>]{0,100}?encoding\s*=\s*["']([\w.:-]+)""")
_TAG = re.compile(r"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(r"""\s++([^\s=]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_INDENTATION = re.compile(r"\r?\n[ \t]*$")
_ESCAPED_VALUE = str.maketrans({"&": "&amp;", "<": "&lt;", '"': "&quot;", "'": "&apos;"})


@dataclass(eq=False, slots=True)
class Node:
    tag: str  # as written, with any prefix
    attributes: dict[str, str]
    parent: "Node | None"
    start: int  # in characters
    closing: int = 0  # where its end tag starts
    children: "list[Node | str]" = field(default_factory=list)
    written: str = ""  # of a node that is no element
    line: int = 0

    @property
    def name(self) -> str:
        return self.tag.rpartition(":")[2]

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    def ancestry(self) -> Iterator["Node"]:
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def inherited(self, attribute: str) -> str:
        return next(filter(None, (node.get(attribute) for node in self.ancestry())), "")

    def sibling_tag(self, name: str) -> str:
        """The tag of an element in the same namespace."""
        return self.tag.removesuffix(self.name) + name

    def find_all(self, *names: str) -> list["Node"]:
        tags = list(map(self.sibling_tag, names))
        return [child for child in self.children if isinstance(child, Node) and child.tag in tags]

    def find(self, name: str) -> "Node | None":
        return next(iter(self.find_all(name)), None)

    def descendants(self) -> Iterator["Node"]:
        for child in self.children:
            if isinstance(child, Node):
                yield child
                yield from child.descendants()


class _Parser:
    """Keeps only the wanted elements, so that memory does not grow with the document."""

    def __init__(self, name: str, root: str, wanted: Container[str]) -> None:
        self._name, self._root, self._wanted = name, root, wanted
        self._open: list[Node] = []
        self._kept_from: int | None = None  # the depth of the wanted element that is open
        self._closed: list[Node] = []
        # expat counts bytes of UTF-8. These turn its places into characters.
        self._unread, self._unread_from, self._bytes, self._characters = b"", 0, 0, 0
        self._expat = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._add
        parser.CommentHandler = lambda text: self._add_other(COMMENT, f"<!--{text}-->")
        parser.ProcessingInstructionHandler = lambda key, text: self._add_other(COMMENT, f"<?{key} {text}?>")
        parser.SkippedEntityHandler = lambda key, _: self._add_other(ENTITY, f"&{key};")
        parser.EntityDeclHandler = lambda *_: self._refuse(
            "declares XML entities, which ikki does not resolve"
        )

    def feed(self, text: str, last: bool = False) -> list[Node]:
        self._unread = self._unread[self._bytes - self._unread_from :] + text.encode()
        self._unread_from, self._closed = self._bytes, []
        try:
            self._expat.Parse(text, last)
        except expat.ExpatError as error:
            self._refuse(f"is not well-formed XML: {error}")
        return self._closed

    def _refuse(self, fault: str) -> NoReturn:
        raise IkkiError(f"{self._name} {fault}") from None

    def _place(self) -> int:
        passed = self._unread[
            self._bytes - self._unread_from : self._expat.CurrentByteIndex - self._unread_from
        ]
        self._bytes += len(passed)
        self._characters += len(passed.decode())
        return self._characters

    def _add(self, child: Node | str) -> None:
        if self._kept_from is not None:
            self._open[-1].children.append(child)

    def _add_other(self, kind: str, written: str) -> None:
        self._add(Node(kind, {}, None, 0, written=written))

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        node = Node(tag, attributes, self._open[-1] if self._open else None, self._place())
        node.line = self._expat.CurrentLineNumber
        if not self._open and node.name != self._root:
            self._refuse(f"is not {self._root.upper()}: its outermost element is not <{self._root}>")
        if len(self._open) == MAX_DEPTH:
            self._refuse(f"has elements at a depth of over {MAX_DEPTH}")
        self._add(node)
        if (
            self._kept_from is None
            and node.name in self._wanted
            and tag == self._open[0].sibling_tag(node.name)
        ):
            self._kept_from = len(self._open)
        self._open.append(node)

    def _end(self, _: str) -> None:
        node = self._open.pop()
        node.closing = self._place()
        if self._kept_from == len(self._open):
            self._kept_from = None
            self._closed.append(node)
        elif self._kept_from is None and node.name in ("body", "file", self._root):
            self._closed.append(node)


def read_nodes(chunks: Iterable[str], name: str, root: str, wanted: Container[str]) -> Iterator[Node]:
    """Yield each wanted element as it closes. So too, with no children, the body, files and root."""
    parser = _Parser(name, root, wanted)
    for chunk in chunks:
        yield from parser.feed(chunk)
    yield from parser.feed("", last=True)


def declared_encoding(content: bytes) -> str:
    """XML names its own encoding, and is UTF-8 if it does not."""
    if content[:4] in (b"<\0?\0", b"\0<\0?"):  # the standard's signs of UTF-16 with no byte-order mark
        return "utf-16-le" if content[0] else "utf-16-be"
    found = _DECLARATION.match(content[:200].decode("latin-1"))
    declared = (resolve_encoding(found[1]) or found[1]) if found else "utf-8"
    return "utf-8" if declared.startswith("utf-16") else declared  # which could not be read this far


def declare_utf8(text: str) -> str:
    found = _DECLARATION.match(text)
    return (
        f"{text[: found.start(1)]}UTF-8{text[found.end(1) :]}"
        if found and found[1].upper() != "UTF-8"
        else text
    )


def text_chunks(path: Path) -> Iterator[str]:
    """A file of any size, decoded."""
    chunks = read_chunks(open_input(path), str(path), _CHUNK)
    first = next(chunks, b"")
    encoding = marked_encoding(first) or declared_encoding(first)
    try:
        yield from codecs.iterdecode(chain([first], chunks), check_encoding(encoding))
    except UnicodeError:
        raise IkkiError(f"{path} is not {encoding} text, though its XML declaration says so") from None


class Document:
    """The text of an XML document, for reading its nodes as they are written and for editing them."""

    def __init__(self, text: str, name: str) -> None:
        self.text, self.name, self.newline = text, name, line_ending(text)

    def nodes(self, root: str, wanted: Container[str]) -> Iterator[Node]:
        chunks = (self.text[start : start + _CHUNK] for start in range(0, len(self.text), _CHUNK))
        return read_nodes(chunks, self.name, root, wanted)

    def _tag_at(self, place: int) -> str:
        found = _TAG.match(self.text, place)
        assert found
        return found[0]

    def start_tag(self, node: Node) -> str:
        return node.written or self._tag_at(node.start)

    def end_tag(self, node: Node) -> str:
        return "" if node.written or self.start_tag(node).endswith("/>") else self._tag_at(node.closing)

    def content_range(self, node: Node) -> tuple[int, int]:
        start = node.start + len(self.start_tag(node))
        return start, node.closing if self.end_tag(node) else start

    def end(self, node: Node) -> int:
        return self.content_range(node)[1] + len(self.end_tag(node))

    def content(self, node: Node) -> str:
        return self.text[slice(*self.content_range(node))]

    def whole(self, node: Node) -> str:
        return node.written or self.text[node.start : self.end(node)]

    def indentation(self, node: Node) -> str:
        """With the line break before it. Nothing, if the node does not start its line."""
        found = _INDENTATION.search(self.text, max(node.start - 200, 0), node.start)
        return found[0] if found and found.end() == node.start else ""

    def set_attributes(self, node: Node, values: Mapping[str, str]) -> Edit:
        tag = self.start_tag(node)
        return node.start, node.start + len(tag), with_attributes(tag, values)

    def set_content(self, node: Node, content: str, values: Mapping[str, str]) -> Edit:
        tag = with_attributes(self.start_tag(node), values)
        if closing := self.end_tag(node):
            return node.start, self.end(node), tag + content + closing
        return node.start, self.end(node), f"{tag[:-2].rstrip()}>{content}</{node.tag}>"

    def insert_after(self, node: Node, written: str) -> Edit:
        return self.end(node), self.end(node), self.indentation(node) + written

    def insert_before(self, node: Node, written: str) -> Edit:
        return node.start, node.start, written + self.indentation(node)

    def append(self, node: Node, written: str) -> Edit:
        """After its last child. `written` brings its own indentation."""
        if not self.end_tag(node):
            return self.set_content(node, written, {})
        start, end = self.content_range(node)
        tail = self.text[max(start, end - 200) : end]
        place = end - len(tail) + len(tail.rstrip())
        return place, place, written


def with_attributes(tag: str, values: Mapping[str, str]) -> str:
    """Each value replaces the one of its name, in the same quotation marks, or joins the end."""
    missing = {name: value.translate(_ESCAPED_VALUE) for name, value in values.items()}

    def replaced(found: re.Match[str]) -> str:
        if found[1] not in missing:
            return found[0]
        return found[0].removesuffix(found[2]) + found[2][0] + missing.pop(found[1]) + found[2][0]

    tag = _ATTRIBUTE.sub(replaced, tag)
    head = tag.removesuffix(">").removesuffix("/").rstrip()
    return head + "".join(f' {name}="{value}"' for name, value in missing.items()) + tag[len(head) :]


def element(tag: str, content: str, values: Mapping[str, str]) -> str:
    return f"{with_attributes(f'<{tag}>', values)}{content}</{tag}>"
