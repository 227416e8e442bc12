"""Finding a document's units in an earlier translation of it, whose work must survive."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from ikki.formats.splicing import Edit
from ikki.formats.xml import Document, Node

Item = TypeVar("Item")


def match_units(
    new: Sequence[Item], old: Sequence[Item], *keys: Callable[[Item], Hashable]
) -> dict[int, int]:
    """For each new unit, the index of its old one. Each key is tried on those that are left."""
    matches: dict[int, int] = {}
    for key in keys:
        taken = set(matches.values())
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for index, item in enumerate(old):
            if index not in taken:
                waiting[key(item)].append(index)
        for index, item in enumerate(new):
            if index not in matches and (found := waiting.get(key(item))):
                matches[index] = found.popleft()
    return matches


def with_namespaces(document: Document, root: Node, moved: Sequence[Node]) -> Edit:
    """Elements that move in from another document need the prefixes that it declared."""
    declared = (each for node in moved for above in node.ancestry() for each in above.attributes.items())
    missing = {name: value for name, value in declared if name.startswith("xmlns:") and not root.get(name)}
    return document.set_attributes(root, missing)
