"""Finding the translations among a team's files, and pairing each source file with its target."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ikki.errors import IkkiError
from ikki.formats.recognising import BILINGUAL, KEYED, document_format
from ikki.localise.naming import Label, labels, side_of, sides
from ikki.localise.pairs import Corpus, OtherLanguages, Pair
from ikki.localise.record import Records
from ikki.localise.walking import expanded, walk
from ikki.text.lines import EncodingError, plain_suffix

_TABLES = ".csv", ".tsv"
_NAMED_DEPTH = 3  # of a path that is named alone: enough for de/LC_MESSAGES/app.po


@dataclass
class Found:
    languages: tuple[str, str]
    corpora: list[Corpus] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)  # each with a sentence that starts with its name
    others: list[Path] = field(default_factory=list)  # of kinds that hold no pairs
    records: Records = field(default_factory=Records)

    def skip(self, file: Path, why: str) -> None:
        self.skipped[file] = f"{file} {why}"

    @property
    def files(self) -> list[Path]:
        """All that the pairs depend on."""
        records = (self.records.listing(each.target) for each in self.corpora if each.target)
        files = [file for each in self.corpora for file in each.files]
        return [*files, *dict.fromkeys(record.path for record in records if record)]

    def pairs(self) -> Iterator[Pair]:
        """Those that are translated. A file that proves to be for other languages is skipped."""
        for corpus in self.corpora:
            try:
                yield from (pair for pair in corpus.pairs(self.languages, self.records) if pair.target)
            except OtherLanguages as error:
                self.skipped[corpus.source] = str(error)
            except EncodingError as error:
                cause = str(error).partition(". Name its encoding")[0]
                raise IkkiError(f"{cause}. A memory must be UTF-8, or declare its encoding") from None


def _files(paths: Sequence[Path]) -> dict[Path, tuple[int, bool]]:
    """Each with how many parts of its path may name its language, and whether it was named alone."""
    files: dict[Path, tuple[int, bool]] = {}
    for path in paths:
        for each in expanded(path):
            inner = walk(each) if each.is_dir() else ()
            files |= {file: (len(file.parts) - len(each.parts) + 1, False) for file in inner}
            files |= {each: (_NAMED_DEPTH, each == path)} if each.is_file() else {}
    unique = {file.resolve(): file for file in reversed(files)}
    return {file: how for file, how in files.items() if unique[file.resolve()] == file}


def _names_languages(file: Path, languages: tuple[str, str]) -> bool:
    from ikki.formats.table import Table

    try:
        return Table(file, languages).has_header()
    except IkkiError:
        return False


def find_translations(paths: Sequence[Path], languages: tuple[str, str]) -> Found:
    """Little but names is read. A file in one language goes by the code in its path."""
    found = Found(languages)
    families: defaultdict[str, dict[Path, Label]] = defaultdict(dict)
    unpaired: dict[Path, list[Label]] = {}
    for file, (depth, is_named) in _files(paths).items():
        form, own = document_format(file), labels(file.absolute(), depth)
        ours = [label for label in own if side_of(label, languages) is not None]
        if form in BILINGUAL:
            if form == "po" and not is_named and not ours and own and file.suffix.lower() != ".pot":
                found.skip(file, f"is for {own[0].code}")
            else:
                found.corpora.append(Corpus(file))
        elif form in KEYED or (not form and ours and ours[0].around[-1] in ("", ".gz", ".xz", ".bz2")):
            unpaired[file] = ours or [each for each in own if not each.code]
            for label in unpaired[file][:1]:
                families[label.family][file] = label
        elif not form and (is_named or (plain_suffix(file) in _TABLES and _names_languages(file, languages))):
            found.corpora.append(Corpus(file))
        elif plain_suffix(file) in _TABLES:
            found.skip(file, f"has no header that names {' and '.join(languages)}; name it alone to use it")
        else:
            found.others.append(file)
    for family in families.values():
        source, target = sides(family, languages)
        if source and (target or (document_format(source) and not family[source].is_bare_bundle)):
            found.corpora.append(Corpus(source, target))
    used = {file for each in found.corpora for file in each.files}
    for file, own in unpaired.items():
        if file not in used:
            why = (
                "has no partner in the other language" if own else f"is not named as {' or '.join(languages)}"
            )
            found.skip(file, why)
    return found
