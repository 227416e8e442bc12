"""A list's items go by their places. When the source's move, the machine's must follow, ids and all."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ikki.formats.resource import KeyPath, Member, Resource, messages_in


class Owners(NamedTuple):
    changed: set[KeyPath]  # the machine's messages whose source has changed or gone
    is_persons: Callable[[KeyPath], bool]

    def has_changed(self, path: KeyPath, member: Member) -> bool:
        return bool(self.changed) and any(at in self.changed for at, _ in messages_in(member, path))

    def has_persons(self, path: KeyPath, member: Member) -> bool:
        return any(each.has_text and self.is_persons(at) for at, each in messages_in(member, path))


def _shape(resource: Resource, member: Member) -> object:
    """All of it but its text."""
    if member.children is not None:
        return {name: _shape(resource, child) for name, child in member.children.items()}
    return member.has_text or resource.text[member.start : member.end].strip("- ")


def misplaced_items(
    path: KeyPath, source: Resource, ours: Member, target: Resource, theirs: Member, owners: Owners
) -> Iterator[tuple[KeyPath, Member | None, Member]]:
    """Each item of the target that is unlike the source's at its place, with that one if there is any."""
    if not theirs.children or ours.is_list != theirs.is_list or not owners.has_changed(path, theirs):
        return
    # Of an item with no text, such as a reference, only the items round it show whose it is.
    has_shifted = len(theirs.children) != len(ours.children or ()) and not owners.has_persons(path, theirs)
    for name, item in theirs.children.items():
        at, model = (*path, name), (ours.children or {}).get(name)
        has_text = any(each.has_text for _, each in messages_in(item, at))
        is_machines = (
            owners.has_changed(at, item) and not owners.has_persons(at, item) if has_text else has_shifted
        )
        if (
            theirs.is_list
            and is_machines
            and (model is None or _shape(source, model) != _shape(target, item))
        ):
            yield at, model, item
        elif model:
            yield from misplaced_items(at, source, model, target, item, owners)
