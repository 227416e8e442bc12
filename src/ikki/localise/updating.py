"""Bringing translations up to date: only what changed is translated, and no person's text is touched."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from ikki.errors import IkkiError
from ikki.files import replacing
from ikki.formats.decoding import read_document
from ikki.formats.documents import earlier_translation, translate_document
from ikki.formats.entries import Entry, File, Forms, comparable
from ikki.formats.job import Job, Unit
from ikki.formats.recognising import BILINGUAL, KEYED, document_format, refuse_structured
from ikki.localise.changes import Changes, entries_of, note_of
from ikki.localise.folders import counterparts
from ikki.localise.pairs import Place, as_copied, form_names
from ikki.localise.record import MULTILINGUAL, OUTDATED, PERSON, WHOLE, Note, Records, digest
from ikki.localise.review import Review, Row
from ikki.localise.siblings import Siblings
from ikki.text.labels import without_new_stops
from ikki.text.lines import open_bytes
from ikki.text.segments import NearMatch, Segment, Translation, as_text, has_letters

SOURCE_CHANGED = "its source has changed since a person translated it"

Translate = Callable[[list[Segment], Sequence[Place]], list[Translation]]

logger = logging.getLogger(__name__)


@dataclass
class Report:
    """What `Translator.translate_files` did or, in a dry run, would do. It counts entries, or paragraphs."""

    translated: int = 0  # by the model
    from_memory: int = 0
    kept: int = 0
    outdated: int = 0  # of those kept: a person's, whose source has changed
    removed: int = 0  # the machine's, whose source is gone
    written: list[Path] = field(default_factory=list)
    left: list[Path] = field(default_factory=list)  # documents that a person wrote or edited
    skipped: list[Path] = field(default_factory=list)  # sources of another kind or language
    failed: dict[Path, str] = field(default_factory=dict)  # each source with its error


class Options(NamedTuple):
    dry_run: bool
    redo: bool
    encoding: str | None


@dataclass(frozen=True)
class Means:
    """What a translator lends for the job."""

    languages: tuple[str, str]
    translate: Translate
    nearest: Callable[[Segment], NearMatch | None]
    further_reasons: Callable[[Segment, Segment, int | None], list[str]]  # of a pair, with its length limit


@dataclass(frozen=True)
class WatchedJob(Job):
    means: Means | None = None
    watch: Callable[[Unit, list[Translation]], None] = lambda *_: None
    carried: Mapping[str, Forms] = field(default_factory=dict)  # people's translations, for their new keys

    def translate_units(self, units: list[Unit]) -> list[Translation]:
        assert self.means
        known = list(map(self._carried, units))
        rest = [unit for unit, found in zip(units, known, strict=True) if not found]
        places = [
            Place(unit.context, form, bool(unit.key))
            for unit in rest
            for form in form_names(unit.forms, self.target) or [""] * len(unit.segments)
        ]
        unread = iter(self.means.translate([each for unit in rest for each in unit.segments], places))
        translations = []
        for unit, found in zip(units, known, strict=True):
            own = found or list(islice(unread, len(unit.segments)))
            for segment, each in zip(unit.segments, own, strict=True):
                if unit.is_label and each.origin != "memory":
                    each.sentences = [(without_new_stops(each.segment, segment), each.confidence)]
                if reasons := self.means.further_reasons(segment, each.segment, unit.max_length):
                    each.reasons = *each.reasons, *reasons
            self.watch(unit, own)
            translations += own
        return translations

    def _carried(self, unit: Unit) -> list[Translation]:
        forms = self.carried.get(unit.key)
        if not forms or not all(form in forms for form in unit.forms):
            return []
        return [
            Translation([(list(as_copied(forms[form], as_text(segment), may_break=True)), 1.0)], (), "memory")
            for form, segment in zip(unit.forms, unit.segments, strict=True)
        ]


class Updater:
    """One run, over a file or a folder. Call `close` when it ends, however it ends."""

    def __init__(self, means: Means, review: Review | None, options: Options) -> None:
        self._means, self._review = means, review
        self._dry_run, self._redo, self._encoding = options
        self._records, self.report = Records(), Report()
        self._siblings = Siblings(self._records)

    def close(self) -> None:
        self._records.tidy()

    def folder(self, source: Path, target: Path) -> None:
        self._records.listing(target / "any")  # a damaged record stops the run before it starts
        plan = dict(counterparts(source, target, self._means.languages))
        plan = {file: each for file, each in plan.items() if not (self._review and self._review.is_at(file))}
        wanted = {file: written for file, written in plan.items() if written}
        targets = set(wanted.values())
        self.report.skipped = [file for file in plan if file not in wanted and file not in targets]
        if not wanted:
            shared = f" whose path names {self._means.languages[0]}" * (source.resolve() == target.resolve())
            raise IkkiError(f"{source} holds no file that ikki can translate{shared}")
        if source.resolve() != target.resolve():  # or the record may list other languages' files
            for file in sorted(self._records.listed(target) - targets):
                logger.warning("%s has no source any more. Rename it as its source was, or delete it", file)
        taken = {file.resolve(): f"is the source {file}" for file in wanted if file != wanted[file]}
        for file, written in wanted.items():
            try:
                if clash := taken.get(written.resolve()):
                    raise IkkiError(f"{file} is not translated, since its target {clash}")
                taken[written.resolve()] = f"is that of {file}"
                self._update(file, written, document_format(file) or "plain", target)
            except (IkkiError, OSError) as error:
                message = str(error)
                self.report.failed[file] = message if str(file) in message else f"{file}: {message}"
                logger.error("%s", self.report.failed[file])

    def file(self, source: Path, target: Path) -> None:
        if not (form := document_format(source)):
            refuse_structured(str(source))
        if not target.resolve().parent.is_dir() and form not in (*KEYED, *BILINGUAL):
            raise IkkiError(f"cannot write {target}: there is no folder {target.resolve().parent}")
        if target.exists() and target.samefile(source) and form != "xcstrings":
            raise IkkiError(f"{target} is the input; name another file with -o")
        self._update(source, target, form or "plain", None)

    def translation(self, source: Path, form: str) -> bytes:
        """Of a document that goes to no file, so that nothing is known of it."""
        return self._document(source, read_document(source), form, str(source))

    def line_watcher(self, name: str) -> Callable[[list[Segment], list[Translation]], None]:
        """Takes the chunks of a stream of lines, for the review queue."""
        numbers = count(1)

        def watch(segments: list[Segment], translations: list[Translation]) -> None:
            for segment, each, line in zip(segments, translations, numbers, strict=False):
                each.reasons = *each.reasons, *self._means.further_reasons(segment, each.segment, None)
                if self._review:
                    self._review.extend(self._line_rows(name, line, "", segment, each))

        return watch

    def _update(self, source: Path, target: Path, form: str, folder: Path | None) -> None:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise IkkiError(f"cannot write {target}: it is read-only, or is no file")
        before = _stamp(target)
        earlier = earlier_translation(target, form) if target.exists() else None
        language = self._means.languages[1] * (form in MULTILINGUAL)
        if form in KEYED and not earlier and target.exists():  # whatever its name, or however it starts
            earlier = str(target), read_document(target)
        notes, content = self._records.notes(target, language), read_document(source)
        counts = replace(self.report)
        try:
            if form in (*KEYED, *BILINGUAL):
                result, new_notes = self._entries((str(source), content), earlier, form, notes, target)
            else:
                result, new_notes = self._whole(source, content, form, notes, target, folder)
            if folder and form in KEYED and not (earlier or new_notes):  # as Android's colors.xml has no text
                self.report.skipped.append(source)
            elif result is not None:
                self._write(target, result, before)
        except BaseException:
            self.report = counts
            raise
        if new_notes != notes and not self._dry_run:
            self._records.put(target, new_notes, folder or target.parent, language)

    def _write(self, target: Path, content: bytes, before: tuple[int, int] | None) -> None:
        if not self._dry_run:
            target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(target) as temporary:
                with open_bytes(temporary, "wb", target.suffix) as file:
                    file.write(content)
                if _stamp(target) != before:
                    raise IkkiError(f"{target} was saved while ikki translated it, and stays; run ikki again")
        self.report.written.append(target)

    def _job(self, name: str, watch: Callable[[Unit, list[Translation]], None]) -> Job:
        def counted(unit: Unit, translations: list[Translation]) -> None:
            is_recalled = all(each.origin == "memory" for each in translations)
            self.report.from_memory += is_recalled
            self.report.translated += not is_recalled and any(map(has_letters, unit.segments))
            watch(unit, translations)

        def translate_lines(segments: list[Segment]) -> list[Translation]:
            return job.translate_units(
                [Unit([segment], lambda _: (), line=next(lines)) for segment in segments]
            )

        lines = count(1)
        job = WatchedJob(
            name,
            *self._means.languages,
            translate_lines,
            means=self._means,
            watch=counted,
            only_reads=self._dry_run,
        )
        return job

    def _entries(
        self, source: File, earlier: File | None, form: str, notes: dict[str, Note], target: Path
    ) -> tuple[bytes | None, dict[str, Note]]:
        languages, written = self._means.languages, dict[str, Note]()
        changes = Changes(form, notes, source, earlier, languages, self._encoding, self._redo)

        def watch(unit: Unit, translations: list[Translation]) -> None:
            written[unit.key] = note_of(translations)

        job = replace(
            self._job(source[0], watch), elsewhere=self._siblings.elsewhere(target), **changes.orders
        )
        result = translate_document(form, source[1], job, self._encoding, earlier)
        is_same = earlier is not None and result == earlier[1]
        entries = (
            changes.before
            if is_same
            else entries_of(form, source, (str(target), result), languages, self._encoding)
        )
        new_notes = changes.notes_after(entries, written)
        self.report.removed += len(changes.drop)
        for entry in entries:
            note = new_notes.get(entry.key) if entry.forms else None
            self.report.kept += bool(entry.forms and entry.target_forms) and entry.key not in written
            if note and note.state == OUTDATED:
                self.report.outdated += 1
                logger.warning("review %s:%s: %r: %s", target, entry.target_line, entry.key, SOURCE_CHANGED)
            if self._review and note and note.state != PERSON and (note.state != "memory" or note.reasons):
                self._review.extend(self._rows(str(target), entry, note))
        return None if is_same else result, new_notes

    def _rows(self, name: str, entry: Entry, note: Note) -> Iterator[Row]:
        general = entry.forms.get("other") or next(reversed(entry.forms.values()))
        for form, target in entry.target_forms.items():
            is_singular = form == "0" and len(entry.target_forms) > 1
            source = entry.forms.get("one" if is_singular else form, general)
            key = entry.key.replace("\x04", " | ") + f" [{form}]" * bool(form)
            texts = as_text(comparable(source)), as_text(comparable(target))
            place, near = (name, entry.target_line or 0, key), self._means.nearest(source)
            if note.state == OUTDATED:
                yield Row(*place, *texts, None, PERSON, [SOURCE_CHANGED], near)
            elif note.reasons or note.confidence < 1 or texts[0] != texts[1]:
                yield Row(*place, *texts, note.confidence, note.state, note.reasons, near)

    def _whole(
        self,
        source: Path,
        content: bytes,
        form: str,
        notes: dict[str, Note],
        target: Path,
        folder: Path | None,
    ) -> tuple[bytes | None, dict[str, Note]]:
        """A document that is named alone is replaced, unless the record shows a person's edit."""
        note, held = notes.get(WHOLE), read_document(target) if target.exists() else None
        is_ours = note is not None and held is not None and note.is_ikkis(digest(held))
        is_current = note is not None and note.source == digest(content)
        if held and not is_ours and (folder or note):
            why = "edited" if note else "wrote"
            if not folder:
                raise IkkiError(f"a person {why} {target}, so it stays; delete it to translate it afresh")
            since = ", though its source has changed" * bool(note and not is_current)
            logger.warning("%s is left as it is, since a person %s it%s", target, why, since)
            self.report.left.append(target)
            return None, notes
        if is_ours and is_current and folder and not self._redo:
            if self._review and held:
                counts = replace(self.report)
                self._document(source, content, form, str(target), only_if=digest(held))
                self.report = counts
            return None, notes
        result = self._document(source, content, form, str(target))
        return result, {WHOLE: Note(digest(content), "student", digest(result))} if folder or note else notes

    def _document(self, source: Path, content: bytes, form: str, name: str, only_if: str = "") -> bytes:
        """The record holds no lines of a document. They are reviewed `only_if` they come out as before."""
        rows: list[Row] = []

        def watch(unit: Unit, translations: list[Translation]) -> None:
            for segment, each in zip(unit.segments, translations, strict=True) if self._review else ():
                rows.extend(self._line_rows(name, unit.line, unit.key, segment, each))

        result = translate_document(form, content, self._job(str(source), watch), self._encoding)
        if self._review and only_if in ("", digest(result)):
            self._review.extend(rows)
        return result

    def _line_rows(
        self, name: str, line: int, key: str, segment: Segment, each: Translation
    ) -> Iterator[Row]:
        """One, unless the line is from the memory or has nothing to translate."""
        source, (text, confidence, origin, reasons, _) = as_text(segment), each.result()
        if reasons or (origin != "memory" and (confidence < 1 or text != source)):
            yield Row(
                name, line, key, source, text, confidence, origin, reasons, self._means.nearest(segment)
            )


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None
