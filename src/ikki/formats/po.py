"""gettext catalogues."""

import codecs
import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ikki.errors import IkkiError
from ikki.formats.decoding import decode_document, read_document, with_line_feeds
from ikki.formats.directives import JAVA, PRINTF, java_segment, with_literal_signs
from ikki.formats.entries import Entries, Forms, length_limit
from ikki.formats.entries import Entry as ListedEntry
from ikki.formats.inline import markup
from ikki.formats.job import REVIEW_NOTE, Job, Unit, are_finished, is_unchanged, review_note
from ikki.formats.plurals import PluralForms, declared_forms, forms_of
from ikki.formats.po_entries import Entry, read_entries, recoded, written_field
from ikki.formats.splicing import Edit, line_ending, splice
from ikki.text.languages import is_language, is_reversed, posix_locale
from ikki.text.lines import marked_encoding
from ikki.text.normalising import tidy_spaces
from ikki.text.plurals import with_counts, with_example
from ikki.text.segments import Kind, Segment, Translation, as_text, joined

_CHARSET = re.compile(
    rb'(?im)(?:^|\r)(?:msgstr)?[ \t]*"(?:[^"\n]*\\n)?Content-Type:[^"\n]*?charset=([\w.:-]+)'
)
_FLAGGED_DIRECTIVE = re.compile(r"((?<!%)%(?: [diouxXeEfgGcs]|(?:\d\$)?l{0,2}[dsu](?=[A-Za-z]{3})))")
# How each kind of format string spells a sign that means itself. The others are like printf.
_LITERAL_SIGNS: dict[str, dict[str, str]] = {
    **{name: {"{": "{{", "}": "}}"} for name in ("python-brace", "csharp", "c++", "rust")},
    **{name: {"~": "~~"} for name in ("scheme", "lisp")},
    **{name: {} for name in ("qt", "qt-plural", "kde", "kde-kuit", "sh", "perl-brace", "ycp")},
    "java": JAVA,
}

logger = logging.getLogger(__name__)


class _Catalogue:
    def __init__(self, text: str, name: str) -> None:
        self.text, self.newline = text, line_ending(text)
        self.all_entries = list(read_entries(text, name))
        self.header = next((entry for entry in self.all_entries if entry.is_header), None)
        self.entries = [entry for entry in self.all_entries if entry.text("msgid") and not entry.obsolete]
        lines = self.header.text("msgstr").split("\n") if self.header else []
        self.metadata = {
            key.strip().lower(): value.strip() for key, _, value in (x.partition(":") for x in lines)
        }
        self.language = self.metadata.get("language", "").replace("LANGUAGE", "")  # a template's placeholder

    def is_retargeted(self, job: Job) -> bool:
        job.check_source(self.metadata.get("x-source-language"))
        found = (text for entry in self.entries for text in entry.translations if text != entry.text("msgid"))
        return job.retargets(self.language, list(found))

    def with_metadata(self, values: dict[str, str]) -> list[Edit]:
        """Only the lines of those keys change."""
        if self.header is None:
            lines = "".join(f"{key}: {value}\n" for key, value in values.items())
            return [
                (
                    0,
                    0,
                    f'msgid ""{self.newline}{written_field("msgstr", lines, self.newline)}{2 * self.newline}',
                )
            ]
        field, edits, added = self.header.fields["msgstr"], [], ""
        for key, value in values.items():
            # A value may go on in the next string.
            pattern = re.compile(rf'(?:(?<=")|(?<=\\n))(?i:{key}):((?:[^\\"]|\\[^n]|"\s*"(?!\s*[\w-]+:))*)')
            if found := pattern.search(self.text, field.start, field.end):
                edits.append((*found.span(1), f" {value}"))
            else:
                added += f'{self.newline}"{key}: {value}\\n"'
        if added and field.value and not field.value.endswith("\n"):
            edits.append((field.end - 1, field.end - 1, "\\n"))
        return [*edits, (field.end, field.end, added)]

    def written(self, entry: Entry, newline: str) -> str:
        return re.sub(r"\r?\n", newline, self.text[entry.start : entry.end].rstrip()) + newline


def _sources(entry: Entry, forms: PluralForms) -> dict[str, str]:
    """What each form translates."""
    singular, plural = entry.text("msgid"), entry.text("msgid_plural")
    if "msgid_plural" not in entry.fields:
        return {"msgstr": singular}
    one = forms.singular_form(singular, plural) if forms.count > 1 else None
    return {
        f"msgstr[{form}]": singular if form == one or not plural else plural for form in range(forms.count)
    }


def _literal_signs(entry: Entry) -> dict[str, str]:
    flags = (flag for flag in entry.flags if flag.endswith("-format") and not flag.startswith("no-"))
    names = (flag.removesuffix("-format").removeprefix("possible-") for flag in flags)
    return {sign: spelt for name in names for sign, spelt in _LITERAL_SIGNS.get(name, PRINTF).items()}


def _segment(text: str, signs: dict[str, str]) -> Segment:
    """With the directives that only the entry's flag shows to be such: `% d`, `%sword`, and Java's `'{'`."""
    if "'" in signs:
        return java_segment(text)
    parts = _FLAGGED_DIRECTIVE.split(text) if "%" in signs else [text]
    return joined(
        markup(part, Kind.WORD, keeps_order="$" not in part) if n % 2 else part
        for n, part in enumerate(parts)
    )


def _key(entry: Entry) -> str:
    """As gettext's compiled catalogues have it."""
    return "\x04".join(part for part in entry.key if part is not None)


def _max_length(entry: Entry) -> int | None:
    return length_limit(" ".join([*entry.flags, *entry.comments]))


def _segments(entry: Entry, forms: PluralForms, sources: dict[str, str]) -> list[Segment]:
    """Each form of a plural has a number that takes it in view."""
    signs = _literal_signs(entry)
    if "msgid_plural" not in entry.fields:
        return [_segment(entry.text("msgid"), signs)]
    texts = filter(None, map(entry.text, ("msgid", "msgid_plural")))
    counted = with_counts({text: _segment(text, signs) for text in texts})
    segments = []
    for form, text in enumerate(sources.values()):
        number = forms.example(
            form, is_singular=form == forms.form_of(1) and text != entry.text("msgid_plural")
        )
        segments.append(counted[text] if number is None else with_example(counted[text], number))
    return segments


def _unit(entry: Entry, forms: PluralForms, newline: str) -> Unit:
    sources, signs = _sources(entry, forms), _literal_signs(entry)
    segments = _segments(entry, forms, sources)

    def write(translations: list[Translation]) -> Iterator[Edit]:
        assert entry.body is not None
        if reason := review_note(translations):
            yield entry.start, entry.start, f"# {reason}{newline}"
        if "fuzzy" not in entry.flags and not are_finished(translations):
            if entry.flags_place is None:
                yield entry.body, entry.body, f"#, fuzzy{newline}"
            else:
                yield entry.flags_place, entry.flags_place, " fuzzy,"
        written = [
            text if is_unchanged(segment, each) else as_text(with_literal_signs(each.segment, signs))
            for text, segment, each in zip(sources.values(), segments, translations, strict=True)
        ]
        fields = (
            written_field(keyword, text, newline) for keyword, text in zip(sources, written, strict=True)
        )
        targets = list(entry.targets.values())
        yield targets[0].start, targets[-1].end, newline.join(fields)

    names = tuple(keyword[7:-1] for keyword in sources)
    place = _key(entry), entry.line, entry.text("msgctxt")
    return Unit(segments, write, *place, _max_length(entry), names, is_label=True)


def entries(text: str, name: str, _languages: tuple[str, str]) -> Entries:
    catalogue, found = _Catalogue(text, name), []
    declared = declared_forms(catalogue.metadata.get("plural-forms", ""))
    for entry in catalogue.entries:
        signs = _literal_signs(entry)
        keywords = (
            {"one": "msgid", "other": "msgid_plural"} if "msgid_plural" in entry.fields else {"": "msgid"}
        )
        sources: Forms = {form: _segment(entry.text(keyword), signs) for form, keyword in keywords.items()}
        targets = {
            key[7:-1]: _segment(each.value, signs) for key, each in entry.targets.items() if each.value
        }
        found.append(
            ListedEntry(
                _key(entry),
                entry.line,
                sources,
                targets,
                entry.line,
                entry.text("msgctxt"),
                " ".join(entry.comments),
                _max_length(entry),
                finished="fuzzy" not in entry.flags and len(targets) == len(entry.targets),
                form_count=declared.count if declared else len(entry.targets),
            )
        )
    return Entries(found, (catalogue.metadata.get("x-source-language", ""), catalogue.language))


def translate(text: str, job: Job) -> str:
    catalogue = _Catalogue(text, job.name)
    retargeted = catalogue.is_retargeted(job)
    declared = declared_forms(catalogue.metadata.get("plural-forms", ""))
    forms = declared if declared and not retargeted else forms_of(job.target)
    for entry in catalogue.entries:
        if "msgid_plural" in entry.fields and 0 < len(entry.translations) < forms.count:
            logger.warning(
                "%s, line %d: only some plural forms are translated, so the entry is left alone",
                job.name,
                entry.line,
            )
    empty = [entry for entry in catalogue.entries if not entry.translations]
    if not empty:
        return text
    labels = {"Language": posix_locale(job.target)} if retargeted else {}
    if forms is not declared and (retargeted or any("msgid_plural" in entry.fields for entry in empty)):
        labels["Plural-Forms"] = forms.header
    header = catalogue.with_metadata(labels) if labels else []
    return splice(text, [*header, *job.edits(_unit(entry, forms, catalogue.newline) for entry in empty)])


def declared_encoding(content: bytes) -> str | None:
    found = _CHARSET.search(content, 0, 100_000)
    label = found[1].decode() if found else "CHARSET"  # a template's placeholder
    return None if label.upper() in ("CHARSET", "ASCII", "US-ASCII") else label


def decoded(content: bytes, name: str, encoding: str | None) -> str:
    encoding = marked_encoding(content) or encoding or declared_encoding(content) or "utf-8"
    text = decode_document(content, name, encoding)
    return text if codecs.lookup(encoding).name.startswith("utf") else recoded(text, encoding)


def declare_utf8(text: str) -> str:
    catalogue = _Catalogue(text, "the translation")
    if catalogue.metadata.get("content-type", "").lower().endswith("charset=utf-8"):
        return text
    return splice(text, catalogue.with_metadata({"Content-Type": "text/plain; charset=UTF-8"}))


def merge(text: str, earlier: str, job: Job, earlier_name: str) -> str:
    """`earlier` as it is, with the entries that it lacks. A draft that is dropped becomes obsolete."""
    new, old = _Catalogue(text, job.name), _Catalogue(earlier, earlier_name)
    new.is_retargeted(job)
    old.is_retargeted(replace(job, name=earlier_name))
    if not old.all_entries:
        return text
    newline, wanted = old.newline, {entry.key: entry for entry in new.entries}
    active = {entry.key for entry in old.entries}
    edits = []
    for entry in old.all_entries:
        if entry.is_header or (entry.obsolete and (entry.key in active or entry.key not in wanted)):
            continue
        source, written = wanted.pop(entry.key, None), old.written(entry, newline)
        is_draft = "fuzzy" in entry.flags or not entry.translations
        if source is None:
            edits += [(entry.start, entry.end, _obsolete(written))] * is_draft
        elif _key(entry) in job.redo and not entry.obsolete:
            unmarked = re.sub(rf"(?m)^# {REVIEW_NOTE}.*\n", "", written)
            again = _superseded(replace(entry, fields={}), unmarked, new.written(source, newline), newline)
            edits.append((entry.start, entry.end, again))
        elif not entry.translations or (is_draft and source.translations and "fuzzy" not in source.flags):
            edits.append(
                (entry.start, entry.end, _superseded(entry, written, new.written(source, newline), newline))
            )
        elif entry.obsolete:
            edits.append((entry.start, entry.end, re.sub(r"(?m)^#~ ?", "", written.replace("#~|", "#|"))))
        elif _plural(source) != _plural(entry):
            logger.warning(
                "%s, line %d: the source's plural has changed, and the entry is left alone",
                earlier_name,
                entry.line,
            )
    # gettext wants obsolete entries last.
    last = max((entry.end for entry in old.all_entries if not entry.obsolete), default=0)
    if added := "".join(newline + new.written(entry, newline) for entry in wanted.values()):
        edits.append((last, last, ("" if earlier.endswith("\n", 0, last) or not last else newline) + added))
    return splice(earlier, edits)


def _obsolete(written: str) -> str:
    return re.sub(r'(?m)^(?=[m"])', "#~ ", written.replace("#|", "#~|"))


def _superseded(entry: Entry, written: str, new: str, newline: str) -> str:
    """The source's entry, below the translator's comments on the old one and any draft."""
    comments = [line for line in re.findall(r"(?m)^#(?![.:,|~]).*\n", written) if line not in new]
    drafts = (f"# An earlier draft: {tidy_spaces(text)}{newline}" for text in entry.translations)
    return "".join([*comments, *drafts, new])


def _plural(entry: Entry) -> str:
    return entry.text("msgid_plural")


def _read(path: Path, encoding: str | None) -> _Catalogue:
    return _Catalogue(with_line_feeds(decoded(read_document(path), str(path), encoding)), str(path))


def _finished_pairs(catalogue: _Catalogue, language: str) -> Iterator[tuple[str, str]]:
    forms = declared_forms(catalogue.metadata.get("plural-forms", "")) or forms_of(language)
    for entry in catalogue.entries:
        singular, plural = entry.text("msgid"), entry.text("msgid_plural")
        found = {singular: "msgstr"}
        if "msgid_plural" in entry.fields:
            found = {
                singular: f"msgstr[{forms.singular_form(singular, plural)}]",
                plural: f"msgstr[{forms.plural_form}]",
            }
        finished = "fuzzy" not in entry.flags and len(entry.translations) >= (forms.count if plural else 1)
        for source, keyword in found.items():
            yield tidy_spaces(source), tidy_spaces(entry.text(keyword)) if finished else ""


def pairs(path: Path, languages: tuple[str, str], encoding: str | None) -> Iterator[tuple[str, str]]:
    catalogue = _read(path, encoding)
    reverse = is_reversed([None, catalogue.language], languages, str(path))
    found = _finished_pairs(catalogue, languages[not reverse])
    return ((target, source) if reverse else (source, target) for source, target in found)


def texts(path: Path, tag: str, encoding: str | None, is_source: bool) -> Iterator[str]:
    """The translations, if they are in that language. The language of the messages is never declared."""
    catalogue = _read(path, encoding)
    has_translations = any(entry.translations for entry in catalogue.entries)
    translated = has_translations and (
        is_language(catalogue.language, tag) if catalogue.language else not is_source
    )
    if not translated and not is_source and is_language(catalogue.language, tag):
        raise IkkiError(f"{path} has no translations into {tag}")
    return (pair[translated] for pair in _finished_pairs(catalogue, tag))
