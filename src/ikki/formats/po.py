"""gettext catalogues."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polib
from babel.core import UnknownLocaleError
from babel.messages.plurals import get_plural

from ikki.errors import IkkiError
from ikki.formats.job import BREAKS, Job
from ikki.text.languages import is_reversed
from ikki.text.lines import read_lines
from ikki.text.spans import Passage, as_text

Entry = Any  # polib's


def _read(lines: Iterable[str], name: str) -> Any:
    # From a file, because polib would take text for a path, or break its lines at more than LF.
    with TemporaryDirectory() as folder:
        path = Path(folder) / "catalogue.po"
        path.write_bytes("\n".join(lines).encode())
        try:
            return polib.pofile(str(path), encoding="utf-8")
        except (OSError, ValueError) as error:
            raise IkkiError(f"{name} is not a valid PO file: {error}".replace(f"{path} ", "")) from None


def _plural_count(catalogue: Any, job: Job, retargeted: bool) -> int:
    declared = re.search(r"nplurals\s*=\s*([1-9])\b", catalogue.metadata.get("Plural-Forms", ""))
    if declared and not retargeted:
        return int(declared[1])
    try:
        rule = get_plural(job.target)
    except UnknownLocaleError:
        rule = get_plural("en")  # gettext's own default
    catalogue.metadata["Plural-Forms"] = rule.plural_forms
    return rule.num_plurals


def _sources(entry: Entry, forms: int) -> list[str]:
    """What each form translates. Where the first serves 21 as well as 1, it needs every placeholder."""
    same_placeholders = all(entry.msgid.count(sign) == entry.msgid_plural.count(sign) for sign in "%{")
    singular = forms == 2 or (forms > 2 and same_placeholders)
    return [entry.msgid if singular and form == 0 else entry.msgid_plural for form in range(forms)]


def _written(passage: Passage, entry: Entry) -> str:
    """The source's directives are spans, so a sign in the model's own text must not read as one."""
    formats = [flag for flag in entry.flags if flag.endswith("-format") and not flag.startswith("no-")]
    signs = {sign for flag in formats for sign in ("{}" if re.search("brace|csharp", flag) else "%")}
    doubled = str.maketrans({sign: 2 * sign for sign in signs})
    return as_text(part.translate(doubled) if isinstance(part, str) else part for part in passage)


def translate(job: Job) -> bytes:
    catalogue = _read(job.lines(), job.name)
    entries = [entry for entry in catalogue if not entry.obsolete and entry.msgid]
    has_translations = any(entry.msgstr or any(entry.msgstr_plural.values()) for entry in entries)
    if retargeted := job.retargets(catalogue.metadata.get("Language"), has_translations):
        catalogue.metadata["Language"] = job.target
    catalogue.metadata["Content-Type"] = "text/plain; charset=UTF-8"
    forms = _plural_count(catalogue, job, retargeted and not has_translations)
    wanted: list[tuple[Entry, int | None, str]] = []
    for entry in entries:
        if entry.msgid_plural:
            entry.msgstr_plural = {form: text for form, text in entry.msgstr_plural.items() if text}
            sources = enumerate(_sources(entry, forms))
            wanted += [(entry, form, text) for form, text in sources if form not in entry.msgstr_plural]
        elif not entry.msgstr:
            wanted.append((entry, None, entry.msgid))
    for (entry, form, _), passage in zip(
        wanted, job.translate([[text] for *_, text in wanted], BREAKS), strict=True
    ):
        if form is None:
            entry.msgstr = _written(passage, entry)
        else:
            entry.msgstr_plural[form] = _written(passage, entry)
        entry.fuzzy = True
    return str(catalogue).encode()


def pairs(path: Path, languages: tuple[str, str], encoding: str) -> Iterator[tuple[str, str]]:
    catalogue = _read(read_lines(path, encoding), str(path))
    reverse = is_reversed([None, catalogue.metadata.get("Language")], languages, str(path))
    for entry in catalogue:
        forms = entry.msgstr_plural
        found = [(entry.msgid, entry.msgstr or forms.get(0, ""))]
        found += [(entry.msgid_plural, forms.get(1, forms.get(0, "")))] if forms else []
        for source, target in found:
            target = target if entry.translated() else ""
            yield (target, source) if reverse else (source, target)
