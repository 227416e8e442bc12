"""Using the phrase table on text with codes: help must call a button or a page what it is called."""

import re
from collections.abc import Container, Iterator

from ikki.text.normalising import normalise_source
from ikki.text.phrases import PhraseTable
from ikki.text.segments import Code, Kind, Origin, Segment, as_text, codes_of, has_letters, partners

_MOST_PARTS = 20  # of a label, with its tags
_ENDS_HEADWORD = re.compile(r":| [-–—:] ")


def whole_label(stretch: Segment, phrases: PhraseTable, given: Container[Code]) -> Segment | None:
    """The translation, inside any tags that stand round it all. The `given` codes must not be lost."""
    if len(stretch) > _MOST_PARTS:
        return None
    closings, depth = partners(stretch), 0
    while closings.get(depth) == len(stretch) - 1 - depth and not codes_of(stretch[depth:])[0].bracket:
        depth += 1
    inner = stretch[depth : len(stretch) - depth]
    found = phrases.get(normalise_source(as_text(inner)))
    if not found or any(code in given or not _is_wording(code) for code in codes_of(inner)):
        return None
    return [*stretch[:depth], found, *stretch[len(stretch) - depth :]]


def _is_wording(code: Code) -> bool:
    """A name such as AutoText, which a model would copy, or a bracket; and no glossary's term."""
    return code.origin is Origin.SOURCE and (code.kind is Kind.WORD or code.bracket)


def cite_labels(source: Segment, written: Segment, phrases: PhraseTable) -> None:
    """Replace the translation of each name that a pair of tags holds.

    A sentence's first word has a capital in any case, and `<b>Open</b> the file` needs the model's grammar.
    """
    named = {
        opening: found
        for at, opening, text in _held(source)
        if text.lstrip()[:1].isupper()
        and (has_letters(source[:at]) or _ENDS_HEADWORD.match(as_text(source[at + 2 : at + 4])))
        and (found := phrases.get(text.strip()))
    }
    for at, opening, _ in _held(written) if named else ():
        written[at] = named.get(opening, written[at])


def _held(segment: Segment) -> Iterator[tuple[int, Code, str]]:
    """Each text that a pair holds with no code in it, with its place and its opening."""
    for start, stop in partners(segment).items():
        if stop == start + 2 and isinstance(text := segment[start + 1], str):
            yield start + 1, codes_of(segment[start:stop])[0], text
