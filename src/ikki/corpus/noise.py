"""Text as people type it: training batches with typos, another letter case, or no final stop."""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from ikki.corpus.batches import Batch, Position, TrainingData
from ikki.corpus.cleaning import Pair
from ikki.corpus.sentences import Indices
from ikki.text.pieces import MASK, MAX_POSITIONS, PAD
from ikki.text.slots import Slots, SlotTokenizer

_FINAL_STOP = re.compile(r"(?<=[^\s.。])[.。]$")
_CASED_WORD = re.compile(r"[^\W\d_\u0590-\uffff]{4,}")
_WORD_START = re.compile(r"(?<![^ ])[^\W\d_]")
_TYPO_SHARE = 0.12  # of the words, in a batch with typos


def with_typo(word: str, draw: random.Random) -> str:
    """A letter after the first is dropped, doubled, swapped with the next, or replaced by one near it."""
    at = draw.randrange(1, len(word) - 1)
    before, letter, after = word[:at], word[at], word[at + 1 :]
    other = chr(ord(letter) + draw.choice([-4, -3, -2, -1, 1, 2, 3, 4]))
    slips = "" + after, 2 * letter + after, after[0] + letter + after[1:]
    return before + draw.choice([*slips, other + after] if other.isalpha() else slips)


def _typos(pair: Pair, draw: random.Random) -> Pair:
    def typed(word: re.Match[str]) -> str:
        return with_typo(word[0], draw) if draw.random() < _TYPO_SHARE else word[0]

    return _CASED_WORD.sub(typed, pair[0]), pair[1]


def _no_stop(pair: Pair, _: random.Random) -> Pair:
    """The translation loses its stop too, as a label's or a heading's must."""
    source = _FINAL_STOP.sub("", pair[0])
    return pair if source == pair[0] else (source, _FINAL_STOP.sub("", pair[1]))


def _title_case(pair: Pair, _: random.Random) -> Pair:
    return _WORD_START.sub(lambda first: first[0].upper(), pair[0]), pair[1]


def _lower_case(pair: Pair, _: random.Random) -> Pair:
    return pair[0].lower(), pair[1]


# Each with its share of the batches. A whole batch takes one, since a longer row would pad all the others.
_NOISES: dict[Callable[[Pair, random.Random], Pair] | None, float] = {
    _typos: 0.2,
    _no_stop: 0.08,
    _title_case: 0.03,
    _lower_case: 0.03,
    None: 0.66,
}


@dataclass(frozen=True)
class NoisedPairs:
    """The noise is new in each epoch, and depends only on the seed and the batch's place."""

    pairs: TrainingData
    tokenizer: SlotTokenizer
    slots: Slots

    def stream(self, batch_tokens: int, seed: int, start: Position) -> Iterator[tuple[Batch, Position]]:
        for batch, position in self.pairs.stream(batch_tokens, seed, start):
            draw = random.Random(f"{seed} {position.epoch} {position.batch}")
            source, target = batch.source, batch.target
            if noise := draw.choices([*_NOISES], [*_NOISES.values()])[0]:
                rows = [self._noised(noise, draw, *row) for row in zip(source, target, strict=True)]
                source, target = (_padded(side) for side in zip(*rows, strict=True))
            turned = self._turned(draw, max(source.max(), target.max()))
            yield Batch(turned[source], turned[target], int((target != PAD).sum())), position

    def _noised(
        self, noise: Callable[[Pair, random.Random], Pair], draw: random.Random, *rows: Indices
    ) -> list[list[int]]:
        sides = [row[row != PAD].tolist() for row in rows]
        clean = self.tokenizer.decode(sides[0]), self.tokenizer.decode(sides[1])
        # Back-translation's tags come before the slots in the vocabulary, and decode to nothing.
        tags = list(takewhile(range(MASK + 1, min(self.tokenizer.pieces.values())).__contains__, sides[0]))
        noised = [
            ids if new == old else start + self.tokenizer.encode(new)
            for ids, start, old, new in zip(sides, (tags, []), clean, noise(clean, draw), strict=True)
        ]
        return noised if all(0 < len(ids) <= MAX_POSITIONS // 2 for ids in noised) else sides

    def _turned(self, draw: random.Random, highest: int) -> Indices:
        """A table of pieces that starts each sort of slot at a random one, so that all are learnt alike."""
        pieces = self.tokenizer.pieces
        table, turn = np.arange(max(highest, *pieces.values()) + 1), draw.randrange(1_000)
        for pool in self.slots:
            ids = [pieces[slot] for slot in pool]
            table[ids] = np.roll(ids, turn)
        return table


def _padded(rows: tuple[list[int], ...]) -> Indices:
    longest = max(map(len, rows))
    return np.array([row + [PAD] * (longest - len(row)) for row in rows], np.int64)
