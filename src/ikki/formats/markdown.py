"""Markdown: CommonMark, with tables, footnotes, front matter and the callouts of site generators."""

import logging
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

from markdown_it.token import Token

from ikki.errors import IkkiError
from ikki.formats.job import Job, Unit, is_unchanged
from ikki.formats.markdown_inline import MAX_DEPTH, Inline, Parser
from ikki.formats.splicing import Edit, splice
from ikki.text.languages import is_language
from ikki.text.segments import LETTER, Segment, Translation, as_text

_FRONT_MATTER = re.compile(
    r"""(---|\+\+\+)[ \t]*\r?\n(?=\s*+(?:#.*\s++)*+[^\n:=]++[:=]|\s*+\1)"""
    r"(?:.*\n)*?(\1|\.\.\.)[ \t]*\r?(?:\n|\Z)"
)
_PROSE_KEYS = (
    "title",
    "subtitle",
    "description",
    "summary",
    "excerpt",
    "abstract",
    "sidebar_label",
    "linkTitle",
)
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n|\Z)")
# Lines of other dialects, each with a line of CommonMark that makes the same blocks of the same text.
_DIALECTS = {
    r"\[\^[^\]\s]++\]:[ \t]*+(.*)": r"-   \2",
    r"""(?:!!!|\?\?\?\+?|===) ++[\w -]*+(?:"(.*)")?[ \t]*""": r"-   # \2",
    r":::++ ?[\w-]*+(?:\[(.*)\]|\{.*\}| ++(.*))?[ \t]*": r"# \2\3",
    r"\$\$[ \t]*|\{%-? *(?:end)?highlight\b.*%\}[ \t]*": "~" * 20,
    r"\[!\w+\][ \t]*|\{%[^%]*+%\}[ \t]*|\{\{[<%][^{}]*+\}\}[ \t]*": "#",
    r"""import (?:.* from )?['"][^'"]*['"];?[ \t]*""": "#",
}
_DIALECT_LINES = [(re.compile(rf"([> \t]*+)(?:{line})"), rf"\1{like}") for line, like in _DIALECTS.items()]
_MAY_BE_DIALECT = re.compile(r"[> \t]*+(?:[\[!?=:${]|import )")
_TASK = re.compile(r"\[[ xX]\][ \t]+")
_ATTRIBUTES = re.compile(r"(?<!\s)\s*\{(?:[#.:]|/\*)[^{}]*+\}\Z")
_CELL = re.compile(r"(?:[^\\|]|\\\|?)*+")
_TAG = re.compile(r"<[^<>]*+>")
_DESCRIBED = re.compile(r"\b(?:alt|title)\s*=")

logger = logging.getLogger(__name__)


def _front_matter_edits(text: str, job: Job) -> list[Edit]:
    from ikki.formats.yaml import Reader

    reader = Reader(text, job.name, "")
    values = {key: each.forms[""] for key, each in (reader.root.children or {}).items() if "" in each.forms}

    def edits(key: str, segment: Segment) -> Iterator[Edit]:
        if as_text(segment) != as_text((value := values[key]).segment):
            yield value.start, value.end, reader.spelt(segment, value, value)

    def unit(key: str) -> Unit:
        return Unit(
            [values[key].segment],
            lambda done: edits(key, done[0].segment),
            line=reader.line(values[key].start),
            is_label=True,
        )

    is_labelled = "lang" in values and is_language(as_text(values["lang"].segment), job.source)
    labels = edits("lang", [job.target]) if is_labelled else ()
    return [*job.edits(unit(key) for key in values if key in _PROSE_KEYS), *labels]


def _as_commonmark(line: str) -> str:
    for pattern, like in _DIALECT_LINES if _MAY_BE_DIALECT.match(line) else ():
        if found := pattern.fullmatch(line):
            return found.expand(like)
    return line


class _Page:
    def __init__(self, text: str, start: int, job: Job) -> None:
        self._text, self._job, self._parser = text, job, Parser()
        lines = _LINE.findall(text, start)
        self._starts = list(accumulate(map(len, lines), initial=start))
        self._lines = [line.rstrip("\r\n") for line in lines]
        self._first_line = text.count("\n", 0, start) + 1
        self._links: dict[str, Any] = {}

    def units(self) -> Iterator[Unit]:
        tokens = self._parser.parse("\n".join(map(_as_commonmark, self._lines)), self._links)
        cells: Iterator[tuple[int, str]] = iter(())
        for index, token in enumerate(tokens):
            if not token.map:
                continue
            line = token.map[0]
            if token.level >= MAX_DEPTH - 1:
                where = f"{self._job.name}, line {self._first_line + line}"
                raise IkkiError(f"{where}: blocks are nested to a depth of over {MAX_DEPTH}")
            if token.type == "tr_open":
                cells = self._cells(line, tokens[index + 2].content)
            elif token.type == "html_block":
                yield from self._html_units(token, *token.map)
            elif token.type == "inline" and tokens[index - 1].type in ("th_open", "td_open"):
                start, content = next(cells, (0, ""))
                units = self._units(content, [start], line, in_table=True)
                yield from (replace(each, is_label=True) for each in units)
            elif token.type == "inline" and token.content:
                units = self._units(token.content, self._places(token.content, line), line)
                yield from (
                    replace(each, is_label=tokens[index - 1].type == "heading_open") for each in units
                )

    def _places(self, content: str, first: int) -> list[int]:
        """Where each line of a block's content would start in the file, were none of its tabs expanded."""
        places = []
        for number, line in enumerate(content.split("\n"), first):
            bare = line.lstrip(" \t")
            places.append(self._starts[number] + self._lines[number].rfind(bare) - len(line) + len(bare))
        return places

    def _cells(self, number: int, first: str) -> Iterator[tuple[int, str]]:
        line = self._lines[number]
        place = len(line) - len(line.lstrip("> \t"))
        if line.startswith("|", place):
            place += 1
        else:  # a list's mark may stand before it
            place = max(line.find(first.replace("|", "\\|")), 0)
        while place < len(line) and (cell := _CELL.match(line, place)):
            yield self._starts[number] + cell.end() - len(cell[0].lstrip()), cell[0].strip()
            place = cell.end() + 1

    def _units(self, content: str, places: list[int], line: int, in_table: bool = False) -> Iterator[Unit]:
        if not LETTER.search(content):
            return
        offsets = list(accumulate((len(each) + 1 for each in content.split("\n")), initial=0))
        skipped = task.end() if (task := _TASK.match(content)) else 0
        content = (_ATTRIBUTES.sub("", content) if content.endswith("}") else content)[skipped:]

        def place(offset: int) -> int:
            index = bisect_right(offsets, offset + skipped) - 1
            return places[index] + offset + skipped - offsets[index]

        inline = Inline(
            content, lambda start, end: self._text[place(start) : place(end)], self._parser, self._links
        )

        def write(translations: list[Translation]) -> Iterator[Edit]:
            if is_unchanged(inline.segment, translations[0]):
                return
            if (written := inline.spelt(translations[0].segment)) is None:
                where = self._job.name, self._first_line + line
                logger.warning(
                    "review %s, line %d: its translation would break the markup, so it is left untranslated",
                    *where,
                )
            else:
                yield (
                    place(0),
                    place(len(content)),
                    re.sub(r"(?<!\\)\|", r"\|", written) if in_table else written,
                )

        yield Unit([inline.segment], write, line=self._first_line + line)

    def _html_units(self, token: Token, first: int, stop: int) -> Iterator[Unit]:
        start, end = self._places(token.content.split("\n")[0], first)[0], self._starts[stop]
        start = max(start, self._starts[first])
        is_quoted = ">" in self._text[self._starts[first] : start] and stop - first > 1
        if is_quoted or not (LETTER.search(_TAG.sub("", token.content)) or _DESCRIBED.search(token.content)):
            return
        from ikki.formats import html

        def moved(unit: Unit, translations: list[Translation]) -> Iterator[Edit]:
            return ((start + begin, start + until, text) for begin, until, text in unit.write(translations))

        for unit in html.units(self._text[start:end], self._job.source):
            yield replace(unit, write=partial(moved, unit), line=self._first_line + first)


def translate(text: str, job: Job) -> str:
    front = _FRONT_MATTER.match(text)
    edits = _front_matter_edits(text[: front.start(2)], job) if front and front[1] == "---" else []
    written = splice(text, edits + job.edits(_Page(text, front.end() if front else 0, job).units()))
    if not front and _FRONT_MATTER.match(written):  # a new colon has made an opening rule look like its fence
        return ("\r\n" if "\r\n" in text else "\n") + written
    return written
