"""Translating a file of keyed messages, or bringing its translation up to date."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from ikki.errors import IkkiError
from ikki.formats.entries import Entries, Entry, Forms, length_limit
from ikki.formats.job import Job, Unit
from ikki.formats.lists import Owners, misplaced_items
from ikki.formats.pruning import removals
from ikki.formats.resource import KeyPath, Member, Resource, Value, messages_in
from ikki.formats.splicing import Edit, splice
from ikki.text.languages import is_language
from ikki.text.plurals import target_forms, whole_numbers
from ikki.text.segments import Segment, Translation, as_text

_SAMPLED_TRANSLATIONS = 200

logger = logging.getLogger(__name__)


def _key(path: KeyPath) -> str:
    """Dots join the names. One within a nested name is escaped, so that few keys can clash."""
    return path[0] if len(path) == 1 else ".".join([name.replace(".", "\\.") for name in path])


def _keys(*resources: Resource) -> dict[KeyPath, str]:
    paths = {path: None for resource in resources for path, _ in resource.messages()}
    keys = {path: _key(path) for path in paths}
    if len(set(keys.values())) < len(keys):  # {"a.b": …, "a": {"b": …}}
        flat = {path[0] for path in paths if len(path) == 1}
        return {path: f".{key}" if len(path) > 1 and key in flat else key for path, key in keys.items()}
    return keys


def _forms(member: Member | None) -> Forms:
    """Less those that are empty."""
    return {name: value.segment for name, value in member.forms.items() if value.segment} if member else {}


def _line(resource: Resource, member: Member) -> int:
    return resource.line(member.start if member.is_spread else next(iter(member.forms.values())).start)


def _check_languages(source: Resource, target: Resource | None) -> None:
    for resource in filter(None, [source, target]):
        if resource.declared and resource.language and not is_language(resource.declared, resource.language):
            raise IkkiError(f"{resource.name} is in {resource.declared}, not in {resource.language}")


def entries(source: Resource, target: Resource | None) -> Entries:
    _check_languages(source, target)
    keys, theirs = _keys(*filter(None, [source, target])), dict(target.messages()) if target else {}
    found = []
    for path, member in source.messages():
        if forms := _forms(member):
            other = theirs.pop(path, None)
            translated = _forms(other)
            found.append(
                Entry(
                    keys[path],
                    _line(source, member),
                    forms,
                    translated,
                    _line(target, other) if target and other else None,
                    keys[path],
                    member.comment,
                    length_limit(member.comment),
                    bool(translated),
                    member.is_ordinal,
                    source.zero_is_exact,
                )
            )
    if target:
        found += (
            Entry(keys[path], 0, {}, forms, _line(target, member), keys[path], finished=True)
            for path, member in theirs.items()
            if (forms := _forms(member))
        )
    return Entries(found, (source.declared, target.declared if target else ""))


class _Writer:
    """Puts translations in place of the source's values, or of the target's, or adds the source's members."""

    def __init__(self, source: Resource, job: Job, keys: dict[KeyPath, str]) -> None:
        self._source, self._job, self._keys = source, job, keys
        self._translations: dict[KeyPath, dict[str, tuple[Segment, Value]]] = {}
        self.has_inserted = False

    def translate(self, messages: Iterator[tuple[KeyPath, Member]]) -> None:
        self._job.edits(self._unit(path, member) for path, member in messages)

    def _unit(self, path: KeyPath, member: Member) -> Unit:
        forms = _forms(member)
        if member.is_plural:
            languages = self._job.source, self._job.target
            forms = target_forms(forms, languages, member.is_ordinal, self._source.zero_is_exact)
        general = member.forms.get("other") or next(iter(member.forms.values()))

        def keep(translations: list[Translation]) -> list[Edit]:
            self._translations[path] = {
                name: (translation.segment, replace(general, segment=forms[name]))
                for name, translation in zip(forms, translations, strict=True)
            }
            return []

        key, line, limit = self._keys[path], _line(self._source, member), length_limit(member.comment)
        return Unit(list(forms.values()), keep, key, line, key, limit, tuple(forms), is_label=True)

    def _spelt(self, resource: Resource, path: KeyPath, name: str, place: Value) -> str:
        segment, source = self._translations[path][name]
        if as_text(segment) == as_text(place.segment):
            return resource.text[place.start : place.end]
        return resource.spelt(segment, source, place)

    def _joined_forms(self, resource: Resource, path: KeyPath, member: Member) -> str:
        first, *_ = member.forms.values()
        written = []
        for name in self._translations[path]:
            model = member.forms.get(name) or member.forms.get("other", first)
            edits = [(*model.name, name), (model.start, model.end, self._spelt(resource, path, name, model))]
            written.append(splice(resource.text, edits, *model.whole))
        return resource.separator(first.whole[0]).join(written)

    def _rewritten(self, resource: Resource, path: KeyPath, member: Member) -> list[Edit]:
        if member.forms.keys() == self._translations[path].keys():
            return [
                (value.start, value.end, self._spelt(resource, path, name, value))
                for name, value in member.forms.items()
            ]
        first, *rest = member.forms.values()
        removed = [(value.lead, value.whole[1], "") for value in rest]
        return [(*first.whole, self._joined_forms(resource, path, member)), *removed]

    def source_edits(self, path: KeyPath, member: Member, label: str = "") -> list[Edit]:
        source, found = self._source, messages_in(member, path)
        edits = [
            edit
            for at, each in found
            if at in self._translations
            for edit in self._rewritten(source, at, each)
        ]
        if not path and source.declared and (label or not is_language(source.declared, self._job.target)):
            edits.append((*source.label, source.spelt_label(label or self._job.target)))
        if not path and source.falls_back and self._keys:  # a copy would hide later changes of the original
            members = (member.children or {}).items()
            edits += removals(source, {(name,) for name, each in members if not any(messages_in(each, ()))})
        return edits

    def copied(self, path: KeyPath, member: Member, target: Resource, place: int) -> str:
        """The source's member, translated, and indented as the target's member at `place` is."""
        source = self._source
        if member.is_spread and path in self._translations:
            written = self._joined_forms(source, path, member)
        else:
            edits = self.source_edits(path, member, target.declared)
            written = splice(source.text, edits, member.start, member.end)
        old, new = source.indentation(member.start) or "", target.indentation(place) or ""
        written = re.sub(
            rf"\r?\n({old}(?=[^\r\n]))?", lambda end: target.newline + new * (end[1] is not None), written
        )
        self.has_inserted = True
        return target.adopted(written, place)

    def _has_work(self, path: KeyPath, member: Member) -> bool:
        return any(at in self._translations for at, _ in messages_in(member, path))

    def target_edits(self, path: KeyPath, ours: Member, target: Resource, theirs: Member) -> Iterator[Edit]:
        if ours.children and theirs.children and ours.is_list == theirs.is_list:
            yield from self._among_children(path, ours, target, theirs.children)
        elif not self._has_work(path, ours):
            return
        elif ours.forms and theirs.forms and ours.is_plural == theirs.is_plural:
            yield from self._rewritten(target, path, theirs)
        else:
            written = self.copied(path, ours, target, theirs.start)
            if theirs.start == theirs.end:  # a file with only comments
                written = target.newline * (target.text[-1:] not in "\n") + written + target.newline
            yield theirs.start, theirs.end, written

    def _among_children(
        self, path: KeyPath, ours: Member, target: Resource, theirs: dict[str, Member]
    ) -> Iterator[Edit]:
        """A missing member goes after the one that it follows in the source."""
        first, before = min(theirs.values(), key=lambda each: each.start), None
        added = ""
        for name, member in (ours.children or {}).items():
            if name in theirs:
                yield from target.inserted_after(before, added) if before and added else ()
                before, added = theirs[name], ""
                yield from self.target_edits((*path, name), member, target, before)
            elif ours.is_list or self._has_work((*path, name), member):
                beside = before or first
                written = self.copied((*path, name), member, target, beside.start)
                gap = target.separator(beside.start)
                if re.search(r"\n\r?\n[ \t]*$", self._source.text[max(member.start - 50, 0) : member.start]):
                    gap = gap.replace(target.newline, 2 * target.newline)
                if before:
                    added += gap + written
                else:
                    yield first.start, first.start, written + gap
        yield from target.inserted_after(before, added) if before and added else ()


def _lacking(plural: Member, language: str) -> list[str]:
    needed = whole_numbers(language, plural.is_ordinal).items()
    return [
        name for name, numbers in needed if min(numbers, default=1_000) < 1_000 and name not in _forms(plural)
    ]


def _wanting(
    path: KeyPath, ours: Member, target: Resource, theirs: Member | None, redo: set[KeyPath]
) -> Iterator[tuple[KeyPath, Member]]:
    """The messages to translate."""
    is_blank = theirs is not None and bool(theirs.forms) and not theirs.has_text
    if theirs is None or theirs.is_null or theirs.children == {} or is_blank:
        yield from messages_in(ours, path)
    elif ours.forms and theirs.forms:
        if path in redo:
            yield path, ours
        elif theirs.is_plural and (lacking := _lacking(theirs, target.language)):
            place = target.name, _line(target, theirs), _key(path), ", ".join(lacking)
            logger.warning("%s, line %d: %s lacks the plural form %s, and is left alone", *place)
    elif ours.children and theirs.children and ours.is_list == theirs.is_list:
        for name, child in ours.children.items():
            yield from _wanting((*path, name), child, target, theirs.children.get(name), redo)
    elif any(messages_in(ours, path)):
        where = target.name, target.line(theirs.start), _key(path) or "the file"
        logger.warning("%s, line %d: %s is not of the same shape in the source, and is left alone", *where)


def _leave_out(source: Resource, keys: dict[KeyPath, str], job: Job) -> None:
    """Takes from the source's tree what another file has a translation of."""
    members = source.root.children or {}
    names = {path[0] for path, _ in source.messages() if keys[path] in job.elsewhere} if job.elsewhere else ()
    for name in names:
        members[name] = Member(members[name].start, members[name].end)


def translate(source: Resource, job: Job) -> str:
    job.check_source(source.declared)
    writer = _Writer(source, job, keys := _keys(source))
    _leave_out(source, keys, job)
    writer.translate(each for each in source.messages() if each[1].has_text)
    return splice(source.text, writer.source_edits((), source.root))


def _check_target(source: Resource, target: Resource, job: Job) -> None:
    ours = dict(source.messages())
    texts = (
        text
        for path, member in target.messages()
        for name, segment in _forms(member).items()
        if (text := as_text(segment)) != as_text(_forms(ours.get(path)).get(name, []))
    )
    sample = list(islice(texts, _SAMPLED_TRANSLATIONS))
    if target.declared and not is_language(target.declared, job.target):
        raise IkkiError(f"{target.name} is for {target.declared}, and the model translates into {job.target}")
    if not target.declared:
        replace(job, name=target.name).check_script(sample)


def update(source: Resource, target: Resource, job: Job) -> str:
    """The target with what it lacks, and with the keys of `job.redo` translated anew."""

    def read(text: str) -> Resource:
        return type(target)(text, target.name, target.language, source)

    job.check_source(source.declared)
    _check_target(source, target, job)
    keys = _keys(source, target)
    _leave_out(source, keys, job)
    unwanted, redo = ({path for path, key in keys.items() if key in each} for each in (job.drop, job.redo))
    writer, owners = _Writer(source, job, keys), Owners(unwanted | redo, lambda at: keys[at] in job.edited)
    copies = []
    for path, model, item in misplaced_items((), source, source.root, target, target.root, owners):
        if model is None:
            unwanted.add(path)
        else:
            copies.append((item.start, item.end, writer.copied(path, model, target, item.start)))
            redo |= (paths := {at for at, _ in messages_in(model, path)})
            unwanted -= paths
    if copies:
        target = read(splice(target.text, copies))
    if unwanted:
        target = read(splice(target.text, removals(target, unwanted)))
    wanted = [each for each in _wanting((), source.root, target, target.root, redo) if _forms(each[1])]
    writer.translate(iter(wanted))
    edits = list(writer.target_edits((), source.root, target, target.root))
    edits += target.prepared_for("".join(text for *_, text in edits), source)
    written = splice(target.text, edits)
    if not writer.has_inserted:
        return written
    try:
        found = dict(read(written).messages())
    except IkkiError as error:  # as when a YAML alias names an anchor that only the source has
        cause = str(error).partition(": ")[2]
        raise IkkiError(f"{target.name} cannot take the new keys of {source.name}: {cause}") from None
    if lost := next((each for each in wanted if each[0] not in found), None):
        raise IkkiError(
            f"{target.name} is laid out so unlike {source.name} that {keys[lost[0]]} cannot be added to it"
        )
    return written
