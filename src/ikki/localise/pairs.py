"""People's translations, from any kind of file that holds them. What ikki wrote is left out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ikki.errors import IkkiError
from ikki.formats.decoding import read_document
from ikki.formats.documents import read_entries
from ikki.formats.entries import Entry, Forms, comparable
from ikki.formats.recognising import BILINGUAL, KEYED, document_format
from ikki.localise.record import Note, Records, digest_of
from ikki.text.languages import is_reversed
from ikki.text.lines import check_aligned, read_lines
from ikki.text.plurals import CATEGORIES, categories
from ikki.text.segments import Code, Origin, Segment, as_text, joined

_LONGEST_COPY = 20  # characters. A name may be the same in both languages, but a sentence is untranslated
_DIRECTIVE_SIGNS = re.compile(r"([%{}~]+)")
_LINE_BREAK = re.compile("\\s*[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]\\s*")


class OtherLanguages(IkkiError):
    """A file or a folder has nothing for the languages that are wanted."""


class Pair(NamedTuple):
    source: Segment
    target: Segment  # nothing, if no person has finished a translation
    context: str = ""
    form: str = ""  # of a plural


class Place(NamedTuple):
    """Where a segment stands, for choosing among the memory's translations of it."""

    context: str = ""
    form: str = ""  # the target's plural category, if it is one form of a plural
    is_entry: bool = False  # and no line of a document, so its translation may have line breaks


LINE = Place()


def neutral(segment: Segment) -> Segment:
    """With only markup as codes, so that a message is the same whichever format it came from."""
    if len(segment) == 1 and isinstance(segment[0], str):
        return segment
    return joined(
        part.text if isinstance(part, Code) and part.origin is not Origin.MARKUP else part
        for part in comparable(segment)
    )


def as_copied(target: Segment, source: str, may_break: bool) -> Iterator[str | Code]:
    """A writer would escape the `%` of `%d`, if it took it for a model's. One line stays one line."""
    has_directives, is_one_line = (
        _DIRECTIVE_SIGNS.search(source),
        not (may_break or _LINE_BREAK.search(source)),
    )
    for part in target:
        if isinstance(part, Code):
            yield part
            continue
        part = _LINE_BREAK.sub(" ", part) if is_one_line else part
        pieces = _DIRECTIVE_SIGNS.split(part) if has_directives else [part]
        yield from (Code(piece) if number % 2 else piece for number, piece in enumerate(pieces))


def form_names(names: Sequence[str], language: str) -> list[str]:
    """gettext numbers its forms. They get CLDR's names where their order leaves no doubt."""
    if names and names[0] == "0" and len(names) == len(categories(language)) <= 2:
        return categories(language)
    return ["" if name.startswith("#") else name for name in names]  # the segments of an XLIFF unit


def _named(forms: Forms, language: str) -> Forms:
    return dict(zip(form_names(list(forms), language), forms.values(), strict=True))


def entry_pairs(entry: Entry, languages: tuple[str, str], reverse: bool = False) -> Iterator[Pair]:
    sources, targets = entry.forms, entry.target_forms if entry.finished else {}
    if reverse:
        sources, targets = targets, sources
    if not sources:
        return
    if "" in sources or not targets or not sources.keys() <= {*CATEGORIES, *"0123456789"}:
        for name, source in sources.items():
            target = targets.get(name, [])
            if name == "" and "" not in targets:  # only the target's language needs a plural
                yield from (Pair(source, each, entry.context, form) for form, each in targets.items())
            if target or not targets:
                yield Pair(source, target, entry.context, "" if name.startswith("#") else name)
        return
    sources, targets = _named(sources, languages[0]), _named(targets, languages[1])
    general = sources.get("other") or next(reversed(sources.values()))
    for form, target in targets.items():
        yield Pair(sources.get(form, general), target, entry.context, form)
        # Where the languages' categories differ, a form may be translated from the general one.
        if sources.get(form, general) is not general and categories(languages[0]) != categories(languages[1]):
            yield Pair(general, target, entry.context, form)


@dataclass(frozen=True)
class Corpus:
    """One file that holds both languages, or a source file with any translation of it."""

    source: Path
    target: Path | None = None

    @property
    def files(self) -> list[Path]:
        return [self.source, *filter(None, [self.target])]

    def pairs(
        self, languages: tuple[str, str], records: Records, encoding: str | None = None
    ) -> Iterator[Pair]:
        for source, target, context, form in self._read(languages, records, encoding):
            source, target = neutral(source), neutral(target)
            text = as_text(target)
            is_copy = (
                len(text) > _LONGEST_COPY and text == as_text(source) and languages[0][:2] != languages[1][:2]
            )
            if source:
                yield Pair(source, target if text.strip() and not is_copy else [], context, form)

    def _read(self, languages: tuple[str, str], records: Records, encoding: str | None) -> Iterator[Pair]:
        form = document_format(self.source)
        if form in ("tmx", "xliff"):
            from ikki.localise.exchange import tmx_pairs, xliff_pairs

            return (tmx_pairs if form == "tmx" else xliff_pairs)(self.source, languages)
        if form in (*KEYED, *BILINGUAL):
            return self._entries(str(form), languages, records, encoding)
        if self.target:
            sides = [read_lines(file, encoding or "utf-8") for file in self.files]
            check_aligned(
                {file: sum(1 for _ in read_lines(file, encoding or "utf-8")) for file in self.files}
            )
            return (Pair([source], [target]) for source, target in zip(*sides, strict=True))
        from ikki.formats.table import Table

        table = Table(self.source, languages, encoding or "utf-8", in_recipe=False)
        return (Pair([source], [target]) for source, target in table.pairs())

    def _entries(
        self, form: str, languages: tuple[str, str], records: Records, encoding: str | None
    ) -> Iterator[Pair]:
        source, *target = [(str(file), read_document(file)) for file in self.files]
        read = read_entries(form, source, target[0] if target else None, languages, encoding)
        reverse = form not in KEYED and is_backwards(read.languages, languages, source[0])
        notes = records.notes(self.target) if self.target else {}
        for entry in read.entries:
            entry.finished &= is_trusted(notes, entry)
            yield from entry_pairs(entry, languages, reverse)


def is_trusted(notes: Mapping[str, Note], entry: Entry) -> bool:
    note = notes.get(entry.key)
    return note is None or note.is_trusted(digest_of(entry.forms), digest_of(entry.target_forms))


def is_backwards(declared: Sequence[str], languages: tuple[str, str], name: str) -> bool:
    try:
        return is_reversed(declared, languages, name)
    except IkkiError as error:
        raise OtherLanguages(error) from None
