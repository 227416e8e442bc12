"""Taking members out of a keyed file. Comments that are not theirs stay, and no item of a list moves."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from ikki.formats.resource import KeyPath, Member, Resource, Span, messages_in
from ikki.formats.splicing import Edit

_SPACE = re.compile(r"\s*+")
_COMMA = re.compile(r"\s*+,")
_SEPARATOR = re.compile(r"[\s,]*+")
_REST_OF_LINE = re.compile(r"[ \t]*+(?:\r?\n|\Z)")


class _Run(NamedTuple):
    """Members side by side, with nothing between them but their separators."""

    start: int
    end: int
    goes: bool


def _spans(member: Member) -> list[Span]:
    if member.is_spread:
        return [value.whole for value in member.forms.values()]
    return [(member.start, member.end)]


def _runs(text: str, spans: list[_Run]) -> list[_Run]:
    runs: list[_Run] = []
    for span in sorted(spans):
        if runs and runs[-1].goes == span.goes and _SEPARATOR.fullmatch(text, runs[-1].end, span.start):
            span = span._replace(start=runs.pop().start)
        runs.append(span)
    return runs


def _space_before(text: str, place: int) -> int:
    while place and text[place - 1].isspace():
        place -= 1
    return place


def _cuts(resource: Resource, runs: list[_Run]) -> Iterator[Edit]:
    """Each run goes with one comma, and with the white space on the side that has fewer line breaks."""
    text, bare = resource.text, resource.without_comments
    kept = [index for index, run in enumerate(runs) if not run.goes]
    first, last = (kept[0], kept[-1]) if kept else (0, -1)
    for index, (start, end, goes) in enumerate(runs):
        if not goes:
            continue
        before = _space_before(text, start)
        if resource.separator(start).startswith(","):
            if comma := _COMMA.match(bare, end):
                if text[end : comma.end() - 1].strip():
                    yield comma.end() - 1, comma.end(), ""
                else:
                    end = comma.end()
            if index == last + 1 and bare[(place := _space_before(bare, start)) - 1] == ",":
                yield place - 1, place, ""
        after = end + len(_SPACE.findall(text, end, runs[index + 1].start)[0]) if index < last else end
        if index < first or (index < last and text.count("\n", before, start) > text.count("\n", end, after)):
            yield start, after, ""
        elif "\n" in text[before:start] and not _REST_OF_LINE.match(text, end):  # a comment may end there
            yield start, end, ""
        else:
            yield before, end, ""


def _spare_items(items: dict[str, Member], path: KeyPath, unwanted: Container[KeyPath]) -> set[str]:
    """Those at the list's end that have no message left."""
    spare = set()
    for name in reversed(items):
        paths = [at for at, _ in messages_in(items[name], (*path, name))]
        if (*path, name) not in unwanted and not (paths and all(at in unwanted for at in paths)):
            break
        spare.add(name)
    return spare


def _removals(
    resource: Resource, parent: Member, path: KeyPath, unwanted: Container[KeyPath]
) -> list[Edit] | None:
    """None if nothing of it would be left."""
    edits: list[Edit] = []
    spans: list[_Run] = []
    children = parent.children or {}
    spare = _spare_items(children, path, unwanted) if parent.is_list else set()
    for name, child in children.items():
        within = _removals(resource, child, (*path, name), unwanted) if child.children else []
        is_note = name.startswith("@") and (*path, name[1:]) in unwanted  # as in ARB
        goes = name in spare if parent.is_list else within is None or is_note or (*path, name) in unwanted
        edits += [] if goes else within or []
        spans += (_Run(*span, goes) for span in _spans(child))
    runs = _runs(resource.text, spans)
    if path and len(runs) == 1 and runs[0].goes:
        return None
    return [*edits, *_cuts(resource, runs)]


def removals(resource: Resource, unwanted: Container[KeyPath]) -> list[Edit]:
    """A group that is left empty goes too."""
    return _removals(resource, resource.root, (), unwanted) or []
