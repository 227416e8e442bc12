"""A memory's units in SQLite. A large memory's index is kept in the cache, until one of its files changes."""

import hashlib
import json
import logging
import os
import re
import sqlite3
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice, pairwise
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from ikki.errors import IkkiError
from ikki.files import replacing
from ikki.localise.pairs import Pair
from ikki.localise.substituting import Shapes
from ikki.text.segments import STAND_IN, Code, Kind, Origin, Segment, codes_of, flatten, unflatten

_VERSION = 1  # raise it when a unit would be read or keyed differently
_CACHED_FROM_BYTES = 500_000  # a smaller memory is read anew each time
_BATCH = 10_000
_MOST_MATCHES = {"exact": 200, "shape": 8}  # each of the second sort must be parsed and fitted
_MOST_WITH_BIGRAM = 100
_MOST_BIGRAMS = 40
_TOGETHER = 4
_NEAR_CANDIDATES = 40
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE about (stamp TEXT);
    CREATE TABLE units (source TEXT, target TEXT, places TEXT, context TEXT, form TEXT, exact INT, shape INT);
    CREATE VIRTUAL TABLE bigrams USING fts5(text, content='', detail=none, columnsize=0, tokenize=ascii);
    INSERT INTO bigrams (bigrams, rank) VALUES ('hashsize', 32000000);
"""
_INDEXES = """
    CREATE INDEX by_exact ON units (exact, form, context) WHERE exact IS NOT NULL;
    CREATE INDEX by_shape ON units (shape, form, context) WHERE shape IS NOT NULL;
"""
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff"
_STEM = re.compile(rf"[{_UNSPACED}]|(?<![^\W\d_{_UNSPACED}])[^\W\d_{_UNSPACED}]{{1,5}}")
_SPACES = re.compile(r"[ \r]+(?=[ \n])")

logger = logging.getLogger(__name__)


class Unit(NamedTuple):
    """Both texts have a stand-in for each of the file format's codes."""

    source: str
    target: str
    places: str  # as JSON: for each code of the target, which of the source's it is
    context: str

    def segments(self) -> tuple[Segment, Segment]:
        codes = [Code("", Kind(sign), Origin.MARKUP) for sign in STAND_IN.findall(self.source)]
        placed = [codes[place] for place in json.loads(self.places)] if codes else []
        return unflatten(self.source, codes), unflatten(self.target, placed)


def exact_form(flattened: str) -> str:
    text = unicodedata.normalize("NFC", flattened.strip())
    return _SPACES.sub("", text) if "  " in text or "\n" in text else text


def _hashed(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _bigrams(text: str) -> list[str]:
    """Of the first letters of words, or of characters where words have no spaces. A digit joins the two."""
    return list(map("0".join, pairwise(["", *_STEM.findall(text.lower()), ""])))


def _places(source: list[Code], target: list[Code]) -> list[int] | None:
    """None unless the target has the source's codes. It may leave out a placeholder, as a singular may."""
    unused: defaultdict[tuple[Kind, str], list[int]] = defaultdict(list)
    for place, code in reversed(list(enumerate(source))):
        unused[code.kind, code.text].append(place)
    places = [same.pop() if (same := unused[code.kind, code.text]) else -1 for code in target]
    left = sorted(place for each in unused.values() for place in each)
    for number, code in enumerate(target):
        if places[number] < 0:  # written otherwise, as a tag with a translated title is
            alike = [place for place in left if source[place].kind is code.kind]
            if len(alike) != 1:
                return None
            places[number] = left.pop(left.index(alike[0]))
    return places if all(source[place].kind is Kind.WORD for place in left) else None


def _rows(pairs: Iterable[Pair], shapes: Shapes) -> Iterator[tuple[str | int | None, ...]]:
    for pair in pairs:
        (source, codes), target = flatten(pair.source), flatten(pair.target)[0]
        placed = codes_of(pair.target)
        if len(STAND_IN.findall(source + target)) != len(codes) + len(placed):
            continue  # the text itself has such a character
        source, target = exact_form(source), target.strip()
        places = _places(codes, placed) if codes or placed else []
        if places is None:  # good only as a near match
            yield source, target, "", pair.context, pair.form, None, None
            continue
        shape = shapes(pair.source)
        keys = _hashed(source), _hashed(shape[0]) if shape else None
        yield source, target, json.dumps(places) if codes else "", pair.context, pair.form, *keys


def _fill(database: sqlite3.Connection, pairs: Iterable[Pair], shapes: Shapes, stamp: str) -> None:
    database.executescript(_SCHEMA)
    rows, count = _rows(pairs, shapes), 0
    while batch := list(islice(rows, _BATCH)):
        database.executemany("INSERT INTO units VALUES (?, ?, ?, ?, ?, ?, ?)", batch)
        words = ((count + n, " ".join(_bigrams(str(row[0])))) for n, row in enumerate(batch, 1))
        database.executemany("INSERT INTO bigrams (rowid, text) VALUES (?, ?)", words)
        count += len(batch)
    database.execute("INSERT INTO about VALUES (?)", [stamp])
    database.executescript(_INDEXES)


def _cache_file(name: str) -> Path:
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("IKKI_CACHE") or user_cache_path("ikki")) / "memories"
    return folder / f"{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}.sqlite"


def _opened(file: Path, stamp: str) -> sqlite3.Connection | None:
    """None if the index is missing, damaged or out of date."""
    with suppress(sqlite3.Error):
        uri = f"{file.absolute().as_uri()}?mode=ro&immutable=1"  # it is only ever replaced whole
        database = sqlite3.connect(uri, uri=True, check_same_thread=False)
        if database.execute("SELECT stamp FROM about").fetchone() == (stamp,):
            return database
        database.close()
    return None


def _cached(path: Path, file: Path, fill: Callable[[sqlite3.Connection], None]) -> None:
    logger.info("Indexing %s. Later runs will use this index, until the memory changes", path)
    file.parent.mkdir(0o700, parents=True, exist_ok=True)  # an index holds the memory's text
    with replacing(file) as temporary, closing(sqlite3.connect(temporary)) as database:
        fill(database)


class Index:
    """Of the memory at `paths`, whose pairs `read` takes from `files`. It is safe to use from threads."""

    def __init__(
        self,
        paths: Sequence[Path],
        files: Sequence[Path],
        read: Callable[[], Iterable[Pair]],
        languages: tuple[str, str],
        shapes: Shapes,
    ) -> None:
        statuses = {str(file.resolve()): file.stat() for file in files}
        states = [(name, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for name, each in statuses.items()]
        stamp = hashlib.sha256(ascii((_VERSION, languages, states)).encode()).hexdigest()

        def fill(database: sqlite3.Connection) -> None:
            _fill(database, read(), shapes, stamp)

        database = None
        if sum(each.st_size for each in statuses.values()) >= _CACHED_FROM_BYTES:
            file, path = _cache_file(f"{[each.resolve() for each in paths]} {languages}"), paths[0]
            try:
                if (database := _opened(file, stamp)) is None:
                    _cached(path, file, fill)
                    database = _opened(file, stamp)
            except (OSError, sqlite3.Error) as error:
                raise IkkiError(
                    f"cannot write the index of {path} in {file.parent}: {error}. "
                    "Name another folder in the variable IKKI_CACHE"
                ) from None
        if database is None:
            fill(database := sqlite3.connect(":memory:", check_same_thread=False))
        self._database, self._lock = database, Lock()
        self.size: int = database.execute("SELECT max(rowid) FROM units").fetchone()[0] or 0

    def matches(self, column: str, text: str, form: str, context: str | None) -> list[Unit]:
        """The distinct units whose exact form or shape hashes as `text` does, the latest first."""
        values = [_hashed(text), form, *([] if context is None else [context])]
        query = f"""
            SELECT max(number), source, target, places, context FROM (
                SELECT rowid AS number, * FROM units WHERE {column} = ? AND form = ?
                {"" if context is None else "AND context = ?"} ORDER BY context LIMIT {_MOST_MATCHES[column]}
            ) GROUP BY source, target, places, context = ''"""
        with self._lock:
            rows = self._database.execute(query, values).fetchall()
        return [Unit(*row[1:]) for row in sorted(rows, reverse=True)]

    def similar(self, text: str) -> list[Unit]:
        """Those that share the most bigrams with `text`. Common bigrams are looked for a few together."""
        votes: Counter[int] = Counter()
        query = f"SELECT rowid FROM bigrams WHERE bigrams MATCH ? LIMIT {_MOST_WITH_BIGRAM}"

        def vote(bigrams: list[str]) -> bool:
            """False if too many units have them for all to be counted."""
            found = [row for (row,) in self._database.execute(query, ['"{}"'.format('" "'.join(bigrams))])]
            is_whole = len(found) < _MOST_WITH_BIGRAM
            votes.update(found * (len(bigrams) + is_whole))
            return is_whole

        with self._lock:
            common = [
                each for each in list(dict.fromkeys(_bigrams(text)))[:_MOST_BIGRAMS] if not vote([each])
            ]
            for start in range(0, len(common) - 1, _TOGETHER):
                vote(common[start : start + _TOGETHER])
            best = ",".join(str(row) for row, _ in votes.most_common(_NEAR_CANDIDATES))
            rows = self._database.execute(
                f"SELECT source, target, places, context FROM units WHERE rowid IN ({best}) ORDER BY -rowid"
            )
            return [Unit(*row) for row in rows]
