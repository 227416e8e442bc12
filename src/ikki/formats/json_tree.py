"""Reading JSON with the place of each value. The standard parser judges it, but gives no places."""

import json
import re
from dataclasses import dataclass
from typing import Any

from ikki.errors import IkkiError
from ikki.formats.resource import MAX_DEPTH

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(rf"(?:({_STRING})\s*+:\s*+)?({_STRING}|[{{\[]|[^\s,\]}}]++)|[\]}}]", re.DOTALL)
_COMMENT = re.compile(rf"{_STRING}?|(//[^\r\n]*+|/\*.*?(?:\*/|\Z))", re.DOTALL)
_HALF_PAIR = re.compile("[\ud800-\udfff]")


@dataclass(slots=True)
class Node:
    start: int  # of its key, if it has one
    value_start: int
    end: int
    lead: int  # where the member before it ends
    text: str | None = None  # of a string
    children: "dict[str, Node] | None" = (
        None  # an array's are named by their places. The last of a key counts
    )
    is_array: bool = False

    def find(self, *names: str) -> "Node | None":
        node: Node | None = self
        for name in names:
            node = node.children.get(name) if node and node.children else None
        return node

    def string(self, *names: str) -> str:
        node = self.find(*names)
        return node.text or "" if node else ""


def _decoded(token: str) -> str:
    return json.loads(token) if "\\" in token else token[1:-1]


def without_comments(text: str) -> str:
    """With spaces for them, so that each value keeps its place and its line."""
    if "//" not in text and "/*" not in text:
        return text
    return _COMMENT.sub(lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)


def read_tree(text: str, name: str) -> Node:
    def refuse(place: int, fault: str) -> IkkiError:
        return IkkiError(f"{name}, line {text.count(chr(10), 0, place) + 1}: {fault}")

    try:
        json.loads(text, parse_int=str, object_pairs_hook=bool)
    except json.JSONDecodeError as error:
        raise refuse(error.pos, f"this is not valid JSON ({error.msg.removesuffix(' at')})") from None
    except RecursionError:
        pass  # the limit below gives the line
    top = Node(0, 0, 0, 0, children={}, is_array=True)
    unclosed, lead = [top], 0
    for token in _TOKEN.finditer(text):
        key, value = token.groups()
        if value is None:
            unclosed.pop().end = lead = token.end()
            continue
        node, siblings = Node(token.start(), token.start(2), token.end(), lead), unclosed[-1].children
        assert siblings is not None
        siblings[_decoded(key) if key else str(len(siblings))], lead = node, node.end
        if value[0] == '"':
            node.text = _decoded(value)
            if "\\u" in value and _HALF_PAIR.search(node.text):
                raise refuse(node.start, "an escape is half of a surrogate pair, which is no character")
        elif value in "{[":
            node.children, node.is_array = {}, value == "["
            unclosed.append(node)
            if len(unclosed) > MAX_DEPTH + 1:
                raise refuse(node.start, f"values are nested to a depth of over {MAX_DEPTH}")
    return next(iter((top.children or {}).values()))


def spelt_like(value: Any, model: str) -> str:
    """A string, with every letter past ASCII as an escape if `model` has its letters so."""
    escapes = "\\u" in model and model.isascii() and any(c.isalpha() and c > "~" for c in json.loads(model))
    written = json.dumps(value, ensure_ascii=escapes)
    return written.replace("/", "\\/") if "\\/" in model.replace("\\\\", "") else written
