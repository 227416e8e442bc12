"""XLIFF 1.2 and 2.0."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ikki.formats.job import BREAKS, Job
from ikki.formats.markup import Element, plain_text, whole_run
from ikki.formats.xml import XML, copy_after, fill_from, is_blank, local_name, read_elements, serialise
from ikki.text.languages import is_reversed
from ikki.text.lines import open_bytes
from ikki.text.spans import Kind

_UNITS = ["trans-unit", "segment"]  # of 1.2 and of 2.0
_CODES = {
    **dict.fromkeys(["bx", "bpt", "sc", "sm"], Kind.OPENING),
    **dict.fromkeys(["ex", "ept", "ec", "em"], Kind.CLOSING),
    **dict.fromkeys(["it", "cp"], Kind.MARK),
}
_UNTRANSLATED = "new", "needs-translation", "initial"
_MACHINE_MADE = "ikki:machine-translated"


def _role(element: Element) -> Kind | None:
    name = local_name(element)
    protected = element.get("mtype") == "protected" or element.get("translate") == "no"
    return None if name in ("g", "pc", "mrk") and not protected else _CODES.get(name, Kind.WORD)


def _inherited(element: Element, attribute: str) -> str | None:
    return next(filter(None, (each.get(attribute) for each in (element, *element.iterancestors()))), None)


@dataclass
class _Unit:
    element: Element

    def __post_init__(self) -> None:
        self.old = local_name(self.element) == "trans-unit"
        sources = self.element.findall("{*}source") + self.element.findall("{*}seg-source")
        self.source, self.target = sources[-1] if sources else None, self.element.find("{*}target")
        names = ("source-language", "target-language") if self.old else ("srcLang", "trgLang")
        self.languages, self.target_attribute = [_inherited(self.element, name) for name in names], names[1]

    @property
    def untranslated(self) -> bool:
        """Tools fill a new target with a copy of its source."""
        if is_blank(self.target):
            return True
        state = (self.target if self.old else self.element).get("state")
        return state in _UNTRANSLATED and plain_text(self.target, _role) == plain_text(self.source, _role)

    @property
    def machine_made(self) -> bool:
        return "mt-suggestion" in self.target.values() or self.element.get("subState") == _MACHINE_MADE

    def start_target(self, language: str) -> Element:
        if self.target is None:
            self.target = copy_after(self.source, "target")
        fill_from(self.target, self.source)
        if self.target.get(f"{XML}lang"):
            self.target.set(f"{XML}lang", language)
        if self.old:
            self.target.attrib.update(
                {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
            )
        else:
            self.element.attrib.update({"state": "translated", "subState": _MACHINE_MADE})
        return self.target


def translate(job: Job) -> bytes:
    root, *elements = read_elements(io.BytesIO(job.content), job.name, "xliff", _UNITS)
    units = [unit for unit in map(_Unit, elements) if not is_blank(unit.source)]
    runs = []
    for unit in units:
        declared_source, language = unit.languages
        job.check_source(declared_source)
        if _inherited(unit.element, "translate") == "no":
            continue
        if job.retargets(language, has_translations=not unit.untranslated) or not language:
            owner = next(unit.element.iterancestors("{*}file"), root) if unit.old else root
            owner.set(unit.target_attribute, language := job.target)
        if unit.untranslated:
            runs.append(whole_run(unit.start_target(language), _role))
            if _inherited(unit.source, f"{XML}space") != "preserve":
                runs[-1].unwrap()
    for run, passage in zip(runs, job.translate([run.passage for run in runs], BREAKS), strict=True):
        run.rewrite(passage)
    return serialise(root)


def pairs(path: Path, languages: tuple[str, str], _encoding: str) -> Iterator[tuple[str, str]]:
    with open_bytes(path) as stream:
        elements = read_elements(stream, str(path), "xliff", _UNITS)
        next(elements)
        for unit in map(_Unit, elements):
            if not is_blank(unit.source):
                source = plain_text(unit.source, _role)
                target = "" if unit.untranslated or unit.machine_made else plain_text(unit.target, _role)
                yield (
                    (target, source)
                    if is_reversed(unit.languages, languages, str(path))
                    else (source, target)
                )
            unit.element.clear()
