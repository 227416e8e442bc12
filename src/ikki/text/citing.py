"""Using the phrase table on text with codes: help must call a button or a page what it is called."""

import re
from collections.abc import Callable, Container, Iterable, Iterator

from ikki.text.normalising import normalise_source
from ikki.text.phrases import COPIED, NAME, PhraseTable, in_context, name_key
from ikki.text.segments import Code, Kind, Origin, Segment, as_text, codes_of, partners, without_codes

_MOST_PARTS = 20  # of a label, with its tags
_NEAR = 8  # parts on each side of a pair
_LOOKED_BACK = 40  # characters
_MID_SENTENCE = re.compile(r"[^\W\d_][^.!?。！？]*+$")
_ENDS_HEADWORD = re.compile(r":| [-–—:] ")


def whole_label(stretch: Segment, phrases: PhraseTable, given: Container[Code]) -> Segment | None:
    """The translation, inside any tags that stand round it all. The `given` codes must not be lost."""
    if len(stretch) > _MOST_PARTS:
        return None
    last = stretch[-1]
    if isinstance(last, str) and last.endswith(".") and not last.endswith("..."):  # a sentence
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


def with_names_copied(stretch: Segment, phrases: PhraseTable, is_common: Callable[[str], bool]) -> Segment:
    """A word becomes a code in tags whose words translators copy, such as a parameter's `*name*`."""
    parts = list(stretch)
    for at in range(1, len(parts) - 1):
        word = parts[at]
        if isinstance(word, str) and NAME.fullmatch(word):
            opening, closing = parts[at - 1], parts[at + 1]
            if isinstance(opening, Code) and isinstance(closing, Code) and opening.kind is Kind.OPENING:
                tags = opening.text + closing.text
                if phrases.get(name_key(tags)):
                    habit = phrases.get(name_key(tags, word))
                    parts[at] = Code(word) if habit == COPIED or not (habit or is_common(word)) else word
    return parts


def cite_labels(
    source: Segment, written: Iterable[Segment], phrases: PhraseTable, given: Container[Code]
) -> None:
    """In each sentence that is `written`, replace the translation of a name that a pair of tags holds."""
    named = {}
    for start, stop in _short_pairs(source):
        codes = codes_of(held := source[start + 1 : stop])
        if any(code in given or not _is_wording(code) for code in codes):
            continue
        label, before = normalise_source(as_text(held)), source[max(start - _NEAR, 0) : start]
        after = as_text(source[stop + 1 : stop + _NEAR])
        found = phrases.get(in_context(as_text(before), label, after))
        # Elsewhere, a name such as CellValue may be a program's.
        if not found and not codes and _is_name(label, before, after):
            found = phrases.get(label)
        if found:
            named[source[start]] = found, set(codes)
    for sentence in written if named else ():
        for start, stop in sorted(_short_pairs(sentence), reverse=True):
            found, codes_held = named.get(sentence[start], ("", None))
            if codes_held == set(codes_of(sentence[start + 1 : stop])):  # so that none is lost or doubled
                sentence[start + 1 : stop] = [found]


def _is_name(label: str, before: Segment, after: str) -> bool:
    """A sentence's first word has a capital in any case: `<b>Open</b> the file` names nothing."""
    is_inside = _MID_SENTENCE.search(without_codes(before)[-_LOOKED_BACK:])
    return label[:1].isupper() and bool(is_inside or _ENDS_HEADWORD.match(after))


def _short_pairs(segment: Segment) -> Iterator[tuple[int, int]]:
    for start, stop in partners(segment).items():
        if (
            stop - start <= _MOST_PARTS
            and isinstance(opening := segment[start], Code)
            and not opening.bracket
        ):
            yield start, stop
