"""Translation memories."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from html import escape
from pathlib import Path

from ikki.errors import IkkiError
from ikki.formats.job import REVIEW_NOTE, Job, Unit, review_note
from ikki.formats.merging import match_units, with_namespaces
from ikki.formats.splicing import Edit, splice
from ikki.formats.training_pairs import coded_lines
from ikki.formats.xml import Document, Node, declare_utf8, declared_encoding, element, read_nodes, text_chunks
from ikki.formats.xml_inline import (
    InlineReader,
    bare_segment,
    fingerprint,
    is_blank,
    plain_text,
    written_like,
)
from ikki.text.languages import likely_script, variants_for
from ikki.text.segments import Segment, Translation

__all__ = ["declare_utf8", "declared_encoding", "merge", "pairs", "texts", "translate"]

_MACHINE = "MT!"  # the author by which translation tools know machine output


def _units(nodes: Iterable[Node]) -> Iterator[Node]:
    return (node for node in nodes if node.name == "tu")


def language_of(variant: Node) -> str:
    return variant.get("xml:lang") or variant.get("lang")  # TMX 1.1 has the second


def _codes(units: Iterable[Node]) -> set[str]:
    return {language_of(variant) for unit in units for variant in unit.find_all("tuv")}


def _variant(unit: Node, codes: list[str]) -> Node | None:
    """The closest that has text or, if none has, the closest."""
    found = [variant for variant in unit.find_all("tuv") if language_of(variant) in codes]
    return min(
        found, key=lambda each: (is_blank(each.find("seg")), codes.index(language_of(each))), default=None
    )


def _segment(variant: Node | None) -> Node | None:
    segment = variant and variant.find("seg")
    return None if is_blank(segment) else segment


def is_machine_made(variant: Node) -> bool:
    """By its last author or, if it names none, by its unit's."""
    authors = (node.get(name) for node in variant.ancestry() for name in ("changeid", "creationid"))
    return next(filter(None, authors), "").upper().startswith(_MACHINE)


def unit_key(unit: Node, source: Node) -> str:
    """A unit need have no id, and two may share one."""
    return " ".join(filter(None, [unit.get("tuid"), plain_text(source.find("seg"))]))


def _unit(document: Document, source: Node, target: Node | None, job: Job) -> Unit:
    text = source.find("seg")
    assert text

    def write(translations: list[Translation]) -> Iterator[Edit]:
        content, reason = written_like(document, text, translations[0].segment), review_note(translations)
        note = element(text.sibling_tag("note"), escape(reason, quote=False), {}) if reason else ""
        authors = {name: _MACHINE for name in ("creationid", "changeid") if target and target.get(name)}
        authors = {} if translations[0].is_finished else authors | {"creationid": _MACHINE}
        if target and (blank := target.find("seg")):
            yield document.set_attributes(target, authors)
            yield from [document.insert_before(blank, note)] if note else []
            yield document.set_content(blank, content, {})
            return
        inner, outer = document.indentation(text), document.indentation(source)
        children = "".join(inner + child for child in (note, element(text.tag, content, {})) if child)
        children += outer if inner else ""
        if target:
            yield document.set_content(target, document.content(target) + children, authors)
        else:
            label = {"xml:lang" if source.get("xml:lang") else "lang": job.target} | authors
            yield document.insert_after(source, element(source.tag, children, label))

    unit = source.parent or source
    segment = InlineReader(document, job.source).segment(text)
    return Unit([segment], write, unit_key(unit, source), source.line, unit.get("tuid"))


def translate(text: str, job: Job) -> str:
    document = Document(text, job.name)
    codes = _codes(_units(document.nodes("tmx", ["tu"])))
    sources, targets = variants_for(codes, job.source), variants_for(codes, job.target)
    if codes and not sources:
        raise IkkiError(f"{job.name} has no text in {job.source}, which the model translates from")
    targets = [code for code in targets if code != sources[0]]

    def units() -> Iterator[Unit]:
        for unit in _units(document.nodes("tmx", ["tu"])):
            source, target = _variant(unit, sources), _variant(unit, targets)
            if source and _segment(source) and not _segment(target):
                yield _unit(document, source, target, job)

    return splice(text, job.edits(units()))


def _with_notes(written: str, replaced: Node, document: Document) -> str:
    """A <tuv>, with what people have noted on the one that it replaces."""
    notes = (
        document.indentation(note) + document.whole(note)
        for note in replaced.find_all("note", "prop")
        if not plain_text(note).startswith(REVIEW_NOTE) and document.whole(note) not in written
    )
    tag = Document(written, document.name).start_tag(replace(replaced, start=0))
    return tag + "".join(notes) + written[len(tag) :]


def merge(text: str, earlier: str, job: Job, earlier_name: str) -> str:
    """Each unit as it is in `earlier`, with any variants that it lacks. Its other units follow."""
    document, old_document = Document(text, job.name), Document(earlier, earlier_name)
    nodes = list(document.nodes("tmx", ["tu"]))
    new, old = list(_units(nodes)), list(_units(old_document.nodes("tmx", ["tu"])))
    sources = variants_for(_codes([*new, *old]), job.source)

    def source_of(unit: Node) -> str:
        segment = _segment(_variant(unit, sources))
        return fingerprint(segment) if segment else unit.get("tuid")

    matches = match_units(new, old, lambda unit: (unit.get("tuid"), source_of(unit)), source_of)
    edits = [with_namespaces(document, nodes[-1], old)]
    for unit, kept in ((new[index], old[found]) for index, found in matches.items()):
        have = {language_of(variant).lower(): variant for variant in kept.find_all("tuv")}
        added = [old_document.set_attributes(kept, {"tuid": unit.get("tuid")} if unit.get("tuid") else {})]
        source = _variant(kept, sources)
        key = unit_key(kept, source) if source else ""
        is_edited, redone = key in job.edited, None
        if key in job.redo and (own := _variant(kept, variants_for(_codes([kept]), job.target))):
            theirs = (each for each in unit.find_all("tuv") if _segment(each))
            if language_of(own).lower() not in (language_of(each).lower() for each in theirs):
                label = {name: own.get(name) for name in ("xml:lang", "lang") if own.get(name)}
                emptied = _with_notes(element(own.tag, "", label), own, old_document)
                added.append((own.start, old_document.end(own), emptied))
            redone = own
        for variant in filter(_segment, unit.find_all("tuv")):
            if (own := have.get(language_of(variant).lower())) is None:
                added.append(
                    old_document.append(kept, document.indentation(variant) + document.whole(variant))
                )
            elif (
                own is redone
                or not _segment(own)
                or (is_machine_made(own) and not (is_edited or is_machine_made(variant)))
            ):
                given = _with_notes(document.whole(variant), own, old_document)
                added.append((own.start, old_document.end(own), given))
        edits.append(
            (unit.start, document.end(unit), splice(earlier, added, kept.start, old_document.end(kept)))
        )
    taken = set(matches.values())
    if rest := "".join(
        old_document.indentation(u) + old_document.whole(u) for n, u in enumerate(old) if n not in taken
    ):
        body = next((node for node in nodes if node.name == "body"), None)
        if body is None:
            raise IkkiError(f"{job.name} has no <body>, so the units of {earlier_name} cannot be kept")
        edits.append(document.append(body, rest))
    return splice(text, edits)


def _read(path: Path) -> Iterator[Node]:
    return _units(read_nodes(text_chunks(path), str(path), "tmx", ["tu"]))


def _chosen(codes: Collection[str], tag: str, path: Path) -> list[str]:
    variants = variants_for(codes, tag)
    if len(set(map(likely_script, variants))) > 1:
        raise IkkiError(
            f"{path} holds {' and '.join(variants)}, which differ in script; "
            f"name one of them in the recipe, in place of {tag}"
        )
    return variants


def _human_text(unit: Node, codes: list[str]) -> Segment:
    variant = _variant(unit, codes)
    return [] if variant is None or is_machine_made(variant) else bare_segment(variant.find("seg"))


def pairs(path: Path, languages: tuple[str, str], _encoding: str | None) -> Iterator[tuple[str, str]]:
    codes = _codes(_read(path))
    sources, targets = (_chosen(codes, tag, path) for tag in languages)
    if not (sources and targets):
        raise IkkiError(f"no unit of {path} has text in both {languages[0]} and {languages[1]}")
    if sources[0] != targets[0]:  # as from en-US to en-GB
        sources, targets = (
            [code for code in sources if code != targets[0]],
            [code for code in targets if code != sources[0]],
        )
    return (coded_lines(_human_text(unit, sources), _human_text(unit, targets)) for unit in _read(path))


def texts(path: Path, tag: str, _encoding: str | None, _is_source: bool) -> Iterator[str]:
    if not (codes := _chosen(_codes(_read(path)), tag, path)):
        raise IkkiError(f"{path} has no text in {tag}")
    return (coded_lines(_human_text(unit, codes), [])[0] for unit in _read(path))
