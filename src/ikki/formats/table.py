"""Sentence pairs in a TSV or CSV file, as a spreadsheet or a corpus site saves them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import langcodes

from ikki.errors import IkkiError
from ikki.text.languages import base_language, is_language
from ikki.text.lines import MAX_LINE_CHARACTERS, read_lines

_SAMPLE_ROWS = 200
_SEPARATORS = "\t;,|"
_ROLES = {"source": 0, "src": 0, "original": 0, "target": 1, "tgt": 1, "trg": 1, "translation": 1, "term": 0}
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')

csv.field_size_limit(MAX_LINE_CHARACTERS)


@dataclass(frozen=True)
class Table:
    """Each setting left as None is read off the file, which is refused if it leaves any doubt."""

    path: Path
    languages: tuple[str, str]
    encoding: str = "utf-8"
    columns: tuple[int, int] | None = None  # source and target, counted from 1
    header: bool | None = None
    quoted: bool | None = None
    in_recipe: bool = True  # where those settings can be made

    def _doubt(self, fault: str, setting: str, edit: str) -> IkkiError:
        return IkkiError(f"{fault}. {setting if self.in_recipe else edit}")

    def pairs(self) -> Iterator[tuple[str, str]]:
        """Yield a pair for each row below the header. A missing cell is an empty string."""
        separator = self._find_separator()
        quoted = self.quoted if self.quoted is not None else separator != "\t" or self._looks_quoted()
        sample = list(islice(self._rows(separator, quoted), _SAMPLE_ROWS))
        # Rows above the first with two filled cells are titles.
        first = next((index for index, row in enumerate(sample) if sum(map(bool, row)) > 1), 0)
        named = self._named_columns(sample[first])
        start = first + (self.header if self.header is not None else named is not None)
        width = Counter(len(row) for row in sample[first:] if len(row) > 1).most_common(1)
        source, target = self._choose_columns(named, sample[start:])
        for number, row in islice(enumerate(self._rows(separator, quoted), 1), start, None):
            if width and any(row[width[0][0] :]) and self.columns is None and named is None:
                raise self._doubt(
                    f"{self.path}, row {number} has more cells than the others: one may hold the separator",
                    "Mend the row, or set `columns` to ignore the extra cells",
                    f"Mend the row, or {self._header_advice}",
                )
            cells = dict(enumerate(row))
            yield cells.get(source, ""), cells.get(target, "")

    def has_header(self) -> bool:
        """Whether one of its first rows names the two columns."""
        rows = islice(self._rows(self._find_separator(), quoted=True), 5)
        return any(self._named_columns(row) for row in rows)

    @property
    def _header_advice(self) -> str:
        return "add a first row that names two columns {} and {}".format(*self.languages)

    def _lines(self) -> Iterator[str]:
        return read_lines(self.path, self.encoding)

    def _rows(self, separator: str, quoted: bool) -> Iterator[list[str]]:
        """The rows that are not blank."""
        lines = (line.replace("\r", " ") + "\n" for line in self._lines())
        reader = csv.reader(
            lines,
            delimiter=separator,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        try:
            yield from (cells for row in reader if any(cells := [cell.strip() for cell in row]))
        except csv.Error as error:
            raise self._doubt(
                f"{self.path}, line {reader.line_num}: {error}",
                "If its quotation marks are plain text, set `quoted = false`",
                "Mend its quotation marks",
            ) from None

    def _find_separator(self) -> str:
        lines = [line.replace("\r", " ") for line in islice(filter(str.strip, self._lines()), _SAMPLE_ROWS)]
        for separator in _SEPARATORS:
            widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
            # Sentences hold commas, but not the same number each. They seldom hold tabs.
            agreeing = (
                sum("\t" in line for line in lines) if separator == "\t" else max(widths.values(), default=0)
            )
            if agreeing > len(lines) / 2:
                return separator
        raise IkkiError(
            f"{self.path} is not a table: most rows need two cells, separated by tabs, commas or semicolons"
        )

    def _looks_quoted(self) -> bool:
        """Spreadsheets wrap a cell that holds a quotation mark or a line break; corpus sites never do.

        csv.Sniffer cannot tell them apart: it takes any sentence in quotation marks for a quoted cell.
        """
        evidence, width = False, 2
        for line in self._lines():
            cells = line.split("\t")
            if any('"' in cell.rstrip('"') and '""' not in cell and cell[0] != '"' for cell in cells):
                return False
            wrapped = [cell for cell in cells if _QUOTED_CELL.fullmatch(cell)]
            evidence |= any('""' in cell[1:-1] for cell in wrapped)
            # A break within a cell leaves a short line, with half of a pair of quotation marks.
            width = max(width, len(cells))
            half_wrapped = cells[-1].startswith('"') or cells[0].endswith('"')
            evidence |= len(cells) < width and half_wrapped and line.count('"') % 2 == 1
        if evidence:
            return True
        cells = [
            cell
            for line in islice(self._lines(), _SAMPLE_ROWS)
            for cell in line.split("\t")
            if _is_text(cell)
        ]
        return sum(cell.startswith('"') for cell in cells) > 0.9 * len(cells)

    def _named_columns(self, row: list[str]) -> tuple[int, int] | None:
        """The columns that this row names, by language or by role, if it is a header."""
        sides: tuple[list[int], list[int]] = [], []
        for column, cell in enumerate(row):
            side = self._side_named(cell)
            if side is not None:
                sides[side].append(column)
        for tag, columns in zip(
            self.languages, sides, strict=True
        ):  # of pt-BR and pt-PT, the one that is named
            columns[:] = [
                each for each in columns if row[each].replace("_", "-").lower() == tag.lower()
            ] or columns
        return (sides[0][0], sides[1][0]) if len(sides[0]) == len(sides[1]) == 1 else None

    def _side_named(self, cell: str) -> int | None:
        name = re.sub(r"[ _-](text|sentence|term)$|^(text|sentence)[ _-]| *\(.*\)$", "", cell.casefold())
        for side, language in enumerate(self.languages):
            names = {
                langcodes.Language.get(base_language(language)).display_name(own).casefold()
                for own in ("en", *self.languages)
            }
            if name in names or (_is_language_code(name) and is_language(name, language)):
                return side
        return _ROLES.get(name)

    def _choose_columns(self, named: tuple[int, int] | None, rows: list[list[str]]) -> tuple[int, int]:
        width = max(map(len, rows), default=0)
        if self.columns is not None:
            if max(self.columns) > width:
                raise IkkiError(f"{self.path} has {width} columns, but `columns` is {list(self.columns)}")
            return self.columns[0] - 1, self.columns[1] - 1
        if named is not None:
            return named
        filled = Counter(column for row in rows for column, cell in enumerate(row) if _is_text(cell))
        text_columns = sorted(column for column, count in filled.items() if count > len(rows) / 2)
        if len(text_columns) != 2:
            raise self._doubt(
                f"cannot tell which of the {width} columns of {self.path} hold the source and the target",
                "Number them in the recipe, as in `columns = [2, 4]`",
                self._header_advice.capitalize(),
            )
        return text_columns[0], text_columns[1]


def _is_language_code(cell: str) -> bool:
    return (
        bool(re.fullmatch(r"[a-z]{2,3}([-_][a-z]{2,4})?", cell))
        and cell != "und"
        and langcodes.tag_is_valid(cell)
    )


def _is_text(cell: str) -> bool:
    return any(map(str.isalpha, cell))
