"""The units of XLIFF 1.2 and 2.0: their segments, and what their states mean."""

import logging
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape

from ikki.formats.entries import Entry, Forms, length_limit
from ikki.formats.inline import unwrapped
from ikki.formats.job import Unit, are_finished, review_note
from ikki.formats.splicing import Edit, splice
from ikki.formats.xml import Document, Node, element
from ikki.formats.xml_inline import InlineReader, fingerprint, is_blank, plain_text, written_like
from ikki.text.languages import is_language
from ikki.text.segments import Segment, Translation, has_letters

UNIT_NAMES = "trans-unit", "unit"  # of 1.2 and of 2.0

_MACHINE_MADE = "ikki:machine-translated"
_MACHINE_MARKS = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}  # of 1.2
_UNREVIEWED = re.compile(r"(?i)\bn?mt\b|machine|fuzzy|match|leveraged|suggestion")
# Trados and memoQ keep states of their own.
_TRADOS_FINISHED = {"Translated", "ApprovedTranslation", "ApprovedSignOff"}
_MEMOQ_FINISHED = re.compile("Confirmed|Proofread")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    """A segment of a unit."""

    source: Node
    target: Node | None
    state: Node | None = None  # the element that holds its own state
    is_new: bool = False  # by that state. Tools fill a new target with a copy of its source

    @cached_property
    def is_translated(self) -> bool:
        source, target = plain_text(self.source), plain_text(self.target)
        return (
            not is_blank(self.target)
            and bool(target or not source)
            and not (self.is_new and source == target)
        )


class XliffUnit(ABC):
    label: str  # the attribute that names the target language

    def __init__(self, node: Node) -> None:
        self.node = node
        self.file = next((each for each in node.ancestry() if each.name == "file"), node)
        self.key = node.get("resname") or node.get("name") or node.get("id")  # `xliff_units` makes it unique
        self.parts = [part for part in self._parts() if not is_blank(part.source)]

    @property
    def is_locked(self) -> bool:
        return self.node.inherited("translate") == "no"

    @property
    def is_translated(self) -> bool:
        return any(part.is_translated for part in self.parts)

    @property
    @abstractmethod
    def languages(self) -> tuple[str, str]: ...

    @property
    @abstractmethod
    def label_owner(self) -> Node: ...

    @property
    @abstractmethod
    def is_machine_made(self) -> bool: ...

    @abstractmethod
    def _parts(self) -> Iterator[Part]: ...

    @abstractmethod
    def is_finished(self, part: Part) -> bool:
        """Whether a person has made or accepted its translation."""

    @abstractmethod
    def to_fill(self, document: Document, source: str, target: str) -> Unit | None: ...

    @abstractmethod
    def outdated(self, document: Document, changed: "XliffUnit", its_document: Document) -> list[Edit] | None:
        """Take the source of `changed`, and mark the translation as an earlier one. None if it cannot fit."""

    @abstractmethod
    def noted(self, document: Document, notes: list[str]) -> list[Edit]: ...

    @property
    def notes(self) -> list[Node]:
        return (self.node.find("notes") or self.node).find_all("note")

    @property
    def _context(self) -> str:
        return self.node.get("resname") or self.node.get("name")

    @property
    def _max_length(self) -> int | None:
        """In XLIFF 1.2, a width is in pixels unless its unit says otherwise."""
        width = self.node.inherited("maxwidth") if self.node.inherited("size-unit") == "char" else ""
        found = re.fullmatch(r"(?:\d+,)?(\d{1,6})", width or self.node.get("slr:sizeRestriction"))
        return int(found[1]) if found else length_limit(" ".join(map(plain_text, self.notes)))

    def _form(self, part: Part) -> str:
        return f"#{index + 1}" if (index := self._places[part.source]) else ""

    @cached_property
    def _places(self) -> dict[Node, int]:
        return {part.source: index for index, part in enumerate(self.parts)}

    def _unit(
        self, parts: list[Part], segments: list[Segment], write: Callable[[list[Translation]], Iterable[Edit]]
    ) -> Unit:
        forms = tuple(map(self._form, parts))
        return Unit(
            segments, write, self.key, self.node.line, self._context, self._max_length, forms, is_label=True
        )

    def entry(self, document: Document) -> Entry:
        readers = [InlineReader(document, language or "und") for language in self.languages]
        sources: Forms = {self._form(part): _segment(readers[0], part.source) for part in self.parts}
        done = [part for part in self.parts if part.is_translated]
        targets = {self._form(part): _segment(readers[1], part.target) for part in done if part.target}
        return Entry(
            self.key,
            self.node.line,
            sources,
            targets,
            next((part.target.line for part in done if part.target), None),
            self._context,
            " ".join(map(plain_text, self.notes)),
            self._max_length,
            finished=len(done) == len(self.parts) and all(map(self.is_finished, done)),
        )


def _segment(reader: InlineReader, source: Node) -> Segment:
    segment = reader.segment(source)
    return segment if source.inherited("xml:space") == "preserve" else unwrapped(segment)


def _language_of(element: Node | None, language: str) -> dict[str, str]:
    declared = element.get("xml:lang") if element else ""
    return {"xml:lang": language} if declared and not is_language(declared, language) else {}


def _space_of(source: Node) -> dict[str, str]:
    return {"xml:space": source.get("xml:space")} if source.get("xml:space") else {}


def _notes(model: Node, text: str | None) -> list[str]:
    return [element(model.sibling_tag("note"), escape(text, quote=False), {})] if text else []


class Xliff1Unit(XliffUnit):
    label = "target-language"

    def __init__(self, node: Node) -> None:
        self._source, self._segmented, self._target = map(node.find, ("source", "seg-source", "target"))
        self._state = self._target.get("state") if self._target else ""
        super().__init__(node)

    @property
    def is_locked(self) -> bool:
        return super().is_locked or self.node.get("mq:locked") == "locked"

    @property
    def languages(self) -> tuple[str, str]:
        own = self._target.get("xml:lang") if self._target and self.is_translated else ""
        return self.file.get("source-language"), self.file.get(self.label) or own

    @property
    def label_owner(self) -> Node:
        return self.file

    @property
    def is_machine_made(self) -> bool:
        """By its marks. Only the record shows whether a person has edited its text."""
        if not self._target or any(map(self.is_finished, self.parts)):
            return False
        return all(self._target.get(name) == value for name, value in _MACHINE_MARKS.items())

    @staticmethod
    def _segments(node: Node | None) -> dict[str, Node]:
        marks = (each for each in node.descendants() if each.get("mtype") == "seg") if node else ()
        return {mark.get("mid") or f"#{number}": mark for number, mark in enumerate(marks)}

    def _parts(self) -> Iterator[Part]:
        is_new = self._state in ("new", "needs-translation") or self.node.get("mq:status") == "NotStarted"
        sources, targets = self._segments(self._segmented), self._segments(self._target)
        whole = Part(self._source, self._target, is_new=is_new) if self._source else None
        if whole and not (sources and (targets or not whole.is_translated)):
            yield whole
            return
        states = {each.get("id"): each for each in self.node.descendants() if each.tag == "sdl:seg"}
        for key, source in sources.items():
            state = states.get(key.replace("_x0020_", " "))
            copied = (
                state is not None and state.get("origin") == "source" and state.get("conf") in ("", "Draft")
            )
            yield Part(source, targets.get(key), state, is_new or copied)

    def is_finished(self, part: Part) -> bool:
        if part.state:
            return part.state.get("conf") in _TRADOS_FINISHED
        if status := self.node.get("mq:status"):
            return bool(_MEMOQ_FINISHED.search(status))
        if self._state in ("final", "signed-off"):
            return True
        is_match = self._target is not None and bool(self._target.get("state-qualifier"))
        return self._state in ("", "translated") and (self.node.get("approved") == "yes" or not is_match)

    def _for_review(self, document: Document) -> Iterator[Edit]:
        changes = {"approved": "no"} if self.node.get("approved") == "yes" else {}
        yield document.set_attributes(
            self.node, changes | ({"mq:status": "PreTranslated"} if self.node.get("mq:status") else {})
        )

    def to_fill(self, document: Document, source: str, target: str) -> Unit | None:
        parts = [
            part
            for part in self.parts
            if not part.is_translated and not (part.state and part.state.get("locked") == "true")
        ]
        if self.is_translated and any(part.target is None for part in parts):
            logger.warning(
                "%s: unit %s lacks a segment of its source, and is left alone",
                document.name,
                self.node.get("id"),
            )
            return None
        if self.is_locked or not parts:
            return None

        def write(translations: list[Translation]) -> Iterator[Edit]:
            written = [
                written_like(document, p.source, t.segment) for p, t in zip(parts, translations, strict=True)
            ]
            yield from self._for_review(document)
            finished = are_finished(translations)
            yield from self._target_edits(document, dict(zip(parts, written, strict=True)), target, finished)
            marks = {"conf": "Translated", "origin": "tm"} if finished else {"conf": "Draft", "origin": "mt"}
            yield from (document.set_attributes(part.state, marks) for part in parts if part.state)
            yield from self.noted(document, _notes(self.node, review_note(translations)))

        return self._unit(parts, [_segment(InlineReader(document, source), p.source) for p in parts], write)

    def noted(self, document: Document, notes: list[str]) -> list[Edit]:
        return [document.insert_after(self._target or self._last_source, note) for note in notes]

    @property
    def _last_source(self) -> Node:
        return self._segmented or self._source or self.node

    def _target_edits(
        self, document: Document, written: dict[Part, str], language: str, finished: bool
    ) -> Iterator[Edit]:
        # A target that holds a person's segments too is not the machine's.
        marks = {"state": _MACHINE_MARKS["state"]} if self.is_translated else dict(_MACHINE_MARKS)
        if finished and not self.is_translated:
            marks = {"state": "translated"}
        marks |= _language_of(self._target or self._source, language)
        if self._segmented and self.parts[0].source is not self._source:
            if self._target and all(part.target for part in written):
                yield document.set_attributes(self._target, marks)
                yield from (
                    document.set_content(part.target, text, {})
                    for part, text in written.items()
                    if part.target
                )
                return
            edits = (document.set_content(part.source, text, {}) for part, text in written.items())
            content = splice(document.text, edits, *document.content_range(self._segmented))
        else:
            (content,) = written.values()
        if self._target:
            yield document.set_content(self._target, content, marks)
        else:
            new = element(self.node.sibling_tag("target"), content, _space_of(self._last_source) | marks)
            yield document.insert_after(self._last_source, new)

    def outdated(self, document: Document, changed: XliffUnit, its_document: Document) -> list[Edit]:
        old, new = self.node.find_all("source", "seg-source"), changed.node.find_all("source", "seg-source")
        sources = document.indentation(old[0]).join(map(its_document.whole, new))
        edits = [(old[0].start, document.end(old[-1]), sources), *self._for_review(document)]
        edits += (document.set_attributes(part.state, {"conf": "Draft"}) for part in self.parts if part.state)
        if self._target:
            edits.append(document.set_attributes(self._target, {"state": "needs-adaptation"}))
        return edits


class Xliff2Unit(XliffUnit):
    label = "trgLang"

    @property
    def languages(self) -> tuple[str, str]:
        return self.node.inherited("srcLang"), self.node.inherited(self.label)

    @property
    def label_owner(self) -> Node:
        return list(self.node.ancestry())[-1]

    @property
    def is_machine_made(self) -> bool:
        translated = [part for part in self.parts if part.is_translated]
        return all(
            p.state and p.state.get("subState") == _MACHINE_MADE and not self.is_finished(p)
            for p in translated
        )

    def _parts(self) -> Iterator[Part]:
        for segment in self.node.find_all("segment"):
            if source := segment.find("source"):
                yield Part(source, segment.find("target"), segment, segment.get("state") == "initial")

    def is_finished(self, part: Part) -> bool:
        """The default state is `initial`, but the tools that leave it out keep no states at all."""
        state, detail = (part.state.get(name) if part.state else "" for name in ("state", "subState"))
        return state in ("reviewed", "final") or (state != "initial" and not _UNREVIEWED.search(detail))

    def to_fill(self, document: Document, source: str, target: str) -> Unit | None:
        reader = InlineReader(document, source, wanted=not self.is_locked)
        sources = filter(None, (each.find("source") for each in self.node.find_all("segment", "ignorable")))
        segments = {each: _segment(reader, each) for each in sources}
        parts = [
            part
            for part in self.parts
            if not part.is_translated and (not self.is_locked or has_letters(segments[part.source]))
        ]

        def write(translations: list[Translation]) -> Iterator[Edit]:
            yield from self.noted(document, _notes(self.node, review_note(translations)))
            for part, translation in zip(parts, translations, strict=True):
                assert part.state
                content = written_like(document, part.source, translation.segment)
                detail = {} if translation.is_finished else {"subState": _MACHINE_MADE}
                yield document.set_attributes(part.state, {"state": "translated"} | detail)
                if part.target:
                    yield document.set_content(part.target, content, _language_of(part.target, target))
                else:
                    new = element(self.node.sibling_tag("target"), content, _space_of(part.source))
                    yield document.insert_after(part.source, new)

        return self._unit(parts, [segments[part.source] for part in parts], write) if parts else None

    def noted(self, document: Document, notes: list[str]) -> list[Edit]:
        if not notes:
            return []
        if holder := self.node.find("notes"):
            return [document.append(holder, "".join(notes))]
        first = self.node.find_all("originalData", "segment", "ignorable")[0]
        return [document.insert_before(first, element(self.node.sibling_tag("notes"), "".join(notes), {}))]

    def outdated(self, document: Document, changed: XliffUnit, its_document: Document) -> list[Edit] | None:
        if len(self.parts) != len(changed.parts) or changed.node.find("originalData"):
            return None
        edits = []
        for old, new in zip(self.parts, changed.parts, strict=True):
            if old.state and fingerprint(old.source) != fingerprint(new.source):
                marks = {"state": "initial", "subState": "ikki:source-changed"}
                edits.append(document.set_attributes(old.state, marks))
                edits.append((old.source.start, document.end(old.source), its_document.whole(new.source)))
        return edits


def xliff_units(nodes: Iterable[Node]) -> Iterator[XliffUnit]:
    kinds = dict(zip(UNIT_NAMES, (Xliff1Unit, Xliff2Unit), strict=True))
    seen: Counter[str] = Counter()
    for unit in (kinds[node.name](node) for node in nodes if node.name in kinds):
        seen[key := unit.key] += 1
        if seen[key] > 1:  # another <file> has it too
            unit.key = f"{key} ({seen[key]})"
        yield unit
