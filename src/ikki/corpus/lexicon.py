"""The lexicon that a model ships with: the target's words, and which pieces translate which.

`native/lexicon.c` reads a translation against it, to find made-up words, omissions and stutters.
"""

import math
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import accumulate, islice

import numpy as np
import regex

from ikki.corpus.alignment import learn_translation_table
from ikki.corpus.batches import Pairs
from ikki.corpus.doubling import doubling_arrays
from ikki.corpus.negation import negating_pieces
from ikki.text.negations import negating_words
from ikki.text.pieces import BLANK
from ikki.text.slots import TYPED, SlotTokenizer
from ikki.text.subwords import Tokenizer

LINKS = 16  # for each source piece; `IKKI_LINKS` in native/ikki.h

Arrays = dict[str, np.ndarray]

# A script that is written without spaces shows no words, except for Japanese in katakana.
_LETTERS = regex.compile(
    r"[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]]+", regex.V1
)
_MARKUP = re.compile(r"[&~_](?=\w)|</?\w+/?>")
_IS_WORD, _IS_HEAD, _IS_TAIL, _NEGATES = 1, 2, 4, 8
_MOST_WORDS = 300_000
_LONGEST_WORD = 60
_LEAST_SHARE = 1e-4, 1e-5  # of the words written, for one of one letter and one of two
_LONGEST_STUMP = len(_LEAST_SHARE)
_SHORTEST_PART = 4  # letters of a compound's part
_LEAST_COMPOUNDS = 0.15  # of the words seen once, in a language that coins them freely
_LEAST_LINK = 0.02  # the geometric mean of a link's probabilities in the two directions
_UNLISTED = 0.002  # stands for a probability too low for the translation table
_COUNTED_PAIRS = 100_000
_RECENT = 6  # pieces within which a repeat may be a stutter, as in native/internal.h
# Longer pieces; and those that are neither punctuation nor a few hiragana.
_SORTS = regex.compile(r"\p{L}{4}|\p{Han}{2}"), regex.compile(r"[\w--\p{Hiragana}]|\p{L}{4}", regex.V1)
_CONTENT_COST = 0.7  # added for leaving out a longer piece, which means more than the counts show
_MOST_FOR_GRAMMAR = 0.3  # so that "?" for "か。" is no omission
_MOST_FOR_SHORT_REPEAT = 2.5  # a short piece recurs in many words, so it never marks a sentence
_NEGATION_COST = 6.0  # an omission by itself
_SLOT_COSTS = dict.fromkeys("".join(TYPED), 6.0) | dict.fromkeys(TYPED.marks + TYPED.asides, 3.0)


def lexicon_arrays(
    tokenizer: Tokenizer,
    text: Iterable[str],
    pairs: Pairs | None,
    seed: int,
    real: Pairs | None = None,
    tags: tuple[str, str] = ("und", "und"),
) -> Arrays:
    """`text` is people's writing in the target language. With no `pairs`, it finds only made-up words.

    The `real` pairs show which repeats are natural and how to negate, since a teacher has these faults too.
    """
    size, spellings = len(tokenizer.pieces), _spellings(tokenizer)
    links, omission_costs, repeat_costs = np.zeros((size, LINKS), np.int32), np.zeros(size), np.zeros(size)
    roles = _roles(text, _own_short_words(tokenizer, pairs) if pairs else None)
    if pairs:
        links = _links(pairs, size, seed)
        rows = [frozenset(row) for row in links.tolist()]
        omission_costs, repeat_costs = _omission_costs(pairs, rows), _repeat_costs(real or pairs, rows)
        is_content, is_word = (
            np.array([bool(sort.search(each)) for each in tokenizer.pieces]) for sort in _SORTS
        )
        omission_costs[is_content & (omission_costs > 0)] += _CONTENT_COST
        omission_costs[~is_word] = omission_costs[~is_word].clip(max=_MOST_FOR_GRAMMAR)
        repeat_costs[~is_content] = repeat_costs[~is_content].clip(max=_MOST_FOR_SHORT_REPEAT)
        negating = negating_pieces(_counted(real or pairs), tags, spellings, LINKS)
        # No source holds the blank, so its row serves for any negation. No target word starts with a space.
        links[BLANK, : len(negating)], omission_costs[BLANK] = negating, _NEGATION_COST
        roles.update({f" {word}": _NEGATES for word in negating_words(tags[0])})
        for slot, piece in SlotTokenizer(tokenizer).pieces.items():
            links[piece], links[piece, 0] = 0, piece
            omission_costs[piece] = repeat_costs[piece] = _SLOT_COSTS[slot]
    return {
        "spelling_ends": np.array([*accumulate(map(len, spellings))], np.int32),
        "links": links.ravel(),
        "omission_costs": omission_costs.astype(np.float32),
        "repeat_costs": repeat_costs.astype(np.float32),
        "spellings": np.frombuffer(b"".join(spellings), np.uint8),
        **_trie(roles),
        **doubling_arrays(tokenizer, (target for _, target in _counted(real or pairs)) if pairs else ()),
    }


def _spellings(tokenizer: Tokenizer) -> list[bytes]:
    """In lower case, with a space for all that is no letter. A character spelt in bytes counts as none."""
    spellings = [b" "] * len(tokenizer.pieces)
    for number in tokenizer.text_pieces:
        piece = tokenizer.pieces[number].lower()
        spellings[number] = "".join(sign if _LETTERS.match(sign) else " " for sign in piece).encode()
    return spellings


def _own_short_words(tokenizer: Tokenizer, pairs: Pairs) -> set[str]:
    """Those that translations write of their own accord. The rest are names and keys, which are copied."""
    counts: Counter[str] = Counter()
    total = 0
    for pair in _counted(pairs):
        source, target = (
            set(_LETTERS.findall(_MARKUP.sub("", tokenizer.decode(ids)).lower())) for ids in pair
        )
        counts.update(word for word in target - source if len(word) <= _LONGEST_STUMP)
        total += len(target)
    return {word for word, count in counts.items() if count >= total * _LEAST_SHARE[len(word) - 1]}


def _roles(text: Iterable[str], short_words: Container[str] | None) -> Counter[str]:
    """The known words, and the parts of which a new compound may be made."""
    counts: Counter[str] = Counter()
    capitalised: Counter[str] = Counter()  # a noun, in German
    for line in text:
        words = [word for word in _LETTERS.findall(_MARKUP.sub("", line)) if len(word) <= _LONGEST_WORD]
        counts.update(map(str.lower, words))
        capitalised.update(word.lower() for word in words[1:] if word.istitle())
    # A rare word of a few letters is an abbreviation, and would let the stump of any longer word pass.
    least = min(counts.total() // 100_000, 5)
    known = (word for word, count in counts.most_common(_MOST_WORDS) if count >= least or len(word) > 4)
    if short_words is not None:
        known = (word for word in known if len(word) > _LONGEST_STUMP or word in short_words)
    roles = Counter(dict.fromkeys(known, _IS_WORD))
    splits = {
        word: [(word[:at], word[at:]) for at in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)]
        for word in roles
    }
    splits = {word: [split for split in some if split[1] in roles] for word, some in splits.items()}
    # A head need not be a word: it may have lost an ending, or gained a linking letter.
    heads = Counter(head for some in splits.values() for head, _ in some)
    compounds = {
        word: split
        for word, some in splits.items()
        for split in some[::-1]
        if split[0] in roles or heads[split[0]] > 2
    }
    rare = [word in compounds for word in roles if counts[word] == 1]
    if sum(rare) > _LEAST_COMPOUNDS * len(rare):
        nouns = [
            word for word in roles if len(word) >= _SHORTEST_PART and 2 * capitalised[word] > counts[word]
        ]
        for head, tail in [*compounds.values(), *zip(nouns, nouns, strict=True)]:
            roles[head] |= _IS_HEAD
            roles[tail] |= _IS_TAIL
    return roles


def _trie(roles: Counter[str]) -> Arrays:
    """Over UTF-8 bytes, with the nodes in breadth-first order."""
    spelt = {word.encode(): role for word, role in roles.items()}
    prefixes = {word[:end] for word in spelt for end in range(1, len(word) + 1)}
    children = Counter(prefix[:-1] for prefix in prefixes)
    nodes = [b"", *sorted(sorted(prefixes), key=len)]
    return {
        "child_ends": 1 + np.cumsum([children[node] for node in nodes], dtype=np.int32),
        "letters": np.array([node[-1] if node else 0 for node in nodes], np.uint8),
        "roles": np.array([spelt.get(node, 0) for node in nodes], np.uint8),
    }


def _links(pairs: Pairs, size: int, seed: int) -> np.ndarray:
    """[pieces, LINKS], by IBM Model 1 in both directions. A piece may also be copied."""
    found: list[dict[int, list[float]]] = [{} for _ in range(size)]
    for way, sides in enumerate([pairs, Pairs(pairs.target, pairs.source)]):
        table = learn_translation_table(sides, size, seed)
        for given, column in zip(*np.nonzero(table.probabilities > _UNLISTED), strict=True):
            source, target = (int(given), int(table.pieces[given, column]))[:: 1 - 2 * way]
            found[source].setdefault(target, [_UNLISTED] * 2)[way] = table.probabilities[given, column]
    links = np.zeros((size, LINKS), np.int32)
    for source, targets in enumerate(found):
        best = sorted(((math.prod(both), target) for target, both in targets.items()), reverse=True)
        kept = [target for product, target in best if product >= _LEAST_LINK**2 and target != source]
        if kept or source in targets:
            links[source, : 1 + len(kept[: LINKS - 1])] = source, *kept[: LINKS - 1]
    return links


def _counted(pairs: Pairs) -> Iterator[tuple[list[int], list[int]]]:
    return islice(pairs, 0, None, len(pairs) // _COUNTED_PAIRS + 1)


def _omission_costs(pairs: Pairs, links: Sequence[frozenset[int]]) -> np.ndarray:
    """For each piece, in nats: the surprise if nothing translates it."""
    seen, missed = Counter[int](), Counter[int]()
    for source, target in _counted(pairs):
        present = set(target)
        seen.update(source)
        missed.update(piece for piece in source if links[piece].isdisjoint(present))
    # A piece that is missed a third of the time says nothing by its absence.
    return np.log([(seen[piece] + 2) / (missed[piece] + 1) / 3 for piece in range(len(links))]).clip(min=0)


def _repeat_costs(pairs: Pairs, links: Sequence[frozenset[int]]) -> np.ndarray:
    """For each piece, in nats: the surprise if it is soon written again."""
    written, repeated = Counter[int](), Counter[int]()
    for source, target in _counted(pairs):
        written.update(target)
        if len(set(target)) < len(target):
            repeats = (piece for at, piece in enumerate(target) if piece in target[max(at - _RECENT, 0) : at])
            repeated.update(piece for piece in repeats if sum(piece in links[each] for each in source) < 2)
    return np.log([(written[piece] + 100) / (repeated[piece] + 0.5) for piece in range(len(links))])
