"""`ikki check`: the faults in anyone's translations, found with no model."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ikki.errors import IkkiError
from ikki.formats.decoding import read_document
from ikki.formats.documents import read_entries
from ikki.formats.entries import Entries, Entry, File
from ikki.formats.glossary import read_glossary
from ikki.formats.recognising import BILINGUAL, KEYED, document_format, refuse_structured
from ikki.localise.changes import read_one
from ikki.localise.faults import Inspector
from ikki.localise.folders import counterparts
from ikki.localise.naming import labels
from ikki.localise.paragraphs import aligned
from ikki.localise.protecting import Protector
from ikki.localise.record import MULTILINGUAL, PERSON, WHOLE, Note, Records, digest, digest_of
from ikki.localise.siblings import Siblings
from ikki.localise.walking import walk
from ikki.text.languages import canonical_tag, is_language
from ikki.text.segments import has_letters

CHECKS = "missing", "outdated", "codes", "plurals", "numbers", "terms", "length", "file"

_SHOWN_KEY = 80  # characters: in PO and TMX, a key is the whole source
_OUTDATED = "outdated", "its source has changed since it was translated"

logger = logging.getLogger(__name__)


class Finding(NamedTuple):
    """One fault. `check` is one of missing, outdated, codes, plurals, numbers, terms, length and file."""

    file: str
    line: int
    key: str
    check: str
    message: str

    def __str__(self) -> str:
        key = f" {self.key[:_SHOWN_KEY] + '...' * (len(self.key) > _SHOWN_KEY)!r}:" if self.key else ""
        return f"{self.file}:{self.line}: {self.check}:{key} {self.message}"


def check(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str] | None = None,
    *,
    source_language: str | None = None,
    target_language: str | None = None,
    glossary: str | os.PathLike[str] | None = None,
    glossary_encoding: str = "utf-8",
    protect: Iterable[str] = (),
    ignore: Iterable[str] = (),
    encoding: str | None = None,
) -> list[Finding]:
    """The faults in a translated file or folder. A file that holds both languages needs no `target`.

    Languages that are not given are those that the files declare, or that their paths name. Each of `ignore`
    is a check, such as "length", or a check and a pattern of keys, such as "numbers:legal.*".
    """
    given = (
        canonical_tag(source_language) if source_language else "",
        canonical_tag(target_language) if target_language else "",
    )
    rules = [_rule(each) for each in ([ignore] if isinstance(ignore, str) else ignore)]
    checker = _Checker(
        given, Path(glossary) if glossary else None, glossary_encoding, Protector(protect), encoding
    )
    source, target = Path(source), Path(source if target is None else target)
    for path in source, target:
        if not path.exists():
            raise IkkiError(f"there is no file or folder {path}")
    if target.is_dir() and not source.is_dir():
        raise IkkiError(f"{target} is a folder, and {source} is not")
    found = checker.folder(source, target) if source.is_dir() else checker.file(source, target)
    return [
        each
        for each in found
        if not any(
            each.check == name and (each.key == keys or fnmatchcase(each.key, keys)) for name, keys in rules
        )
    ]


def _rule(written: str) -> tuple[str, str]:
    name, _, keys = written.partition(":")
    if name not in CHECKS:
        raise IkkiError(f"there is no check {name!r} to ignore; the checks are {', '.join(CHECKS)}")
    return name, keys or "*"


def _named_languages(source: Path, target: Path) -> tuple[str, str]:
    """The codes in which the two paths differ, or the target's alone."""
    ours, theirs = (
        [each.code for each in labels(path.absolute(), 3) if each.code] for path in (source, target)
    )
    if source == target:
        return "", ""
    found = [code for code in ours if code not in theirs], [code for code in theirs if code not in ours]
    return (found[0] or [""])[0], (found[1] or [""])[0]


def _tag(*codes: str) -> str:
    for code in filter(None, codes):
        try:
            return canonical_tag(code)
        except IkkiError:
            continue
    return ""


class _Checker:
    def __init__(
        self,
        given: tuple[str, str],
        glossary: Path | None,
        glossary_encoding: str,
        protector: Protector,
        encoding: str | None,
    ) -> None:
        self._given, self._glossary, self._glossary_encoding = given, glossary, glossary_encoding
        self._protector, self._encoding, self._records = protector, encoding, Records()
        self._inspectors: dict[tuple[str, str], Inspector] = {}
        self._siblings, self._has_warned = Siblings(self._records), False

    def _inspector(self, languages: tuple[str, str]) -> Inspector:
        if languages not in self._inspectors:
            headings = languages[0] or "en", languages[1] or "und"
            terms = (
                read_glossary(self._glossary, headings, self._glossary_encoding) if self._glossary else None
            )
            self._inspectors[languages] = Inspector(languages, terms, self._protector)
        return self._inspectors[languages]

    def folder(self, source: Path, target: Path) -> Iterator[Finding]:
        named = _named_languages(source, target)
        languages = _tag(self._given[0], named[0]) or "und", _tag(self._given[1], named[1]) or "und"
        is_shared, pairs = source.samefile(target), []
        if not (is_shared and "und" in languages):
            pairs = [(file, other) for file, other in counterparts(source, target, languages) if other]
        if is_shared:
            paired = {file for pair in pairs for file in pair}
            pairs += (
                (file, file) for file in walk(source) if file not in paired and self._stands_alone(file)
            )
        if not pairs:
            advice = ". To pair its files by their names, give --source and --target" * ("und" in languages)
            raise IkkiError(f"{source} holds no file that ikki can check{advice * is_shared}")
        logger.info("Files to check: %s", f"{len(pairs):,}")
        for file, other in pairs:
            if not other.exists():
                if self._needs_translating(file, other):
                    yield Finding(str(file), 1, "", "missing", f"it has no translation, {other}")
                continue
            try:
                yield from self.file(file, other, named)
            except IkkiError as error:
                if self._glossary and str(self._glossary) in str(error):
                    raise
                name, line = other if str(other) in str(error) else file, re.search(r"line (\d+)", str(error))
                yield Finding(str(name), int(line[1]) if line else 1, "", "file", str(error))

    def _stands_alone(self, file: Path) -> bool:
        """Whether it holds both languages, with no sign in its path that they are others."""
        codes = [each.code for each in labels(file.absolute(), 3) if each.code]
        is_wanted = not (codes and self._given[1]) or any(is_language(code, self._given[1]) for code in codes)
        return document_format(file) in BILINGUAL and file.suffix.lower() != ".pot" and is_wanted

    def _needs_translating(self, file: Path, target: Path) -> bool:
        """Android's `colors.xml` has no text."""
        if (form := document_format(file)) not in KEYED:
            return True
        try:
            read = read_entries(str(form), (str(file), read_document(file)), encoding=self._encoding)
            return bool({entry.key for entry in read.entries} - self._siblings.elsewhere(target))
        except IkkiError:
            return True

    def file(self, source: Path, target: Path, of_folders: tuple[str, str] = ("", "")) -> Iterator[Finding]:
        form, named = document_format(source), _named_languages(source, target)
        if not form:
            refuse_structured(str(source), "If it is one sentence a line, give it the ending .txt")
        if document_format(target) not in (form, None):
            raise IkkiError(f"{source} and {target} are not in the same format")
        if form not in BILINGUAL and source.samefile(target):
            raise IkkiError(f"{source} holds one language; name its translation too")
        ours, theirs = ((str(path), read_document(path)) for path in (source, target))
        guessed = _tag(self._given[0], of_folders[0], named[0]), _tag(self._given[1], of_folders[1], named[1])
        changed: set[str] = set()
        if form in KEYED:
            read = read_entries(str(form), ours, theirs, self._given, self._encoding)
        elif form in BILINGUAL:
            read, changed = self._bilingual(str(form), ours, theirs, guessed)
        else:
            read = Entries(aligned(form, source, target, guessed, self._encoding), ("", ""))
            if (
                (note := self._records.notes(target).get(WHOLE))
                and note.is_ikkis(digest(theirs[1]))
                and note.source != digest(ours[1])
            ):
                yield Finding(theirs[0], 1, "", *_OUTDATED)
        first, second = (_tag(self._given[n], read.languages[n], guessed[n]) for n in (0, 1))
        if not second and form in (*KEYED, *BILINGUAL) and not self._has_warned:
            logger.warning("%s names no language, so its plural forms are not counted; give --target", target)
            self._has_warned = True
        inspector, notes = (
            self._inspector((first, second)),
            self._records.notes(target, second * (form in MULTILINGUAL)),
        )
        elsewhere = self._siblings.elsewhere(target)
        for entry in read.entries:
            key, note = entry.key.replace("\x04", " | "), notes.get(entry.key) if entry.key else None
            if not entry.target_forms:
                if entry.key not in elsewhere and any(map(has_letters, entry.forms.values())):
                    where = (
                        (theirs[0], entry.target_line) if entry.target_line else (ours[0], entry.line or 1)
                    )
                    yield Finding(*where, key, "missing", f"it has no translation in {target}")
            elif entry.forms:
                found = list(inspector.faults(entry))
                if entry.key in changed or (note and _is_outdated(entry, note, str(form))):
                    found.insert(0, _OUTDATED)
                yield from (Finding(theirs[0], entry.target_line or 1, key, *each) for each in found)

    def _bilingual(
        self, form: str, source: File, target: File, guessed: tuple[str, str]
    ) -> tuple[Entries, set[str]]:
        """The source's entries with the target's translations, and the keys whose sources differ."""
        languages = guessed if form == "xcstrings" else self._given
        theirs = read_one(form, target, languages, self._encoding if source == target else None)
        if source == target:
            return theirs, set()
        held, entries, changed = {entry.key: entry for entry in theirs.entries}, [], set()
        for entry in read_one(form, source, theirs.languages, self._encoding).entries:
            other = held.get(entry.key)
            if other and other.target_forms and digest_of(other.forms) != digest_of(entry.forms):
                other.forms = entry.forms
                changed.add(entry.key)
            entry.target_forms, entry.target_line = {}, None
            entries.append(other or entry)
        return Entries(entries, theirs.languages), changed


def _is_outdated(entry: Entry, note: Note, form: str) -> bool:
    """In a format with states, a person accepts a translation by marking it as finished."""
    is_accepted = form not in KEYED and entry.finished and note.state != PERSON
    return not is_accepted and not note.is_current(digest_of(entry.forms), digest_of(entry.target_forms))
