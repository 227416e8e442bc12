"""The recipe's corpus entries, and how each is read."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, PositiveInt, model_validator

from ikki.corpus.locations import CorpusFile, Packed, fetched
from ikki.errors import IkkiError
from ikki.files import sha256
from ikki.formats.recognising import KEYED, document_format
from ikki.formats.table import Table
from ikki.formats.training_text import document_lines, document_pairs
from ikki.japanese.analysis import Analysis
from ikki.japanese.sources import analyse, annotation_format
from ikki.localise.pairs import is_trusted
from ikki.localise.record import Note, Records, digest
from ikki.settings import Settings
from ikki.text.lines import check_aligned, check_encoding, plain_suffix, read_lines

Item = TypeVar("Item")


def _line_range(written: str) -> tuple[int, int | None]:
    """`"3-5"` is the slice 2:5."""
    found = re.fullmatch(r"\s*(\d+)\s*-\s*(\d*)\s*", written)
    if not found or int(found[1]) < 1 or (found[2] and int(found[2]) < int(found[1])):
        raise ValueError('write a range of lines, counted from 1, as "1-3000" or "3001-"')
    return int(found[1]) - 1, int(found[2]) if found[2] else None


def _check_range(written: Any) -> Any:
    _line_range(str(written))
    return written


def _check_encoding(encoding: str) -> str:
    check_encoding(encoding)
    return encoding


Encoding = Annotated[str, AfterValidator(_check_encoding)]


def _notes(paths: dict[str, Path]) -> dict[str, Note]:
    """A keyed file does not mark what ikki wrote in it, so its record must say."""
    is_keyed = "target" in paths and document_format(paths["target"]) in KEYED
    return Records().notes(paths["target"]) if is_keyed else {}


class Entry(Settings):
    lines: Annotated[str, BeforeValidator(_check_range)] = "1-"
    encoding: Encoding | None = None

    @property
    def paths(self) -> dict[str, Path]:
        """Its files by key, downloaded and unpacked if need be."""
        return {key: fetched(value) for key, value in self if isinstance(value, Path | Packed)}

    def fingerprint(self) -> dict[str, Any]:
        """The entry with each file's contents in place of its name, and the ending that gives its format."""
        paths = self.paths
        ending = plain_suffix(paths["file"]) if "file" in paths else None
        contents = {key: sha256(path) for key, path in paths.items()}
        if notes := _notes(paths):
            contents["record"] = digest(ascii(notes).encode())
        return dict(self) | contents | {"ending": ending}

    def _select(self, items: Iterator[Item], path: Path) -> Iterator[Item]:
        start, stop = _line_range(self.lines)
        count = 0
        for count, item in enumerate(islice(items, stop), 1):
            if count > start:
                yield item
        if count == 0:
            raise IkkiError(f"{path} is empty")
        if count < (stop or start + 1):
            raise IkkiError(f'{path} has {count} lines, too few for `lines = "{self.lines}"`')


class MonolingualEntry(Entry):
    file: CorpusFile

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, written: Any) -> Any:
        return {"file": written} if isinstance(written, str) else written

    def read(self, tag: str, encoding: str, is_source: bool = True) -> Iterator[Analysis]:
        """Sentences with the bunsetsu of a KNP or CoNLL-U file, or else with no marks.

        Of a bilingual file, they are the source's messages or the finished translations.
        """
        path, encoding = self.paths["file"], self.encoding or encoding
        if annotation := annotation_format(path):
            return self._select(analyse(read_lines(path, encoding), annotation, str(path)), path)
        lines = document_lines(path, tag, encoding, is_source) or read_lines(path, encoding)
        return self._select((Analysis(line, []) for line in lines), path)


class ParallelEntry(Entry):
    source: CorpusFile | None = None
    target: CorpusFile | None = None
    file: CorpusFile | None = None
    columns: tuple[PositiveInt, PositiveInt] | None = None
    header: bool | None = None
    quoted: bool | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.source is None, self.target is None) != (self.file is not None,) * 2:
            raise ValueError("give either `source` and `target`, or one `file` that holds both")
        if self.file is None and (self.columns, self.header, self.quoted) != (None, None, None):
            raise ValueError("`columns`, `header` and `quoted` go with `file`")
        return self

    @property
    def name(self) -> str:
        return " and ".join(map(str, self.paths.values()))

    def read(self, tags: tuple[str, str], encoding: str) -> Iterator[tuple[str, str]]:
        encoding, paths = self.encoding or encoding, self.paths
        if file := paths.get("file"):
            table = Table(file, tags, encoding, self.columns, self.header, self.quoted)
            return self._select(document_pairs(file, tags, encoding) or table.pairs(), file)
        counts = partial(is_trusted, _notes(paths))
        if keyed := document_pairs(paths["source"], tags, encoding, paths["target"], counts):
            return self._select(keyed, paths["source"])
        check_aligned({path: sum(1 for _ in read_lines(path, encoding)) for path in paths.values()})
        pairs = zip(read_lines(paths["source"], encoding), read_lines(paths["target"], encoding), strict=True)
        return self._select(pairs, paths["source"])
