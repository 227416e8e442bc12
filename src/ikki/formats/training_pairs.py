"""Lines to train on. A format's codes are spelt in a neutral syntax, in which training finds them again."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count

from ikki.errors import IkkiError
from ikki.formats.entries import Entry, comparable
from ikki.text.icu import Hash, Selectors, branches, has_argument
from ikki.text.normalising import tidy_spaces
from ikki.text.plurals import CATEGORIES, categories, general_category
from ikki.text.segments import Code, Kind, Origin, Segment, as_text, codes_of, partners, without_codes

Pair = tuple[str, str]

_SPELLINGS = {Kind.OPENING: "<g{}>", Kind.WORD: "{{{}}}", Kind.MARK: "<x{}/>"}


def _line(segment: Segment, numbers: Mapping[str, int]) -> str:
    openings = {closing: as_text([segment[opening]]) for opening, closing in partners(segment).items()}
    texts = []
    for index, part in enumerate(segment):
        if isinstance(part, str) or part.origin is not Origin.MARKUP:
            texts.append(as_text([part]))
        elif openings.get(index) in numbers:
            texts.append(f"</g{numbers[openings[index]]}>")
        elif part.kind in _SPELLINGS and part.text in numbers:
            texts.append(_SPELLINGS[part.kind].format(numbers[part.text]))
        elif part.kind is Kind.BOUNDARY:
            texts.append(" ")
    return tidy_spaces("".join(texts))


def coded_lines(source: Segment, target: Segment) -> Pair:
    """A pair is `<g1>…</g1>`, a word `{1}` and a mark `<x1/>`. A code that one side lacks is left out."""
    ours, theirs = (
        [code.text for code in codes_of(side) if code.origin is Origin.MARKUP and code.kind in _SPELLINGS]
        for side in (source, target or source)
    )
    shared, text = set(theirs), without_codes([*source, *target]) if ours else ""
    free = (number for number in count(1) if "{" not in text or f"{{{number}}}" not in text)
    numbers = dict(zip((code for code in dict.fromkeys(ours) if code in shared), free, strict=False))
    return _line(source, numbers), _line(target, numbers)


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


def _sentence(branch: Segment) -> str:
    return as_text(Code(f"{{{part.plural}}}") if isinstance(part, Hash) else part for part in branch).strip()


def sentence_pairs(pairs: Iterable[Pair], languages: tuple[str, str]) -> Iterator[Pair]:
    """An ICU message gives a pair for each branch. A faulty one counts as untranslated."""
    for pair in pairs:
        if not has_argument(list(pair)):
            yield pair
            continue
        try:
            sides = [{_taken(key): each for key, each in branches([side]).items()} for side in pair]
        except IkkiError:
            yield "", ""
            continue
        sources, targets = (_by_meaning(forms, languages, side) for side, forms in enumerate(sides))
        plain = targets.get((), [])  # a language with one category may have no plural at all
        for path, source in sources.items():
            target = targets.get(path, plain if set(path) == {"other"} else [])
            yield _sentence(source), _sentence(target)


def entry_pairs(entries: Iterable[Entry], languages: tuple[str, str]) -> Iterator[Pair]:
    for entry in entries:
        # A message that is no plural is its own general form.
        sources, targets = (
            _by_meaning(
                {tuple((name or "other").split(".")): each for name, each in forms.items()}, languages, side
            )
            for side, forms in enumerate([entry.forms, entry.target_forms if entry.finished else {}])
        )
        for path, source in sources.items():
            yield coded_lines(comparable(source), comparable(targets.get(path, [])))
