"""New pairs from real ones, with a rare word and its translation in place of two others.

This is translation data augmentation (Fadaee et al., 2017). A model that meets a word in one or two
sentences learns those sentences by heart, and not the word.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from ikki.corpus.cleaning import Pair
from ikki.corpus.dictionary import WORD
from ikki.corpus.word_links import word_links

Context = tuple[str, str]  # on each side, the neighbour that tells a word's grammar

_TOKEN = regex.compile(
    r"\p{Han}+|[\p{Katakana}ー]+|\p{Hiragana}{1,3}|[\w--[\p{Han}\p{Katakana}\p{Hiragana}ー]]+|\S", regex.V1
)
_UNSPACED = regex.compile(r"[\p{Han}\p{Katakana}ー]")
_MOST_CELLS = 5_000_000  # bounds the aligner's time and memory; about 50,000 short pairs
_MOST_TOKENS = 60
_RARE = 30  # links of a source word
_TRUSTED = 3  # links between two words; one link alone is often wrong, so it is drawn less
_FEWEST_PLACES = 5


class _Place(NamedTuple):
    spans: tuple[tuple[int, int], tuple[int, int]]
    words: Pair
    context: Context


def substituted(pairs: Iterable[Pair], seed: int | str) -> Iterator[Pair]:
    """Without end, unless no rare word can be aligned. Each word is drawn about as often as any other."""
    frames, draw = _with_places(pairs), random.Random(seed)
    every = [(pair, places, place) for pair, places in frames for place in places]
    counts = Counter(place.words[0] for *_, place in every)
    rare: dict[Pair, list[_Place]] = defaultdict(list)
    alike, roughly_alike = defaultdict(list), defaultdict(list)
    for found in every:
        place = found[2]
        alike[place.context].append(found)
        roughly_alike[_rough(place.context)].append(found)
        if counts[place.words[0]] <= _RARE:
            rare[place.words].append(place)
    pool = [place for places in rare.values() for place in draw.sample(places, min(len(places), _TRUSTED))]
    fitting = defaultdict(list)
    for place in pool:
        fitting[place.context].append(place.words)
    while pool:
        _, words, context = draw.choice(pool)
        hosts = alike[context] if len(alike[context]) >= _FEWEST_PLACES else roughly_alike[_rough(context)]
        pair, places, chosen = draw.choice(hosts)
        others = (place for place in places if fitting[place.context] and draw.random() < 0.5)
        edits = {place: draw.choice(fitting[place.context]) for place in others} | {chosen: words}
        yield _edited(pair, edits, 0), _edited(pair, edits, 1)


def _with_places(pairs: Iterable[Pair]) -> list[tuple[Pair, list[_Place]]]:
    """Each pair, with the places of its aligned content words."""
    split, cells = [], 0
    for pair in pairs:
        source, target = (list(_TOKEN.finditer(side)) for side in pair)
        if max(len(source), len(target)) <= _MOST_TOKENS:
            split.append((pair, source, target))
            cells += len(source) * len(target)
        if cells > _MOST_CELLS:
            break
    words = [([each[0] for each in source], [each[0] for each in target]) for _, source, target in split]
    frames = []
    for (pair, source, target), sides, links in zip(split, words, word_links(words), strict=True):
        places = [
            _Place(
                (source[here].span(), target[there].span()),
                (source[here][0], target[there][0]),
                (_neighbour(sides[0], here), _neighbour(sides[1], there)),
            )
            for here, there in links
        ]
        frames.append((pair, [place for place in places if all(map(WORD.fullmatch, place.words))]))
    return frames


def _neighbour(words: list[str], at: int) -> str:
    """A Japanese word's particle or ending follows it. Elsewhere an article or a subject comes before."""
    if _UNSPACED.match(words[at]):
        return "after " + "".join(words[at + 1 : at + 2])[:2]
    return words[at - 1].lower() if at else ""


def _rough(context: Context) -> Context:
    """Of the words before, only whether there is one, which decides a capital letter."""
    source, target = (side if side.startswith("after ") or not side else "*" for side in context)
    return source, target


def _edited(pair: Pair, edits: dict[_Place, Pair], side: int) -> str:
    text = pair[side]
    for (start, end), word in sorted(
        ((at.spans[side], new[side]) for at, new in edits.items()), reverse=True
    ):
        text = text[:start] + word + text[end:]
    return text
