"""Source text for pseudo-rehearsal (Robins, 1995), when all that is left of a corpus is its tokenizer."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, islice

from ikki.corpus.batches import Pairs
from ikki.corpus.sentences import Sentences
from ikki.text.subwords import Tokenizer

_COUNTED = 20_000  # sentences, for the characters of each language
_LENGTHS = range(2, 13)
_FLAT_TOP = 30  # ranks; without it, the first few pieces would crowd out the rest


def invented_sources(tokenizer: Tokenizer, new: Pairs, seed: int) -> Iterator[str]:
    """Endless random pieces of the source language, each run of them ended as a real sentence is.

    BPE numbers pieces by their frequency in the old text, so they are drawn by Zipf's law.
    """
    draw, pieces = random.Random(seed), tokenizer.text_pieces
    source, target = (_characters(tokenizer, side) for side in (new.source, new.target))
    weights = []
    for rank, piece in enumerate(tokenizer.spell(pieces), _FLAT_TOP):
        in_source, in_target = (math.prod(map(shares.__getitem__, piece)) for shares in (source, target))
        weights.append(in_source / (in_source + in_target) / rank)
    summed = list(accumulate(weights))
    while True:
        ending = new.source[draw.randrange(len(new))][-1:]
        drawn = draw.choices(pieces, cum_weights=summed, k=draw.choice(_LENGTHS))
        yield tokenizer.decode(drawn + ending).strip()


def _characters(tokenizer: Tokenizer, sentences: Sentences) -> dict[str, float]:
    """Each one's share, with add-one smoothing."""
    counts = Counter(set("".join(tokenizer.spell(tokenizer.text_pieces))))
    for ids in islice(sentences, _COUNTED):
        counts.update("".join(tokenizer.spell(ids)))
    total = counts.total()
    return {character: count / total for character, count in counts.items()}
