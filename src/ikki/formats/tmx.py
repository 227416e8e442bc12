"""Translation memories."""

import io
from collections.abc import Iterator
from pathlib import Path

from ikki.errors import IkkiError
from ikki.formats.job import BREAKS, Job
from ikki.formats.markup import Element, plain_text, whole_run
from ikki.formats.xml import XML, copy_after, fill_from, is_blank, local_name, read_elements, serialise
from ikki.text.languages import is_language
from ikki.text.lines import open_bytes
from ikki.text.spans import Kind

_LANGUAGE_ATTRIBUTES = f"{XML}lang", "lang"  # TMX 1.1 has the second
_MACHINE_MADE = "MT!"  # the author by which translation tools know machine output


def _role(element: Element) -> Kind | None:
    return {"hi": None, "bpt": Kind.OPENING, "ept": Kind.CLOSING}.get(local_name(element), Kind.WORD)


def _segment(unit: Element, language: str) -> Element:
    for variant in unit.iterfind("{*}tuv"):
        if any(is_language(variant.get(name, ""), language) for name in _LANGUAGE_ATTRIBUTES):
            return variant.find("{*}seg")
    return None


def translate(job: Job) -> bytes:
    root, *units = read_elements(io.BytesIO(job.content), job.name, "tmx", ["tu"])
    segments = [(_segment(unit, job.source), _segment(unit, job.target)) for unit in units]
    if units and all(source is None for source, _ in segments):
        raise IkkiError(f"{job.name} has no text in {job.source}, which the model translates from")
    runs = []
    for source, target in segments:
        if is_blank(source) or not is_blank(target):
            continue
        if target is None:
            variant = copy_after(source.getparent(), "tuv")
            named = [name for name in _LANGUAGE_ATTRIBUTES if name in variant.attrib]
            variant.attrib.clear()
            variant.set(named[0], job.target)
            target = variant.find("{*}seg")
        fill_from(target, source)
        target.getparent().set("creationid", _MACHINE_MADE)
        runs.append(whole_run(target, _role))
    for run, passage in zip(runs, job.translate([run.passage for run in runs], BREAKS), strict=True):
        run.rewrite(passage)
    return serialise(root)


def _text(segment: Element) -> str:
    if segment is None:
        return ""
    variant = segment.getparent()
    return (
        ""
        if variant.get("changeid", variant.get("creationid")) == _MACHINE_MADE
        else plain_text(segment, _role)
    )


def pairs(path: Path, languages: tuple[str, str], _encoding: str) -> Iterator[tuple[str, str]]:
    with open_bytes(path) as stream:
        units = read_elements(stream, str(path), "tmx", ["tu"])
        next(units)
        found = False
        for unit in units:
            source, target = (_text(_segment(unit, language)) for language in languages)
            found |= bool(source and target)
            yield source, target
            unit.clear()
            if (previous := unit.getprevious()) is not None:  # so that memory stays flat
                unit.getparent().remove(previous)
    if not found:
        raise IkkiError(f"no unit of {path} has text in both {languages[0]} and {languages[1]}")
