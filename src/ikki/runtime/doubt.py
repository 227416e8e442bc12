"""Quality estimation: marking the lines that are likeliest to be among a model's worst."""

import math
import re
from collections.abc import Sequence
from operator import mul
from pathlib import Path

from ikki.runtime.manifest import Manifest
from ikki.text.cooccurrence import Cooccurrence, without_markup
from ikki.text.phrases import PhraseTable, read_phrases
from ikki.text.segments import Segment, as_text

UNSURE = "the model is unsure of it"
COPIED = "it is left as it is, but translators change most such lines"

_SURE, _LOW_RECALL = 0.8, 1 / 3
_TAG = re.compile("<[^<>]*>")
_WORD = re.compile(r"[^\W\d_]{3}")
_ADDRESS_OR_ENTITY = re.compile(r"@|://|www\.|&\w+;")


def _log_length(text: str) -> float:
    return math.log(len(_TAG.sub("", text) if "<" in text else text) + 3)


def _quick_signs(source: str, translation: str, confidence: float) -> list[float]:
    """One wrong word spoils a short line, and a translation that is short for its source has lost one."""
    length, written = _log_length(source), _log_length(translation)
    return [1.0, confidence, length, written - length]


class Doubt:
    """`evaluation.doubt` fits the weights of its signs."""

    def __init__(self, phrases: PhraseTable | None = None, cooccurrence: Cooccurrence | None = None) -> None:
        self.phrases, self._cooccurrence = phrases, cooccurrence

    def signs(self, source: str, translation: str, confidence: float) -> list[float]:
        """The first is the constant."""
        recall = [self._cooccurrence.recall(source, translation)] if self._cooccurrence else []
        return _quick_signs(source, translation, confidence) + recall

    def is_unsure(self, weights: Sequence[float], source: str, translation: str, confidence: float) -> bool:
        if not weights or (confidence >= _SURE and not self._cooccurrence):
            return False
        score = sum(map(mul, weights, _quick_signs(source, translation, confidence)))
        # Recall is slow, and lies between 0 and 1, so most lines are settled without it.
        if self._cooccurrence and (score > 0) != (score + weights[-1] > 0):
            score += weights[-1] * self._cooccurrence.recall(source, translation)
        return score > 0 and self.may_be_unsure(source, translation, confidence)

    def may_be_unsure(self, source: str, translation: str, confidence: float) -> bool:
        """A sure line, only if a model or the phrase table chose it, and translators seldom write it so."""
        if confidence < _SURE:
            return True
        if not self._cooccurrence or self._cooccurrence.recall(source, translation) >= _LOW_RECALL:
            return False
        label, written = (without_markup(text).strip() for text in (source, translation))
        return confidence < 1 or (self.phrases is not None and self.phrases.get(label) == written)

    def is_whole(self, source: str, translation: str) -> bool:
        """A second opinion, on a line in which the lexicon finds an omission."""
        return self._cooccurrence is not None and self._cooccurrence.covers(source, translation)

    def is_copy(self, source: Segment, translation: str) -> bool:
        """Words that come back unchanged, as `ISERROR(Value)` does, and that no person is known to keep."""
        if translation != as_text(source):
            return False
        label = without_markup(translation).strip()
        if self.phrases and self.phrases.get(label) == label:
            return False
        from ikki.localise.placeholders import with_placeholders  # here, since few lines need it

        texts = (part for part in with_placeholders(source) if isinstance(part, str))
        words = (word for text in texts for word in text.split())
        return any(_WORD.search(word) and not _ADDRESS_OR_ENTITY.search(word) for word in words)


def read_doubt(folder: Path, manifest: Manifest) -> Doubt:
    phrases, table = (
        read_phrases(folder / name) if name else None for name in (manifest.phrases, manifest.cooccurrence)
    )
    return Doubt(phrases, Cooccurrence(table, manifest.source) if table else None)
