"""XLIFF 1.2 and 2.0, with the dialects of Trados and memoQ."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ikki.errors import IkkiError
from ikki.formats.entries import Entries
from ikki.formats.job import REVIEW_NOTE, Job, Unit
from ikki.formats.merging import match_units, with_namespaces
from ikki.formats.splicing import Edit, splice
from ikki.formats.training_pairs import coded_lines
from ikki.formats.xliff_units import UNIT_NAMES, XliffUnit, xliff_units
from ikki.formats.xml import (
    Document,
    Node,
    declare_utf8,
    declared_encoding,
    read_nodes,
    text_chunks,
    with_attributes,
)
from ikki.formats.xml_inline import bare_segment, fingerprint, plain_text
from ikki.text.languages import is_language, is_reversed

__all__ = [
    "declare_utf8",
    "declared_encoding",
    "entries",
    "merge",
    "pairs",
    "texts",
    "translate",
]

_SAMPLED_TRANSLATIONS = 200


def _units(document: Document) -> Iterator[XliffUnit]:
    return xliff_units(document.nodes("xliff", UNIT_NAMES))


def _to_relabel(document: Document, job: Job) -> set[int]:
    """The places of the elements whose target language is to be set. A document for others is refused."""
    samples: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    for unit in _units(document):
        job.check_source(unit.languages[0])
        sample = samples[unit.label_owner.start, unit.languages[1]]
        if len(sample) < _SAMPLED_TRANSLATIONS and not unit.is_locked:
            found = ((plain_text(p.source), plain_text(p.target)) for p in unit.parts if p.is_translated)
            sample += (target for source, target in found if target != source)
    verdicts = [(place, job.retargets(declared, sample)) for (place, declared), sample in samples.items()]
    return {place for place, _ in verdicts} - {place for place, relabels in verdicts if not relabels}


def translate(text: str, job: Job) -> str:
    document = Document(text, job.name)
    unlabelled, labels = _to_relabel(document, job), []

    def units() -> Iterator[Unit]:
        for unit in _units(document):
            declared = unit.languages[1]
            language = declared if declared and is_language(declared, job.target) else job.target
            if filled := unit.to_fill(document, job.source, language):
                if unit.label_owner.start in unlabelled:
                    unlabelled.remove(unit.label_owner.start)
                    labels.append(document.set_attributes(unit.label_owner, {unit.label: job.target}))
                yield filled

    return splice(text, [*job.edits(units()), *labels])


def entries(text: str, name: str, _languages: tuple[str, str]) -> Entries:
    document, languages, found = Document(text, name), ("", ""), []
    for unit in _units(document):
        languages = languages[0] or unit.languages[0], languages[1] or unit.languages[1]
        if unit.parts and not unit.is_locked:
            found.append(unit.entry(document))
    return Entries(found, languages)


def _file_key(node: Node) -> str:
    return node.get("original") or node.get("id")


def _source_key(unit: XliffUnit) -> tuple[str, ...]:
    sources = [source] if (source := unit.node.find("source")) else [part.source for part in unit.parts]
    return tuple(map(fingerprint, sources))


def _other_notes(unit: XliffUnit, document: Document, beside: XliffUnit) -> list[str]:
    """Those of `unit`, as written, that are not ikki's and that `beside` lacks."""
    known = set(map(plain_text, beside.notes))
    return [
        document.whole(note)
        for note in unit.notes
        if (text := plain_text(note)) not in known and not text.startswith(REVIEW_NOTE)
    ]


def _carried_over(unit: XliffUnit, old: XliffUnit, document: Document, old_document: Document) -> str | None:
    """`old`, with the source, attributes and new notes of `unit`. None if its translation cannot fit."""
    edits = [] if _source_key(unit) == _source_key(old) else old.outdated(old_document, unit, document)
    if edits is None:
        return None
    edits += old.noted(old_document, _other_notes(unit, document, old))
    written = splice(old_document.text, edits, old.node.start, old_document.end(old.node))
    tag = Document(written, old_document.name).start_tag(replace(old.node, start=0))
    changed = {
        name: value
        for name, value in unit.node.attributes.items()
        if name not in ("approved", "mq:status") and old.node.get(name) != value
    }
    return with_attributes(tag, changed) + written[len(tag) :]


def _left_over(
    document: Document, nodes: list[Node], old_document: Document, rest: list[XliffUnit]
) -> Iterator[Edit]:
    """Units that the source no longer has stay at the end of their file."""
    holders = {
        _file_key(node.parent if node.name == "body" and node.parent else node): node
        for node in reversed(nodes)  # so that a body, which closes before its file, is chosen
        if node.name in ("body", "file")
    }
    ids = {(_file_key(unit.file), unit.node.get("id")) for unit in xliff_units(nodes)}
    added: defaultdict[Node, list[str]] = defaultdict(list)
    for unit in rest:
        if not holders:
            raise IkkiError(
                f"{document.name} has no <file>, so the units of {old_document.name} cannot be kept"
            )
        key = _file_key(unit.file) if _file_key(unit.file) in holders else next(iter(holders))
        name = unit.node.get("id")
        while (key, name) in ids:
            name += "-old"
        ids.add((key, name))
        renamed = [old_document.set_attributes(unit.node, {"id": name})]
        written = splice(old_document.text, renamed, unit.node.start, old_document.end(unit.node))
        added[holders[key]].append(old_document.indentation(unit.node) + written)
    return (document.append(holder, "".join(units)) for holder, units in added.items())


def merge(text: str, earlier: str, job: Job, earlier_name: str) -> str:
    """The source's structure, with each unit that `earlier` has a translation for taken from there."""
    document, old_document = Document(text, job.name), Document(earlier, earlier_name)
    _to_relabel(document, job)
    _to_relabel(old_document, replace(job, name=earlier_name))
    nodes = list(document.nodes("xliff", UNIT_NAMES))
    new = list(xliff_units(nodes))
    old = [unit for unit in _units(old_document) if unit.is_translated or unit.notes]
    if not old:
        return text
    if new and type(new[0]) is not type(old[0]):
        raise IkkiError(
            f"{earlier_name} holds translations in another version of XLIFF; name another file with -o"
        )

    def name_of(unit: XliffUnit) -> tuple[str, str]:
        return _file_key(unit.file), unit.node.get("id")

    matches = match_units(new, old, lambda unit: (name_of(unit), _source_key(unit)), _source_key, name_of)
    drafts = {unit for unit in old if unit.is_machine_made and unit.key not in job.edited}
    drafts |= (again := {unit for unit in old if unit.key in job.redo or not unit.is_translated})
    edits, kept = [], set()
    for unit, found in ((new[index], old[found]) for index, found in matches.items()):
        is_replaced = found in again or unit.is_translated or _source_key(unit) != _source_key(found)
        if found in drafts and is_replaced:
            edits += unit.noted(document, _other_notes(found, old_document, unit))
        elif written := _carried_over(unit, found, document, old_document):
            edits.append((unit.node.start, document.end(unit.node), written))
            kept.add(found)
    rest = [unit for unit in old if unit not in kept and unit not in drafts]
    edits += _left_over(document, nodes, old_document, rest)
    merged = Document(
        splice(text, [*edits, with_namespaces(document, nodes[-1], [u.node for u in old])]), job.name
    )
    owners = {unit.label_owner: unit.label for unit in _units(merged)} if old[0].languages[1] else {}
    return splice(
        merged.text,
        (merged.set_attributes(owner, {label: old[0].languages[1]}) for owner, label in owners.items()),
    )


def _parts(path: Path) -> Iterator[tuple[tuple[str, str], str, str]]:
    """The languages, the source and, if a person has finished it, the translation."""
    for unit in xliff_units(read_nodes(text_chunks(path), str(path), "xliff", UNIT_NAMES)):
        for part in unit.parts:
            if unit.node.inherited("translate") == "no":
                yield unit.languages, "", ""
                continue
            finished = part.is_translated and unit.is_finished(part)
            yield (
                unit.languages,
                *coded_lines(bare_segment(part.source), bare_segment(part.target if finished else None)),
            )


def pairs(path: Path, languages: tuple[str, str], _encoding: str | None) -> Iterator[tuple[str, str]]:
    for declared, source, target in _parts(path):
        yield (target, source) if is_reversed(declared, languages, str(path)) else (source, target)


def texts(path: Path, tag: str, _encoding: str | None, _is_source: bool) -> Iterator[str]:
    for declared, *sides in _parts(path):
        side = next((side for side in (0, 1) if is_language(declared[side], tag)), None)
        if side is None and declared[0]:
            raise IkkiError(f"{path} is for {' and '.join(filter(None, declared))}, and has no text in {tag}")
        yield sides[side or 0]
