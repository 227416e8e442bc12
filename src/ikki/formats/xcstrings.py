"""Xcode's string catalogues, which hold every language in one file."""

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from ikki.errors import IkkiError
from ikki.formats.directives import apple_segment, apple_text
from ikki.formats.entries import Entries, Entry, Forms, length_limit
from ikki.formats.job import Job, Unit
from ikki.formats.json_tree import Node, read_tree
from ikki.formats.splicing import Edit, line_ending, splice
from ikki.text.languages import variants_for
from ikki.text.plurals import CATEGORIES, target_forms
from ikki.text.segments import Segment, Translation

Localisation = dict[str, Any]  # one string in one language: a `stringUnit`, or variations of it

_FINISHED_STATE = re.compile(r'(?<!\\)("state"\s*:\s*")translated"')
_INDENTATION = re.compile(r"\n([ \t]+)")


def _members(value: Any, name: str) -> dict[str, Localisation]:
    found = value.get(name)
    return (
        {key: each for key, each in found.items() if isinstance(each, dict)}
        if isinstance(found, dict)
        else {}
    )


def _units(localisation: Localisation, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Localisation]]:
    """Each `stringUnit`, named as `one`, `iphone` or `files.one`."""
    unit = localisation.get("stringUnit")
    if isinstance(unit, dict) and isinstance(unit.get("value"), str):
        yield ".".join(path), unit
    variations = _members(localisation, "variations")
    groups = [_members(variations, kind) for kind in variations]
    for name, each in (
        item for group in [*groups, _members(localisation, "substitutions")] for item in group.items()
    ):
        yield from _units(each, (*path, name))


def _forms(localisation: Localisation) -> Forms:
    return {name: apple_segment(unit["value"]) for name, unit in _units(localisation) if unit["value"]}


def _is_translated(localisation: Localisation) -> bool:
    """Xcode marks as new what nobody has translated, whatever it holds."""
    units = [unit for _, unit in _units(localisation)]
    return any(unit["value"] and unit.get("state") != "new" for unit in units) or "stringSet" in localisation


def _is_finished(localisation: Localisation) -> bool:
    units = [unit for _, unit in _units(localisation)]
    return bool(units) and all(unit["value"] and unit.get("state") == "translated" for unit in units)


def _make_sentences_whole(localisation: Localisation) -> None:
    """`Found %#@files@` moves into each form of `files`, if it has no other argument."""
    substitutions, unit = _members(localisation, "substitutions"), dict(_units(localisation)).get("")
    if len(substitutions) == 1 and unit and unit["value"].count("%") == 1:
        ((name, substitution),) = substitutions.items()
        if found := re.search(rf"%(?:\d\$)?#@{re.escape(name)}@", text := unit["value"]):
            for _, form in _units(substitution):
                form["value"] = text[: found.start()] + form["value"] + text[found.end() :]
            unit["value"] = found[0]


def _reshape(localisation: Localisation, languages: tuple[str, str]) -> None:
    """Give it the target's plural categories, and a segment in place of each value."""
    _make_sentences_whole(localisation)
    variations = _members(localisation, "variations")
    plural = {name: each for name, each in _members(variations, "plural").items() if name in CATEGORIES}
    forms = {name: found[""] for name, each in plural.items() if "" in (found := _forms(each))}
    if is_simple := bool(forms) and len(forms) == len(plural):
        chosen = target_forms(forms, languages, exact_zero=True)
        variations["plural"].clear()
        variations["plural"] |= {
            name: {"stringUnit": {"segment": each, "value": ""}} for name, each in chosen.items()
        }
    groups = [_members(variations, kind) for kind in variations if not (is_simple and kind == "plural")]
    for group in [*groups, _members(localisation, "substitutions")]:
        for each in group.values():
            _reshape(each, languages)


@dataclass(frozen=True)
class _String:
    key: str
    line: int
    node: Node

    def find(self, language: str) -> Node | None:
        return self.node.find("localizations", language)


class _Catalogue:
    def __init__(self, text: str, name: str) -> None:
        self.text, self.name, self.newline = text, name, line_ending(text)
        tree = read_tree(text, name)
        strings, self.language = tree.find("strings"), tree.string("sourceLanguage")
        if not (strings and self.language and strings.children is not None and not strings.is_array):
            raise IkkiError(f"{name}, line 1: a string catalogue needs `sourceLanguage` and `strings`")
        self.holder, self.strings = strings, {}
        line, done = 1, 0
        for key, node in sorted(strings.children.items(), key=lambda each: each[1].start):
            line, done = line + text.count("\n", done, node.start), node.start
            holder = node.find("localizations")
            objects = [node, *([holder, *(holder.children or {}).values()] if holder else [])]
            if any(each.children is None or each.is_array for each in objects):
                raise IkkiError(f"{name}, line {line}: a string and its localizations must be objects")
            self.strings[key] = _String(key, line, node)
        self.languages = {self.language} | {
            name for each in self.strings.values() for name in _languages(each)
        }
        self._step = found[1] if (found := _INDENTATION.search(text)) else None
        self._colon = " : " if text.startswith('"strings" :', strings.start) else ": "

    def variant(self, tag: str) -> str | None:
        return next(iter(variants_for(self.languages, tag)), None)

    def source(self, tag: str) -> str:
        if found := self.variant(tag):
            return found
        raise IkkiError(f"{self.name} is in {self.language}, and has no text in {tag}")

    def written(self, node: Node) -> str:
        return self.text[node.value_start : node.end]

    def localisation(self, string: _String, language: str) -> Localisation:
        node = string.find(language)
        found = json.loads(self.written(node)) if node else {}
        if not found and language == self.language:  # its key is its text
            return {"stringUnit": {"state": "translated", "value": string.key}}
        return found

    def wanted(self) -> Iterator[_String]:
        flags = ((each, each.node.find("shouldTranslate")) for each in self.strings.values())
        return (each for each, flag in flags if not flag or self.written(flag) != "false")

    def set(self, holder: Node, depth: int, values: dict[str, Any]) -> list[Edit]:
        """As Xcode would write them: in its layout, and among the keys in their order."""
        children = holder.children or {}
        start = "" if self._step is None else self.newline + self._step * depth
        edits, added = [], []
        for name, value in sorted(values.items()):
            written = json.dumps(
                value, ensure_ascii=False, indent=self._step, separators=(",", self._colon), sort_keys=True
            )
            written = written.replace("\n", start)
            member = json.dumps(name, ensure_ascii=False) + self._colon + written
            if name in children:
                edits.append((children[name].value_start, children[name].end, written))
            else:
                added.append((name, member))
        if not children:
            inner = ",".join(start + member for _, member in added)
            return [(holder.value_start, holder.end, f"{{{inner}{start.removesuffix(self._step or '')}}}")]
        following, end = iter(children.items()), max(each.end for each in children.values())
        after = next(following, None)
        for name, member in added:
            while after and after[0] < name:
                after = next(following, None)
            edits.append(
                (after[1].start, after[1].start, f"{member},{start}")
                if after
                else (end, end, f",{start}{member}")
            )
        return edits

    def localise(self, string: _String, values: dict[str, Localisation]) -> list[Edit]:
        if holder := string.node.find("localizations"):
            return self.set(holder, 4, values)
        return self.set(string.node, 3, {"localizations": values})


def _languages(string: _String) -> list[str]:
    holder = string.node.find("localizations")
    return list(holder.children or ()) if holder else []


def _unit(catalogue: _Catalogue, string: _String, source: Localisation, job: Job, target: str) -> Unit:
    localisation = deepcopy(source) if source.keys() - {"stringUnit"} else source
    _reshape(localisation, (job.source, job.target))
    units = dict(_units(localisation))
    segments: list[Segment] = [
        unit.pop("segment", None) or apple_segment(unit["value"]) for unit in units.values()
    ]

    def write(translations: list[Translation]) -> list[Edit]:
        for unit, segment, each in zip(units.values(), segments, translations, strict=True):
            unit["value"] = apple_text(each.segment, segment)
            unit["state"] = "translated" if each.is_finished else "needs_review"
        return catalogue.localise(string, {target: localisation})

    limit = length_limit(string.node.string("comment"))
    return Unit(segments, write, string.key, string.line, string.key, limit, tuple(units), is_label=True)


def translate(text: str, job: Job) -> str:
    catalogue = _Catalogue(text, job.name)
    source, target = catalogue.source(job.source), catalogue.variant(job.target) or job.target
    marks: list[Edit] = []

    def units() -> Iterator[Unit]:
        for string in catalogue.wanted():
            ours, theirs = catalogue.localisation(string, source), catalogue.localisation(string, target)
            # Xcode marks the source's own strings as new.
            is_done = _is_translated(theirs) or (target == catalogue.language and bool(_forms(theirs)))
            if _forms(ours) and (string.key in job.redo or not is_done):
                yield _unit(catalogue, string, ours, job, target)
            elif string.key in job.outdated and (node := string.find(target)):
                marks.append((node.value_start, node.end, _for_review(catalogue.written(node))))

    return splice(text, [*job.edits(units()), *marks])


def _for_review(written: str) -> str:
    return _FINISHED_STATE.sub(r'\1needs_review"', written)


def merge(text: str, earlier: str, job: Job, earlier_name: str) -> str:
    """The source, with the translations of `earlier`. One whose source has changed needs review."""
    new, old = _Catalogue(text, job.name), _Catalogue(earlier, earlier_name)
    if new.language != old.language:
        raise IkkiError(
            f"{earlier_name} is a catalogue from {old.language}, and {job.name} is from {new.language}"
        )
    edits, gone = [], {}
    for key, theirs in old.strings.items():
        if (ours := new.strings.get(key)) is None:
            if key not in job.drop and set(_languages(theirs)) - {old.language}:
                gone[key] = json.loads(old.written(theirs.node))
            continue
        source, old_source = new.localisation(ours, new.language), old.localisation(theirs, old.language)
        has_changed = [u["value"] for _, u in _units(source)] != [u["value"] for _, u in _units(old_source)]
        kept = {}
        for language in set(_languages(theirs)) - {old.language}:
            given, held = new.localisation(ours, language), old.localisation(theirs, language)
            is_superseded = _is_finished(given) and not _is_finished(held)
            if given != held and _is_translated(held) and not is_superseded:
                kept[language] = json.loads(_for_review(json.dumps(held))) if has_changed else held
        edits += new.localise(ours, kept) if kept else []
    return splice(text, [*edits, *(new.set(new.holder, 2, gone) if gone else [])])


def entries(text: str, name: str, languages: tuple[str, str]) -> Entries:
    """With no target language, that is the catalogue's only other one."""
    catalogue = _Catalogue(text, name)
    source = catalogue.source(languages[0]) if languages[0] else catalogue.language
    others = sorted(catalogue.languages - {source})
    if not languages[1] and others[1:]:
        raise IkkiError(f"{name} holds {', '.join(others)}; name the target language")
    target = (catalogue.variant(languages[1]) or "") if languages[1] else "".join(others)
    found = []
    for string in catalogue.wanted():
        ours, theirs = catalogue.localisation(string, source), catalogue.localisation(string, target)
        is_original, node = target == catalogue.language, string.find(target)
        if forms := _forms(ours):
            comment = string.node.string("comment")
            found.append(
                Entry(
                    string.key,
                    string.line,
                    forms,
                    _forms(theirs) if is_original or _is_translated(theirs) else {},
                    string.line + text.count("\n", string.node.start, node.start) if node else None,
                    string.key,
                    comment,
                    length_limit(comment),
                    (is_original or _is_finished(theirs))
                    and (source == catalogue.language or _is_finished(ours)),
                    zero_is_exact=True,
                )
            )
    return Entries(found, (source, target))
