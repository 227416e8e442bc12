"""Pairs of sentences from a file's entries: one for each form of a plural that both languages have."""

from collections.abc import Iterable, Iterator, Mapping

from ikki.errors import IkkiError
from ikki.formats.entries import Entry, comparable
from ikki.text.icu import Selectors, branches
from ikki.text.normalising import tidy_spaces
from ikki.text.plurals import CATEGORIES, categories, general_category
from ikki.text.segments import Kind, Origin, Segment, as_text

SegmentPair = tuple[Segment, Segment]


def _meaning(name: str, names: Iterable[str], languages: tuple[str, str], side: int) -> str | None:
    """The same for two forms that translate each other. None for a category that only one language has."""
    if name not in CATEGORIES:
        return name
    general = general_category(languages[side])
    if name == (general if general in names else "other"):
        return "other"
    return "one" if name == "one" and all("one" in categories(tag) for tag in languages) else None


def _by_meaning(
    forms: Mapping[tuple[str, ...], Segment], languages: tuple[str, str], side: int
) -> dict[tuple[str | None, ...], Segment]:
    names = {name for path in forms for name in path}
    found = {tuple(_meaning(name, names, languages, side) for name in path): forms[path] for path in forms}
    return {path: segment for path, segment in found.items() if None not in path}


def _taken(selectors: Selectors) -> tuple[str, ...]:
    """In an order that does not depend on the language's. A select's `other` is no plural category."""
    return tuple(key if kind == "plural" else f"{name}:{key}" for name, kind, key in sorted(selectors))


def sentence_pairs(pair: SegmentPair, languages: tuple[str, str]) -> Iterator[SegmentPair]:
    """An ICU message gives its branches. Any other pair gives itself."""
    try:
        sides = [{_taken(key): each for key, each in branches(side).items()} for side in pair]
    except IkkiError:
        yield [], []
        return
    sources, targets = (_by_meaning(forms, languages, side) for side, forms in enumerate(sides))
    yield from ((source, targets.get(path, [])) for path, source in sources.items())


def entry_pairs(entries: Iterable[Entry], languages: tuple[str, str]) -> Iterator[SegmentPair]:
    for entry in entries:
        # A message that is no plural is its own general form.
        sources, targets = (
            _by_meaning(
                {tuple((name or "other").split(".")): each for name, each in forms.items()}, languages, side
            )
            for side, forms in enumerate([entry.forms, entry.target_forms if entry.finished else {}])
        )
        yield from ((comparable(each), comparable(targets.get(path, []))) for path, each in sources.items())


def plain_line(segment: Segment) -> str:
    """Less the format's own markup, as one line."""
    texts = (
        as_text([part])
        if isinstance(part, str) or part.origin is not Origin.MARKUP
        else " " * (part.kind is Kind.BOUNDARY)
        for part in segment
    )
    return tidy_spaces("".join(texts))
