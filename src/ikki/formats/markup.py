"""Text with inline elements, as HTML, XLIFF and TMX have it: to a passage, and back in place."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from ikki.text.spans import Kind, Passage, Span

Element = Any  # lxml's
# The kind of span that stands for a whole element, or None for one whose content is translated.
Role = Callable[[Element], Kind | None]

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def writable(text: str) -> str:
    return _NOT_IN_XML.sub("", text)


class Run:
    """A stretch of `parent`: the text after `previous`, or at the start, then `elements` and their tails."""

    def __init__(self, parent: Element, previous: Element, elements: list[Element], role: Role) -> None:
        self._parent, self._previous, self._elements = parent, previous, elements
        self._whole: dict[Span, Element] = {}
        self._opened: dict[Span, Element] = {}
        self._closings: set[Span] = set()
        first = parent.text if previous is None else previous.tail
        self.passage: Passage = [first or "", *self._read(elements, role)]

    def _read(self, elements: list[Element], role: Role) -> Iterator[str | Span]:
        for element in elements:
            if kind := role(element) if isinstance(element.tag, str) else Kind.MARK:
                self._whole[whole := Span("", kind)] = element
                yield whole
            else:
                self._opened[opening := Span("", Kind.OPENING)] = element
                self._closings.add(closing := Span("", Kind.CLOSING))
                yield from (opening, element.text or "", *self._read(list(element), role), closing)
            yield element.tail or ""

    def unwrap(self) -> None:
        """For text whose line breaks are only spaces."""
        self.passage = [part.replace("\n", " ") if isinstance(part, str) else part for part in self.passage]

    def rewrite(self, passage: Passage) -> None:
        """Only this run's own spans become elements. Any other is text, whatever it spells."""
        for element in self._elements:
            self._parent.remove(element)
        for element in self._opened.values():
            del element[:]
        places, text = [(self._parent, self._previous)], []  # each an open element, and its last child so far
        for part in passage:
            if isinstance(part, str) or not (
                part in self._whole or part in self._opened or part in self._closings
            ):
                text.append(part if isinstance(part, str) else part.text)
                continue
            parent, previous = places.pop()
            _set_text(parent, previous, text)
            if part not in self._closings:
                element = self._whole[part] if part in self._whole else self._opened[part]
                element.tail = None
                _insert(parent, previous, element)
                places += [(parent, element), *([(element, None)] if part in self._opened else [])]
            text = []
        _set_text(*places[0], text)


def _insert(parent: Element, previous: Element, element: Element) -> None:
    if previous is None:
        parent.insert(0, element)
    else:
        tail = previous.tail
        previous.addnext(element)  # which some versions of lxml put before the tail
        previous.tail, element.tail = tail, None


def _set_text(parent: Element, previous: Element, parts: list[str]) -> None:
    if previous is None:
        parent.text = writable("".join(parts))
    else:
        previous.tail = writable("".join(parts))


def whole_run(element: Element, role: Role) -> Run:
    return Run(element, None, list(element), role)


def plain_text(element: Element, role: Role) -> str:
    """Less the inline codes."""
    return "".join(part for part in whole_run(element, role).passage if isinstance(part, str))
