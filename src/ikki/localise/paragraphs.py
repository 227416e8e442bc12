"""Pairing the paragraphs of a document with those of its translation, for `ikki check`."""

import logging
from collections import Counter
from itertools import pairwise
from pathlib import Path

from ikki.errors import IkkiError
from ikki.formats.decoding import read_document
from ikki.formats.documents import translate_document
from ikki.formats.entries import Entry
from ikki.formats.job import Job, Unit
from ikki.localise.placeholders import with_placeholders
from ikki.text.lines import read_lines
from ikki.text.segments import Code, Origin, Segment, Translation, codes_of, has_letters, joined

logger = logging.getLogger(__name__)


def aligned(
    form: str | None, source: Path, target: Path, languages: tuple[str, str], encoding: str | None
) -> list[Entry]:
    """A document has no keys. Its paragraphs go by their places or, if their counts differ, codes."""
    ours, theirs = (
        _paragraphs(form, source, languages[0], encoding),
        _paragraphs(form, target, languages[1], encoding),
    )
    if len(ours) != len(theirs) and not form:
        raise IkkiError(f"{target} has {len(theirs)} lines, and must match {source}, which has {len(ours)}")
    blocks = [(n, n + 1, n, n + 1) for n in range(len(ours))]
    if len(ours) != len(theirs):
        logger.warning(
            "%s has %d paragraphs and its source has %d, so they are checked in groups",
            target,
            len(theirs),
            len(ours),
        )
        blocks = _groups([each for _, each in ours], [each for _, each in theirs])
    entries = []
    for a, b, c, d in blocks:
        texts = [
            joined(part for _, each in side for part in [*each, "\n"]) for side in (ours[a:b], theirs[c:d])
        ]
        forms = [{"": text} if has_letters(text) or codes_of(text) else {} for text in texts]
        entries.append(
            Entry("", ours[a][0] if a < b else 1, forms[0], forms[1], theirs[c][0] if c < d else None)
        )
    return entries


def _paragraphs(
    form: str | None, path: Path, language: str, encoding: str | None
) -> list[tuple[int, Segment]]:
    if not form:
        return [(n, [line]) for n, line in enumerate(read_lines(path, encoding or "utf-8"), 1)]
    found: list[tuple[int, Segment]] = []

    class Reading(Job):
        def check_source(self, declared: str | None) -> None:
            """Any language will do."""

        def translate_units(self, units: list[Unit]) -> list[Translation]:
            for unit in units:  # a Word file has no lines, so its paragraphs are counted
                found.extend((unit.line or len(found) + 1, segment) for segment in unit.segments)
            return [Translation([(segment, 1.0)]) for unit in units for segment in unit.segments]

    job = Reading(str(path), language or "en", language or "en", lambda _: [], only_reads=True)
    translate_document(form, read_document(path), job, encoding)
    if form == "docx":  # its runs are cut wherever an editor stopped typing
        return [
            (n, [p for p in each if not (isinstance(p, Code) and p.origin is Origin.MARKUP)])
            for n, each in found
        ]
    return found


def _groups(ours: list[Segment], theirs: list[Segment]) -> list[tuple[int, int, int, int]]:
    """Ranges that match. Each starts at two paragraphs that alone have the same codes."""

    def landmarks(paragraphs: list[Segment]) -> dict[frozenset[str], int]:
        signs = [frozenset(code.text for code in codes_of(with_placeholders(each))) for each in paragraphs]
        counts = Counter(signs)
        return {sign: place for place, sign in enumerate(signs) if sign and counts[sign] == 1}

    starts, others = [(0, 0)], landmarks(theirs)
    for sign, place in landmarks(ours).items():
        if place > starts[-1][0] and others.get(sign, 0) > starts[-1][1]:
            starts.append((place, others[sign]))
    return [(a, b, c, d) for (a, c), (b, d) in pairwise([*starts, (len(ours), len(theirs))])]
