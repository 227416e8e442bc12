"""The record of what ikki wrote, and of the source that each translation was made from.

It is JSON Lines, so that git can merge it: an object names a file, and an array follows for each of its keys.
Texts are held as digests. One file's part is in memory at a time.
"""

import hashlib
import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from ikki.errors import IkkiError
from ikki.files import replacing
from ikki.text.segments import Segment, as_text

RECORD_NAME = ".ikki-record"
PERSON, OUTDATED = "person", "outdated"  # the other states are origins: memory, student and teacher
MULTILINGUAL = "tmx", "xcstrings"  # the formats whose notes are kept for each language
WHOLE = ""  # the key of a document, which has no entries

_VERSION = 1
_HEADER = {
    "ikki-record": _VERSION,
    "about": "What ikki wrote in this folder. Commit it with the translations.",
}
_STATES = PERSON, OUTDATED, "memory", "student", "teacher"
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Note(NamedTuple):
    """What is known of one translation."""

    source: str  # of an outdated one, the source that it was made from, a space, and the latest
    state: str = PERSON
    target: str = ""
    confidence: float = 1.0
    reasons: tuple[str, ...] = ()

    def is_ikkis(self, target: str) -> bool:
        """Text is the machine's only while it equals what ikki wrote."""
        return self.state not in (PERSON, OUTDATED) and self.target == target

    def is_current(self, source: str, target: str) -> bool:
        """Whether the translation was made from that source."""
        return (
            self.source == source if self.is_ikkis(target) else self.of_person(source, target).state == PERSON
        )

    def is_trusted(self, source: str, target: str) -> bool:
        """Whether it is current, and a person's own or from the memory with no doubt."""
        is_machines = self.is_ikkis(target) and (self.state != "memory" or bool(self.reasons))
        return not is_machines and self.is_current(source, target)

    def made_from(self, target: str) -> str:
        """The source of a person's text. One that was outdated and is edited was made from the latest."""
        first, _, latest = self.source.partition(" ")
        return latest if self.state == OUTDATED and target != self.target else first

    def of_person(self, source: str, target: str) -> "Note":
        """The next note of a person's text. It stays outdated until it is edited, or the source goes back."""
        made_from = self.made_from(target)
        return Note(source) if source == made_from else Note(f"{made_from} {source}", OUTDATED, target)


def digest(content: bytes) -> str:
    """git may change line ends on checkout."""
    return hashlib.blake2b(content.replace(b"\r\n", b"\n"), digest_size=5).hexdigest()


def digest_of(forms: Mapping[str, Segment]) -> str:
    texts = [f"{name}\0{as_text(segment)}" for name, segment in forms.items()]
    return digest("\0".join(sorted(texts)).encode(errors="surrogatepass"))


def _line(key: str, note: Note) -> str:
    if note.state == PERSON:
        return _encode([key, note.source])
    rest = [] if note.state == OUTDATED else [round(note.confidence, 3), *note.reasons]
    return _encode([key, note.source, note.state, note.target, *rest])


def _note(row: object) -> tuple[str, Note]:
    match row:
        case [str(key), str(source)]:
            return key, Note(source)
        case [str(key), str(source), "outdated", str(target)]:
            return key, Note(source, OUTDATED, target)
        case [str(key), str(source), state, str(target), float() | int() as confidence, *reasons] if (
            state in _STATES
        ):
            return key, Note(source, state, target, confidence, tuple(map(str, reasons)))
    raise ValueError(row)


class _Part(NamedTuple):
    start: int  # in bytes, past the line that names the file
    end: int
    line: int


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Runs for several languages may share a record."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


class Record:
    """A file's new part is appended as soon as the file is written, so a run that is killed loses nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._parts: dict[str, _Part] = {}
        self._seen: tuple[int, int, int] | None = None
        self._is_tidy = True
        if path.exists():
            with path.open("rb") as file:
                self._refresh(file)

    def _name(self, target: Path) -> str:
        return target.relative_to(self.path.parent).as_posix()

    def lists(self, target: Path) -> bool:
        return self._name(target) in self._parts

    @property
    def names(self) -> list[str]:
        return list(self._parts)

    def _damaged(self, number: int, line: bytes) -> IkkiError:
        if line.startswith((b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")):
            return IkkiError(
                f"{self.path}, line {number}: a merge conflict. Delete its marks, and keep both sides"
            )
        return IkkiError(
            f"{self.path}, line {number}: this is not a line of ikki's record, which is JSON Lines in UTF-8. "
            "Restore the file, or delete it, and then every translation counts as a person's"
        )

    @staticmethod
    def _state(file: IO[bytes]) -> tuple[int, int, int]:
        status = os.fstat(file.fileno())
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _refresh(self, file: IO[bytes]) -> None:
        """Find each file's part, unless the record is as last seen. A later part replaces an earlier."""
        if (state := self._state(file)) == self._seen:
            return
        file.seek(0)
        self._parts, name, start, first, place = {}, None, 0, 0, 0
        for number, written in enumerate(file, 1):
            line = written.removeprefix(b"\xef\xbb\xbf").strip()
            if line and not (name is not None and line.startswith(b"[")):
                if name is not None:
                    self._parts[name] = _Part(start, place, first)
                name, start, first = self._heading(line, number), place + len(written), number + 1
            place += len(written)
        if name is not None:
            self._parts[name] = _Part(start, place, first)
        self._seen = state

    def _heading(self, line: bytes, number: int) -> str | None:
        try:
            heading = json.loads(line.decode())
        except (ValueError, RecursionError):
            heading = None
        match heading:
            case {"file": str(name)}:
                return name
            case {"ikki-record": int(version)}:
                if version > _VERSION:
                    raise IkkiError(f"{self.path} is from a later version of ikki; upgrade to use it")
                return None
        raise self._damaged(number, line)

    def _lines(self, file: IO[bytes], name: str) -> list[bytes]:
        part = self._parts[name]
        file.seek(part.start)
        return file.read(part.end - part.start).split(b"\n")

    def notes(self, target: Path) -> dict[str, Note]:
        if not self.lists(target):
            return {}
        with self.path.open("rb") as file:
            self._refresh(file)
            lines = self._lines(file, self._name(target)) if self.lists(target) else []
        with suppress(ValueError, RecursionError):  # all at once is far quicker
            return dict(map(_note, json.loads(b"[%b]" % b",".join(line for line in lines if line.strip()))))
        for number, line in enumerate(lines, self._parts[self._name(target)].line):
            try:
                _ = line.strip() and _note(json.loads(line))
            except (ValueError, RecursionError):
                raise self._damaged(number, line) from None
        raise AssertionError("lines that are each JSON are JSON together")

    def put(self, target: Path, notes: Mapping[str, Note]) -> None:
        name = self._name(target)
        lines = "".join([f"{_line(key, note)}\n" for key, note in notes.items()]).encode(
            errors="backslashreplace"
        )
        with _locked(self.path.parent), self.path.open("a+b") as file:
            self._refresh(file)
            file.write(f"\n{json.dumps({'file': name})}\n".encode() + lines)
            file.flush()
            self._seen = self._state(file)
            self._parts[name] = _Part(self._seen[1] - len(lines), self._seen[1], 0)
        self._is_tidy = False

    def tidy(self) -> None:
        """Leave one part for each file that still exists, in the order of their names."""
        if self._is_tidy:
            return
        with _locked(self.path.parent), replacing(self.path) as temporary:
            with self.path.open("rb") as file, temporary.open("wb") as new:
                self._refresh(file)
                new.write(f"{json.dumps(_HEADER)}\n".encode())
                for name in sorted(self._parts):
                    lines = [line.strip() + b"\n" for line in self._lines(file, name) if line.strip()]
                    if lines and (self.path.parent / name).exists():
                        new.writelines([f"\n{json.dumps({'file': name})}\n".encode(), *lines])
            self._is_tidy = True


class Records:
    """A file belongs to the nearest record above it that lists it, however the command named the file."""

    def __init__(self) -> None:
        self._by_folder: dict[Path, Record] = {}

    def _in(self, folder: Path) -> Record:
        if folder not in self._by_folder:
            self._by_folder[folder] = Record(folder / RECORD_NAME)
        return self._by_folder[folder]

    def listing(self, target: Path) -> Record | None:
        target = _placed(target)
        for folder in target.parents:
            if self._in(folder).lists(target):
                return self._in(folder)
            if (folder / ".git").exists():
                break
        return None

    def listed(self, folder: Path) -> set[Path]:
        """The files that the folder's own record lists, and that still exist."""
        return set(filter(Path.exists, (folder / name for name in self._in(folder.resolve()).names)))

    def notes(self, target: Path, language: str = "") -> dict[str, Note]:
        """`language` is for a file that may hold several, where it starts each key."""
        record, start = self.listing(target), f"{language}: "
        notes = record.notes(_placed(target)) if record else {}
        return (
            {key.removeprefix(start): n for key, n in notes.items() if key.startswith(start)}
            if language
            else notes
        )

    def put(self, target: Path, notes: Mapping[str, Note], home: Path, language: str = "") -> None:
        """A file that no record lists joins that of the folder `home`."""
        if language:
            others = {key: n for key, n in self.notes(target).items() if not key.startswith(f"{language}: ")}
            notes = dict(sorted((others | {f"{language}: {key}": n for key, n in notes.items()}).items()))
        home, target = home.resolve(), _placed(target)
        record = self.listing(target) or self._in(home if target.is_relative_to(home) else target.parent)
        record.put(target, notes)

    def tidy(self) -> None:
        for record in self._by_folder.values():
            record.tidy()


def _placed(target: Path) -> Path:
    return target.parent.resolve() / target.name
