"""What has changed in a file of entries since the record was made, and whose each translation is."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ikki.errors import IkkiError
from ikki.formats.documents import read_entries
from ikki.formats.entries import Entries, Entry, File, Forms
from ikki.formats.recognising import KEYED
from ikki.localise.record import OUTDATED, PERSON, Note, digest_of
from ikki.text.segments import Translation

# These keep each translation beside the source that it was made from, and find it again by that.
_SELF_CONTAINED = "po", "xliff", "tmx"


def read_one(form: str, file: File, languages: tuple[str, str], encoding: str | None) -> Entries:
    """Of a bilingual file."""
    if form == "tmx":
        from ikki.localise.exchange import tmx_entries

        return tmx_entries(*file, languages)
    return read_entries(form, file, None, languages, encoding)


def entries_of(
    form: str, source: File, target: File, languages: tuple[str, str], encoding: str | None
) -> list[Entry]:
    """With the target's translations. What ikki writes is UTF-8, whatever the source's encoding."""
    if form in KEYED:
        return read_entries(form, source, target, languages, encoding).entries
    return read_one(form, target, languages, encoding if target[1] == source[1] else None).entries


def note_of(translations: list[Translation]) -> Note:
    """For what is being written. Its digests are known only once it is read back."""
    least_sure = min(translations, key=lambda each: (each.origin == "memory", each.confidence))
    reasons = dict.fromkeys(str(reason) for each in translations for reason in each.reasons)
    return Note("", least_sure.origin, "", round(least_sure.confidence, 3), tuple(reasons))


@dataclass(frozen=True)
class _AllBut:
    keys: set[str]

    def __contains__(self, key: object) -> bool:
        return key not in self.keys


class Changes:
    def __init__(
        self,
        form: str,
        notes: Mapping[str, Note],
        source: File,
        earlier: File | None,
        languages: tuple[str, str],
        encoding: str | None,
        redo_all: bool,
    ) -> None:
        self._form, self._notes = form, notes
        try:
            self.before = entries_of(form, source, earlier, languages, encoding) if earlier else []
        except IkkiError as error:
            if earlier and str(error).startswith(earlier[0]):
                raise IkkiError(f"{error}. It may hold people's work, so it stays") from None
            raise
        sources = {entry.key: entry.forms for entry in self.before}
        if form == "xcstrings" and earlier and earlier != source:
            sources = {each.key: each.forms for each in read_one(form, source, languages, encoding).entries}
        # Whoever wrote them, with a note that an earlier run made for the same texts under any key.
        self._pairs: dict[tuple[str, str], Note | None] = {}
        self.redo, self.drop, self.outdated, self._ours = (set[str]() for _ in range(4))
        left: list[tuple[Note, Entry]] = []  # people's translations whose source has left their key
        for entry in (each for each in self.before if each.target_forms):
            note, target = notes.get(entry.key), digest_of(entry.target_forms)
            now = digest_of(sources[entry.key]) if sources.get(entry.key) else None
            is_ours = note is not None and note.is_ikkis(target) and not self._is_accepted(entry, note)
            if is_ours:
                self._ours.add(entry.key)
            if is_ours and redo_all and now:
                self.redo.add(entry.key)
            if form in _SELF_CONTAINED:
                self._pairs[now or "", target] = (
                    note if is_ours or self._stays_outdated(entry, note) else None
                )
            elif note and is_ours and note.source != now:
                (self.redo if now else self.drop).add(entry.key)
            elif note and now and not is_ours and self._of_person(entry, note, now, target).state == OUTDATED:
                self.outdated.add(entry.key)
            if note and form in KEYED and not is_ours and (now is None or entry.key in self.outdated):
                left.append((note, entry))
        self.carried = self._carried(left) if left else {}

    def _carried(self, left: list[tuple[Note, Entry]]) -> dict[str, Forms]:
        """A renamed key, or an item that has moved in its list, takes what a person wrote for its text."""
        by_source: defaultdict[str, dict[str, Forms]] = defaultdict(dict)
        for note, entry in left:
            target = digest_of(entry.target_forms)
            by_source[note.made_from(target)][target] = entry.target_forms
        wanting = (entry for entry in self.before if not entry.target_forms or entry.key in self.redo)
        found = ((entry.key, by_source[digest_of(entry.forms)]) for entry in wanting)
        return {key: next(iter(each.values())) for key, each in found if len(each) == 1}

    @property
    def orders(self) -> dict[str, Any]:
        """For the job."""
        return {
            "redo": self.redo,
            "drop": self.drop,
            "outdated": self.outdated,
            "edited": _AllBut(self._ours),
            "carried": self.carried,
        }

    def _is_accepted(self, entry: Entry, note: Note) -> bool:
        """A person has taken the machine's mark off, in a format that has one."""
        return self._form not in KEYED and entry.finished and (note.state != "memory" or bool(note.reasons))

    def _stays_outdated(self, entry: Entry, note: Note | None) -> bool:
        return note is not None and note.state == OUTDATED and not self._is_accepted(entry, note)

    def _of_person(self, entry: Entry, note: Note, source: str, target: str) -> Note:
        if note.state == OUTDATED and self._is_accepted(entry, note):
            note = Note(note.source.rpartition(" ")[2])
        return note.of_person(source, target)

    def notes_after(self, entries: list[Entry], written: Mapping[str, Note]) -> dict[str, Note]:
        notes, earlier_targets = {}, {target for _, target in self._pairs}
        for entry in (each for each in entries if each.target_forms):
            key, source, target = entry.key, digest_of(entry.forms), digest_of(entry.target_forms)
            note = self._notes.get(key)
            if key in written and key in self.carried and written[key].state == "memory":
                note = Note(source)
            elif key in written:
                note = Note(source, written[key].state, target, *written[key][3:])
            elif self._form in _SELF_CONTAINED:
                has_moved = (source, target) not in self._pairs and target in earlier_targets
                note = self._pairs.get((source, target))
                note = Note(source, OUTDATED, target) if has_moved and not entry.finished else note
            elif not entry.forms:
                note = note if note is None or note.state in (PERSON, OUTDATED) else Note(note.source)
            elif note is None:
                note = Note(source)
            elif key not in self._ours or not note.is_ikkis(target):
                note = self._of_person(entry, note, source, target)
            if note:
                notes[key] = note
        return notes
