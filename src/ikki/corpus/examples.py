"""From a corpus's pairs to the examples that a model trains on."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from ikki.corpus.batches import Pairs
from ikki.corpus.cleaning import Pair
from ikki.corpus.dictionary import learn_dictionary
from ikki.corpus.matching import Dictionary
from ikki.corpus.segmenting import Segmenter
from ikki.corpus.slot_pairs import with_invented_slots
from ikki.text.pieces import MAX_POSITIONS
from ikki.text.slots import Slots, SlotTokenizer

Encoded = tuple[list[int], list[int]]

_DICTIONARY_PAIRS = 50_000
# Of the examples. Made-up slots fill what real ones leave of the first, and always get the second.
_SLOTTED_SHARE, _LEAST_INVENTED = 0.14, 0.02


@dataclass(frozen=True)
class Examples:
    tokenizer: SlotTokenizer
    tags: tuple[str, str]
    slots: Slots
    seed: int

    def segmented(self, pairs: Pairs) -> Iterator[Encoded]:
        """Sentence by sentence, with real codes in slots."""
        segment = Segmenter(self.tags, self.slots, self.seed, self._dictionary(pairs))
        for ids in pairs:
            lines = self._text(ids)
            for example in segment(*lines):
                encoded = ids if example == lines else self._encoded(*example)
                if all(0 < len(side) <= MAX_POSITIONS // 2 for side in encoded):
                    yield encoded

    def with_invented(self, pairs: Pairs) -> Iterator[Encoded]:
        """Segmented pairs, and some of them again with made-up slots."""
        draw, dictionary, slot_ids = (
            random.Random(self.seed),
            self._dictionary(pairs),
            self.tokenizer.pieces.values(),
        )
        is_bare = list(map(set(slot_ids).isdisjoint, pairs.source))
        share = max(_SLOTTED_SHARE - is_bare.count(False) / len(pairs), _LEAST_INVENTED)
        for ids, bare in zip(pairs, is_bare, strict=True):
            yield ids
            if not bare or draw.random() >= share:
                continue
            if made := with_invented_slots(self._text(ids), dictionary, self.slots, draw):
                yield self._encoded(*made)

    def _text(self, ids: Encoded) -> Pair:
        return self.tokenizer.decode(ids[0]), self.tokenizer.decode(ids[1])

    def _encoded(self, source: str, target: str) -> Encoded:
        return self.tokenizer.encode(source), self.tokenizer.encode(target)

    def _dictionary(self, pairs: Pairs) -> Dictionary:
        sample = range(0, len(pairs), len(pairs) // _DICTIONARY_PAIRS + 1)
        return learn_dictionary(self._text((pairs.source[n], pairs.target[n])) for n in sample)
