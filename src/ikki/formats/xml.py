"""Reading and writing XML. No entity is resolved, and nothing is fetched."""

from collections.abc import Iterator
from copy import deepcopy
from typing import IO, Any

from lxml import etree

from ikki.errors import IkkiError
from ikki.formats.markup import Element

XML = "{http://www.w3.org/XML/1998/namespace}"


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def read_elements(stream: IO[bytes], name: str, root: str, tags: list[str]) -> Iterator[Element]:
    """Yield the root as it opens, and then each of `tags` as it closes. XML names its own encoding."""
    wanted = [f"{{*}}{tag}" for tag in (root, *tags)]
    events = etree.iterparse(stream, ("start", "end"), tag=wanted, resolve_entities=False, no_network=True)
    try:
        _, first = next(events, (None, None))
        if first is None or first.getparent() is not None or local_name(first) != root:
            raise IkkiError(f"{name} is not {root.upper()}: its outermost element is not <{root}>")
        declarations: Any = first.getroottree().docinfo.internalDTD
        if declarations is not None and declarations.entities():
            raise IkkiError(f"{name} declares XML entities, which ikki does not resolve")
        yield first
        yield from (element for event, element in events if event == "end" and element is not first)
    except (etree.XMLSyntaxError, EOFError, OSError) as error:
        raise IkkiError(f"{name} is not well-formed XML: {error}") from None


def copy_after(model: Element, tag: str) -> Element:
    """A copy of `model` under the name `tag`, which follows it with the same indentation."""
    previous, copy, tail = model.getprevious(), deepcopy(model), model.tail
    copy.tag = model.tag.removesuffix(local_name(model)) + tag
    indentation = model.getparent().text if previous is None else previous.tail
    model.addnext(copy)
    model.tail, copy.tail = indentation if indentation and indentation.isspace() else None, tail
    return copy


def fill_from(element: Element, model: Element) -> None:
    element.text, element[:] = model.text, list(deepcopy(model))


def is_blank(element: Element) -> bool:
    return element is None or not (len(element) or (element.text or "").strip())


def serialise(root: Element) -> bytes:
    return etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True) + b"\n"
