"""HTML pages, fragments and templates."""

import html
import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from w3lib.encoding import html_body_declared_encoding

from ikki.formats.html_runs import Run, RunReader
from ikki.formats.html_tokens import Attribute, attributes, tokens
from ikki.formats.inline import markup, unwrapped
from ikki.formats.job import Job, Unit, is_unchanged
from ikki.formats.splicing import Edit, escaped, line_counter, spellings, splice
from ikki.formats.xml import declare_utf8 as declare_utf8_xml
from ikki.text.languages import same_language
from ikki.text.segments import Code, Kind, Segment, Translation, joined
from ikki.text.templates import TEMPLATE, has_blocks, is_logic

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_QUOTES = {'"': "&quot;", "'": "&#39;"}
_TEMPLATE = re.compile(f"({TEMPLATE})", re.VERBOSE)
_CHARSET = re.compile(r"""(?i)charset\s*=\s*['"]?([\w.:-]+)""")


def _attribute_segment(attribute: Attribute, among_blocks: bool) -> Segment:
    parts = _TEMPLATE.split(attribute.written)
    return joined(
        markup(part, Kind.BOUNDARY if is_logic(part, among_blocks) else Kind.WORD)
        if index % 2
        else html.unescape(part)
        for index, part in enumerate(parts)
    )


def _attribute_edit(attribute: Attribute, translation: Segment) -> Edit:
    quote = attribute.quote or '"'
    escapes = _ESCAPES | {quote: _QUOTES[quote]} | spellings(attribute.written)
    return attribute.start, attribute.end, quote + escaped(translation, escapes) + quote


def _unit(text: str, run: Run, among_blocks: bool, line: int) -> Unit:
    parts = run.parts
    places = {part: place for part, place in zip(parts, run.ranges, strict=True) if isinstance(part, Code)}
    segments = [unwrapped(parts), *(_attribute_segment(each, among_blocks) for each in run.attributes)]

    def write(translations: list[Translation]) -> list[Edit]:
        changed = zip(run.attributes, segments[1:], translations[1:], strict=True)
        edits = sorted(
            _attribute_edit(at, new.segment) for at, old, new in changed if not is_unchanged(old, new)
        )
        if is_unchanged(segments[0], translations[0]):
            return edits

        def with_attributes(part: str | Code) -> str | Code:
            if isinstance(part, str) or part not in places:
                return part
            start, end = places[part]
            inside = edits[bisect_left(edits, (start,)) : bisect_left(edits, (end,))]
            return replace(part, text=splice(text, inside, start, end))

        source = "".join(
            text[a:b] for part, (a, b) in zip(parts, run.ranges, strict=True) if isinstance(part, str)
        )
        escapes = _ESCAPES | ({">": ">"} if ">" in source else {}) | spellings(source)
        written = escaped(list(map(with_attributes, translations[0].segment)), escapes)
        return [(run.start, run.end, written), *(edit for edit in edits if edit[0] >= run.end)]

    return Unit(segments, write, line=line, is_label=run.is_label)


def _relabelled(text: str, job: Job) -> Iterator[Edit]:
    reader = RunReader(text, job.source)
    deque(reader.runs(), maxlen=0)
    for label in reader.labels:
        if re.fullmatch(r"[\w-]+", label.value) and not same_language(label.value, job.target):
            yield label.start, label.end, label.quote + job.target + label.quote
    root = next((tag for tag in tokens(text) if tag.kind == "start"), None)
    if root and root.name == "html" and "lang" not in attributes(text, root):
        yield root.start + len("<html"), root.start + len("<html"), f' lang="{job.target}"'


def declared_encoding(content: bytes) -> str | None:
    declared = html_body_declared_encoding(content)
    return "utf-8" if declared and declared.startswith("utf-16") else declared  # as the HTML standard says


def declare_utf8(text: str) -> str:
    edits = []
    for tag in (tag for tag in tokens(text) if tag.kind == "start" and tag.name == "meta"):
        found = attributes(text, tag)
        if (label := found.get("charset")) and label.value.lower() != "utf-8" and "{" not in label.value:
            edits.append((label.start, label.end, f"{label.quote}utf-8{label.quote}"))
        elif "http-equiv" in found and (label := found.get("content")):
            names = _CHARSET.finditer(text, label.start, label.end)
            edits += [(*name.span(1), "utf-8") for name in names if name[1].lower() != "utf-8"]
    return declare_utf8_xml(splice(text, edits))


def units(text: str, language: str) -> Iterator[Unit]:
    among_blocks = has_blocks(text)
    line_of = line_counter(text)
    return (_unit(text, run, among_blocks, line_of(run.start)) for run in RunReader(text, language).runs())


def translate(text: str, job: Job) -> str:
    if not (edits := job.edits(units(text, job.source))):
        return text
    translated = splice(text, edits)
    return splice(translated, _relabelled(translated, job))
