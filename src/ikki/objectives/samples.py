"""A sentence's objectives, written out for people to read."""

from collections.abc import Iterator
from random import Random

from ikki.japanese.analysis import Analysis, snap
from ikki.objectives.mixes import build_objectives
from ikki.text.subwords import Tokenizer

_MASK = "＿"


class Sampler:
    """Works on a tokenizer's pieces, as training does, or without one on characters."""

    def __init__(self, tokenizer: Tokenizer | None, seed: int) -> None:
        self._tokenizer, self._random = tokenizer, Random(seed)
        self._vocabulary = tokenizer.spell(tokenizer.text_pieces) if tokenizer else []

    def samples(self, sentence: Analysis) -> Iterator[tuple[str, str, str]]:
        """Each objective's name, input and target; nothing for a blank line."""
        sentence = sentence.tidied()
        symbols, marks, gap = list(sentence.text), sentence.marks, ""
        if symbols and self._tokenizer:
            ids = self._tokenizer.encode(sentence.text)
            symbols, marks, gap = self._tokenizer.spell(ids), snap(marks, self._tokenizer.starts(ids))[0], " "
        objectives = build_objectives(_MASK, self._vocabulary or symbols)
        for name in objectives if symbols else ():
            source, target = objectives[name].draw(symbols, marks, self._random)
            yield name, gap.join(source), gap.join(target)
