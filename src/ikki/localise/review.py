"""The review queue: the lines that need a person, worst first, as CSV or as a web page."""

import csv
import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import IO, NamedTuple

from ikki.errors import IkkiError
from ikki.files import replacing
from ikki.text.segments import NearMatch

COLUMNS = (
    *("file", "line", "key", "source", "translation", "confidence", "origin", "reasons"),
    *("near_score", "near_source", "near_translation"),
)

_TEXTS = {COLUMNS.index(name) for name in COLUMNS if name not in ("line", "confidence", "near_score")}
# What a spreadsheet would run as a formula, or rewrite as a date or a number.
_NOT_TEXT = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]|(?!(?:0|[1-9]\d{0,14})$)\d[\d\s.,:/%eE-]*$")
_PAGE = """\
<!doctype html>
<html lang="en" data-ikki="review">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Review queue</title>
<style>
:root {{ color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }}
table {{ border-collapse: collapse; table-layout: fixed; width: 100% }}
th {{ background: Canvas; position: sticky; top: 0; text-align: start }}
th, td {{ border-bottom: 1px solid #8884; padding: .5em; vertical-align: top }}
td {{ overflow-wrap: anywhere; white-space: pre-wrap }}
small {{ display: block; opacity: .75 }}
.flagged {{ background: #e9a23b22 }}
</style>
<h1>Review queue</h1>
<p>{source} to {target}. Lines: {count:,}. With a reason for review: {flagged:,}. These come first, and then \
the least sure. Make corrections in the translated files.</p>
<table>
<thead><tr><th>Key<th>Source<th>Translation<th style="width: 6em">Confidence<th>Reasons<th>Near match</thead>
"""
_ROW = (
    "<tr{marked}><td>{key}<small>{place}</small><td lang={languages[0]} dir=auto>{source}"
    "<td lang={languages[1]} dir=auto>{translation}<td>{confidence}<small>{origin}</small><td>{reasons}"
    "<td dir=auto>{near_translation}<small>{near}</small></tr>\n"
)


class Row(NamedTuple):
    file: str
    line: int  # 0 if it is not known
    key: str
    source: str
    translation: str
    confidence: float | None  # a person's text has none
    origin: str
    reasons: Sequence[str]
    near_match: NearMatch | None = None

    def cells(self) -> list[str]:
        near = self.near_match
        return [
            *(self.file, str(self.line or ""), self.key, self.source, self.translation),
            "" if self.confidence is None else f"{self.confidence:.3f}",
            *(self.origin, "; ".join(self.reasons)),
            *((str(near.score), near.source, near.target) if near else ("", "", "")),
        ]


class Review:
    """Rows wait in a temporary database, so that memory does not grow with them."""

    def __init__(self, path: Path, languages: tuple[str, str]) -> None:
        self._path, self._languages = path, languages
        self._is_page = path.suffix.lower() in (".html", ".htm")
        if not self._is_page and path.suffix.lower() != ".csv":
            raise IkkiError(f"the name of a review queue must end in .csv or .html, and {path} does not")
        if not path.resolve().parent.is_dir():
            raise IkkiError(f"cannot write {path}: there is no folder {path.parent}")
        if path.exists() and not self._may_replace():
            raise IkkiError(f"{path} is not a review queue as ikki wrote it, so it stays; name another file")
        self._rows = sqlite3.connect("")
        self._rows.execute("CREATE TABLE rows (flagged INT, confidence REAL, cells TEXT)")

    def _may_replace(self) -> bool:
        with self._path.open("rb") as file:
            start = file.read(1_000).decode("utf-8-sig", errors="replace")
        header = start.partition("\n")[0].strip().replace('"', "")
        return not start or 'data-ikki="review"' in start or header == ",".join(COLUMNS)

    def is_at(self, path: Path) -> bool:
        return path.name == self._path.name and path.resolve() == self._path.resolve()

    def extend(self, rows: Iterable[Row]) -> None:
        values = ((bool(row.reasons), row.confidence or 0, json.dumps(row.cells())) for row in rows)
        self._rows.executemany("INSERT INTO rows VALUES (?, ?, ?)", values)

    def _sorted(self) -> Iterator[list[str]]:
        query = "SELECT cells FROM rows ORDER BY flagged DESC, confidence, rowid"
        return (json.loads(cells) for (cells,) in self._rows.execute(query))

    def write(self) -> None:
        encoding = "utf-8" if self._is_page else "utf-8-sig"  # Excel needs the mark
        with (
            replacing(self._path) as temporary,
            temporary.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
        ):
            (self._write_page if self._is_page else self._write_table)(file)
        self._rows.close()

    def _write_table(self, file: IO[str]) -> None:
        file.write(",".join(COLUMNS) + "\r\n")
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(
            [f"'{cell}" if n in _TEXTS and _NOT_TEXT.match(cell) else cell for n, cell in enumerate(cells)]
            for cells in self._sorted()
        )

    def _write_page(self, file: IO[str]) -> None:
        count, flagged = self._rows.execute("SELECT count(*), total(flagged) FROM rows").fetchone()
        source, target = languages = list(map(escape, self._languages))
        file.write(_PAGE.format(source=source, target=target, count=count, flagged=int(flagged)))
        for cells in self._sorted():
            row = dict(zip(COLUMNS, map(escape, cells), strict=True))
            place = ":".join(filter(None, [row["file"], row["line"]]))
            near = row["near_score"] and f"{row['near_score']}%: {row['near_source']}"
            marked = " class=flagged" if row["reasons"] else ""
            file.write(_ROW.format(place=place, near=near, marked=marked, languages=languages, **row))
        file.write("</table>\n")
