"""Made-up slots, for a corpus that has too few codes of its own to teach a model to carry them."""

import random
from itertools import pairwise

from ikki.corpus.cleaning import Pair
from ikki.corpus.dictionary import WORD
from ikki.corpus.matching import Dictionary
from ikki.text.number_words import ENGLISH
from ikki.text.segments import Code, Kind
from ikki.text.slots import Slots

Place = tuple[int, int]  # of a word in its sentence
Edit = tuple[int, int, str]  # what replaces a stretch of a sentence

_NAME, _NUMBER = Code("name"), Code("100")
_TAGS = Code("<", Kind.OPENING), Code(">", Kind.CLOSING)
_STYLES = {
    (_NAME,): 10,
    (_NUMBER,): 1,
    _TAGS: 6,
    (Code("*", Kind.MARK),): 2,
    (Code("()", Kind.MARK, bracket=True),): 1,
}


def with_invented_slots(pair: Pair, dictionary: Dictionary, slots: Slots, draw: random.Random) -> Pair | None:
    """Aligned words give way to word slots, or gain a mark after them, or tags around them."""
    aligned = sorted(_aligned_words(pair, dictionary, draw)[: draw.choice((1, 2, 2, 3, 4))])
    edits: tuple[list[Edit], list[Edit]] = [], []
    words = [[side[slice(*place)] for side, place in zip(pair, both, strict=True)] for both in aligned]
    styles = [
        (_NUMBER,) if any(word.lower() in ENGLISH for word in both) else style
        for both, style in zip(
            words, draw.choices([*_STYLES], [*_STYLES.values()], k=len(words)), strict=True
        )
    ]
    given = iter(slots.assign(code for style in styles for code in style))
    for places, both, style in zip(aligned, words, styles, strict=True):
        *opening, last = (next(given) for _ in style)
        for made, place, word in zip(edits, places, both, strict=True):
            made.append((*place, last if style[0].kind is Kind.WORD else "".join([*opening, word, last])))
    return (_edited(pair[0], edits[0]), _edited(pair[1], edits[1])) if aligned else None


def _aligned_words(pair: Pair, dictionary: Dictionary, draw: random.Random) -> list[tuple[Place, Place]]:
    """In a random order that favours rare words, since frequent ones are mostly grammar."""
    places: tuple[dict[str, list[Place]], ...] = {}, {}
    for side, found in zip(pair, places, strict=True):
        for word in WORD.finditer(side):
            found.setdefault(word[0], []).append(word.span())
    aligned = [
        (draw.expovariate(1) * dictionary[word][1] ** 0.5, here[0], there[0])
        for word, here in places[0].items()
        if word in dictionary and len(here) == len(there := places[1].get(dictionary[word][0], [])) == 1
    ]
    return [(here, there) for _, here, there in sorted(aligned)]


def _edited(text: str, edits: list[Edit]) -> str:
    bounded = [(0, 0, ""), *sorted(edits), (len(text), len(text), "")]
    return "".join(text[done:start] + new for (_, done, _), (start, _, new) in pairwise(bounded))
