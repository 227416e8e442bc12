"""Finding the phrases for a model's phrase table: labels and titles, as whole lines and inside tags."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import regex

from ikki.corpus.cleaning import Pair
from ikki.corpus.copied_names import CopiedNames
from ikki.text.access_keys import split_label_end, take_key_off
from ikki.text.inline import Tagged, tagged_parts
from ikki.text.phrases import LONGEST, in_context
from ikki.text.segments import without_codes

# With no stop it is no sentence, and with no figure or sign it holds no placeholder.
_WORDS = r"\p{L}[\p{L}\p{M}]*+(?:(?:[-'’/・]|[,:]? | [-/] |…? – )[\p{L}\p{M}]++)*+"
_PHRASE = regex.compile(rf"{_WORDS}(?: ?\({_WORDS}\)| \[{_WORDS}\])?")
_MAY_HOLD_TAGS = re.compile(r"[<*`]|\]\(")
_MOST_COUNTED = 500_000  # phrases, which bounds the memory
_MOST_KEPT = 50_000  # which bounds the time to launch


_Held = tuple[tuple[str, str, str], str]  # a pair's text between its neighbours, and its translation


def learn_phrases(pairs: Iterable[Pair], tags: tuple[str, str]) -> dict[str, str]:
    """Each phrase's translation, if one was used more often than all the others together."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    alike: list[list[_Held]] = []
    names = CopiedNames()

    def count(entries: Iterable[Pair]) -> None:
        for source, target in entries:
            if source in counts or len(counts) < _MOST_COUNTED:
                counts[source][target] += 1

    for pair in pairs:
        if not _MAY_HOLD_TAGS.search(pair[0]):
            count(_label(*pair, tags))
            continue
        source, target = map(tagged_parts, pair)
        names.count(source, target)
        for group in _groups(source, target):
            if len(group) == 1:
                count(_entries(group[0], tags))
            elif len(alike) < _MOST_KEPT:
                alike.append(group)

    def is_known(each: _Held) -> bool:
        return any(target in counts.get(source, ()) for source, target in _label(each[0][1], each[1], tags))

    # Pairs that look alike may have swapped. But one cannot have, if all the others are in their places.
    for group in [group for group in alike if sum(map(is_known, group)) >= len(group) - 1]:
        count(entry for each in group for entry in _entries(each, tags))
    commonest = sorted(counts, key=lambda source: -counts[source].total())
    best = ((source, *counts[source].most_common(1)[0]) for source in commonest)
    return (
        dict([(a, b) for a, b, count in best if 2 * count > counts[a].total()][:_MOST_KEPT]) | names.entries()
    )


def _groups(source: Tagged, target: Tagged) -> Iterator[list[_Held]]:
    """The pairs of tags of each spelling, in order."""
    for spelling, found in source.items():
        if len(found) == len(written := target[spelling]):
            yield [(parts, text.strip()) for parts, (_, text, _) in zip(found, written, strict=True)]


def _entries(each: _Held, tags: tuple[str, str]) -> Iterator[Pair]:
    (before, held, after), written = each
    yield from _label(held, written, tags)
    key = in_context(before, held := held.strip(), after)
    if key and len(held) > 1 and _are_phrases(held, written.removesuffix("...").removesuffix("…")):
        yield key, written


def _label(source: str, target: str, tags: tuple[str, str]) -> Iterator[Pair]:
    if len(source) <= 2 * LONGEST:
        source, target = map(_bare, (source, target), tags)
        if not source[:1].islower() and _are_phrases(source, target):
            yield source, target


def _are_phrases(source: str, target: str) -> bool:
    return len(source) <= LONGEST and bool(_PHRASE.fullmatch(source) and _PHRASE.fullmatch(target))


def _bare(label: str, language: str) -> str:
    """Less its access key and its colon or dots, as a model is shown it."""
    return split_label_end(without_codes(take_key_off([label], language)))[0].strip()
