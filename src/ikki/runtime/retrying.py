"""Other ways to translate a sentence whose translation has a fault: by clauses, or with its tags aligned."""

from itertools import accumulate, product

from ikki.runtime.engine import Ids
from ikki.runtime.lexicon import Lexicon
from ikki.text.languages import written_without_spaces
from ikki.text.slots import TYPED, SlotTokenizer
from ikki.text.subwords import Tokenizer

_CLAUSE_ENDS = ",", ";", ":", "、"
_SHORTEST_CLAUSE = 4  # pieces
# What a target piece adds to a span, by whether it translates a word inside the tags, and one outside.
_GAINS = {(True, False): 1.0, (True, True): -0.01, (False, False): -0.1, (False, True): -1.0}


class Retries:
    def __init__(self, tokenizer: Tokenizer, lexicon: Lexicon, target: str, typed_slots: bool) -> None:
        self._pieces, self._lexicon, self._spaced = (
            tokenizer.pieces,
            lexicon,
            not written_without_spaces(target),
        )
        slots = SlotTokenizer(tokenizer).pieces
        self._pairs = [(slots[a], slots[b]) for a, b in zip(TYPED.openings, TYPED.closings, strict=True)]
        self._pairs *= typed_slots

    def clauses(self, source: Ids) -> list[Ids]:
        """The two sides of the comma nearest its middle, if it has one."""
        places = range(_SHORTEST_CLAUSE, len(source) - _SHORTEST_CLAUSE + 1)
        cuts = [at for at in places if self._pieces[source[at - 1]].endswith(_CLAUSE_ENDS)]
        cut = min(cuts, key=lambda at: abs(2 * at - len(source)), default=None)
        return [source[:cut], source[cut:]] if cut else []

    def joined(self, first: Ids, second: Ids) -> Ids:
        starts_with_space = bool(second) and self._pieces[second[0]] == "▁"
        return first + second[starts_with_space and not self._spaced :]

    def with_pairs_aligned(self, source: Ids, target: Ids) -> Ids:
        """Put each pair of tags that is lost or broken round the words that translate what it held."""
        for opening, closing in self._pairs:
            halves = [opening, closing]
            if [piece for piece in source if piece in halves] != halves:
                continue
            if [piece for piece in target if piece in halves] != halves:
                start, stop = source.index(opening), source.index(closing)
                inside, outside = source[start + 1 : stop], source[:start] + source[stop + 1 :]
                target = self._aligned(target, halves, *map(self._lexicon.translations, (inside, outside)))
        return target

    def _aligned(self, target: Ids, halves: Ids, inside: set[int], outside: set[int]) -> Ids:
        """By the inside-outside score (Zenkel et al., 2021). A half that the model wrote alone stays put."""
        bare = [piece for piece in target if piece not in halves]
        totals = [0.0, *accumulate(_GAINS[piece in inside, piece in outside] for piece in bare)]
        edges = [at for at, piece in enumerate(bare) if not (self._spaced and self._pieces[piece].isalpha())]
        edges.append(len(bare))
        is_alone = len(target) == len(bare) + 1
        starts, stops = ([target.index(half)] if is_alone and half in target else edges for half in halves)
        spans = [(totals[b] - totals[a], a, b) for a, b in product(starts, stops) if a < b]
        score, start, stop = max(spans, default=(0, 0, 0))
        return [*bare[:start], halves[0], *bare[start:stop], halves[1], *bare[stop:]] if score > 0 else target
