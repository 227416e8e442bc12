"""Finding the phrases for a model's phrase table: labels and titles, as whole lines and inside tags."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import regex

from ikki.corpus.cleaning import Pair
from ikki.text.access_keys import split_label_end, take_key_off
from ikki.text.inline import tagged_text
from ikki.text.phrases import LONGEST
from ikki.text.segments import without_codes

# With no stop it is no sentence, and with no figure or sign it holds no placeholder.
_WORDS = r"\p{L}[\p{L}\p{M}]*+(?:(?:[-'’/・]|[,:]? | [-/] |…? – )[\p{L}\p{M}]++)*+"
_PHRASE = regex.compile(rf"{_WORDS}(?: ?\({_WORDS}\)| \[{_WORDS}\])?")
_MAY_HOLD_TAGS = re.compile(r"[<*`]|\]\(")
_MOST_COUNTED = 500_000  # phrases, which bounds the memory
_MOST_KEPT = 50_000  # which bounds the time to launch


def learn_phrases(pairs: Iterable[Pair], tags: tuple[str, str]) -> dict[str, str]:
    """Each phrase's translation, if one was used more often than all the others together."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        for sides in _candidates(*pair):
            source, target = map(_bare, sides, tags)
            is_label = len(source) <= LONGEST and not source[:1].islower()
            has_room = source in counts or len(counts) < _MOST_COUNTED
            if is_label and has_room and _PHRASE.fullmatch(source) and _PHRASE.fullmatch(target):
                counts[source][target] += 1
    commonest = sorted(counts, key=lambda source: -counts[source].total())
    best = ((source, *counts[source].most_common(1)[0]) for source in commonest)
    return dict([(a, b) for a, b, count in best if 2 * count > counts[a].total()][:_MOST_KEPT])


def _candidates(source: str, target: str) -> Iterator[Pair]:
    if _MAY_HOLD_TAGS.search(source):
        translated = tagged_text(target)
        for spelling, held in tagged_text(source).items():
            if len(held) == len(translated[spelling]) == 1:  # two pairs that look alike may have swapped
                yield held[0], translated[spelling][0]
    elif len(source) <= 2 * LONGEST:
        yield source, target


def _bare(label: str, language: str) -> str:
    """Less its access key and its colon or dots, as a model is shown it."""
    return split_label_end(without_codes(take_key_off([label], language)))[0].strip()
