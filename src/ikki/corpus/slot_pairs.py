"""Further training pairs, which teach a model to carry slots to the right place."""

import random
import re
from collections.abc import Iterator
from itertools import pairwise

from ikki.corpus.batches import Pairs
from ikki.corpus.cleaning import Pair
from ikki.corpus.lexicon import WORD, learn_lexicon
from ikki.text.codes import CodeFinder
from ikki.text.segments import Code, Kind, flatten
from ikki.text.slots import MARK_SLOTS, SLOT, WORD_SLOTS, SlotTokenizer, has_room, number_slots
from ikki.text.subwords import Tokenizer

_LEXICON_PAIRS = 50_000
_INVENTED_SHARE = 0.12
_FULL_WIDTH = str.maketrans(
    {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F) if chr(code).isalnum()}
)

Place = tuple[int, int]  # of a word in its sentence
Edit = tuple[int, int, str]  # what replaces a stretch of a sentence


def slot_pairs(
    pairs: Pairs, tokenizer: Tokenizer, languages: tuple[str, str], seed: int
) -> Iterator[tuple[list[int], list[int]]]:
    """Each pair whose own codes recur in its target, and a share of the rest with slots invented for it."""

    def text(index: int) -> Pair:
        return tokenizer.decode(pairs.source[index]), tokenizer.decode(pairs.target[index])

    draw, find_codes, slotted = random.Random(seed), CodeFinder(*languages), SlotTokenizer(tokenizer)
    lexicon = learn_lexicon(map(text, range(0, len(pairs), len(pairs) // _LEXICON_PAIRS + 1)))
    for pair in map(text, range(len(pairs))):
        if SLOT.search("".join(pair)):
            continue
        made = _with_own_codes(pair, find_codes, draw)
        if made is None and draw.random() < _INVENTED_SHARE:
            made = _with_invented_slots(pair, lexicon, draw)
        if made:
            yield slotted.encode(made[0]), slotted.encode(made[1])


def _free_slots(draw: random.Random) -> tuple[list[str], list[str]]:
    """Shuffled, so that a slot's number says nothing of its place."""
    return draw.sample(WORD_SLOTS, len(WORD_SLOTS)), draw.sample(MARK_SLOTS, len(MARK_SLOTS))


def _takes_slot(code: Code) -> bool:
    return not code.bracket and code.kind not in (Kind.BOUNDARY, Kind.ANCHOR)


def _with_own_codes(pair: Pair, find_codes: CodeFinder, draw: random.Random) -> Pair | None:
    found_codes = find_codes([pair[0]])
    if any(isinstance(part, Code) and part.kind is Kind.ACCESS_KEY for part in found_codes):
        return None
    source, codes = flatten(
        [part.text if isinstance(part, Code) and not _takes_slot(part) else part for part in found_codes]
    )
    if not codes or not has_room(source):
        return None
    source, target = number_slots(source, *_free_slots(draw)), pair[1].translate(_FULL_WIDTH)
    for slot, code in sorted(zip(SLOT.findall(source), codes, strict=True), key=lambda at: -len(at[1].text)):
        alone = rf"(?<![A-Za-z0-9]){re.escape(code.text)}(?![A-Za-z0-9])"
        target, found = re.subn(
            alone if code.kind is Kind.WORD else re.escape(code.text), slot, target, count=1
        )
        if not found:
            return None
    return source, target


def _aligned_words(
    pair: Pair, lexicon: dict[str, tuple[str, int]], draw: random.Random
) -> list[tuple[Place, Place]]:
    """In a random order that favours rare words, since frequent ones are mostly grammar."""
    places: tuple[dict[str, list[Place]], ...] = {}, {}
    for side, found in zip(pair, places, strict=True):
        for word in WORD.finditer(side):
            found.setdefault(word[0], []).append(word.span())
    aligned = [
        (draw.expovariate(1) * lexicon[word][1] ** 0.5, here[0], there[0])
        for word, here in places[0].items()
        if word in lexicon and len(here) == len(there := places[1].get(lexicon[word][0], [])) == 1
    ]
    return [(here, there) for _, here, there in sorted(aligned)]


def _with_invented_slots(pair: Pair, lexicon: dict[str, tuple[str, int]], draw: random.Random) -> Pair | None:
    """Aligned words give way to word slots, or gain a mark after them, or tags around them."""
    aligned = _aligned_words(pair, lexicon, draw)[: draw.choice((1, 2, 2, 3, 4))]
    words, marks = _free_slots(draw)
    edits: tuple[list[Edit], list[Edit]] = [], []
    for places in aligned:
        (style,) = draw.choices(("word", "tags", "mark"), (6, 3, 1))
        opening, closing = marks.pop() if style == "tags" else "", marks.pop() if style != "word" else ""
        slot = words.pop()
        for side, made, (start, stop) in zip(pair, edits, places, strict=True):
            made.append((start, stop, slot if style == "word" else opening + side[start:stop] + closing))
    return (_edited(pair[0], edits[0]), _edited(pair[1], edits[1])) if aligned else None


def _edited(text: str, edits: list[Edit]) -> str:
    bounded = [(0, 0, ""), *sorted(edits), (len(text), len(text), "")]
    return "".join(text[done:start] + new for (_, done, _), (start, _, new) in pairwise(bounded))
