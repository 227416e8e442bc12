"""A short path for the commonest line with codes: words, with tags and names that stand apart.

It gives what `coded_text.py` does, and hands a line over to that as soon as there is more to do.
"""

import re
from typing import NamedTuple

from ikki.runtime.sentence import Sentence, SentenceTranslator
from ikki.text.citing import cite_labels, whole_label, with_names_copied
from ikki.text.phrases import PhraseTable
from ikki.text.repair import AROUND_SLOT
from ikki.text.segments import LETTER, Code, Kind, Segment, Translation, flatten, unflatten
from ikki.text.sentences import split_sentences
from ikki.text.simple import simple_codes
from ikki.text.spacing import spaced_simply

_LONGEST = 1_000  # characters
_ASIDE_OR_KEY = re.compile("[(&~_]")
_LOWER_CASE_WORD_IN_TAGS = re.compile(">[a-z]++<")
# Two openings together, or a pair that may hold no word.
_GROUP = re.compile(f"{Kind.OPENING}(?:{Kind.OPENING}|[^A-Za-z{Kind.CLOSING}]*+{Kind.CLOSING})")
_MAY_BE_A_FAULT = re.compile(r"[\d()（）\[\]［］【】]")


class Tagged(NamedTuple):
    source: Segment
    sentences: list[Sentence]
    text: str  # with a stand-in for each code
    codes: list[Code]


class TaggedText:
    """For a source in Latin script, with no glossary."""

    def __init__(self, sentences: SentenceTranslator, phrases: PhraseTable | None) -> None:
        self._sentences, self._phrases = sentences, phrases

    def read(self, line: str) -> Tagged | Translation | None:
        """A translation, if the phrase table has it. None for any other kind of line."""
        if len(line) > _LONGEST or not line.isascii() or _ASIDE_OR_KEY.search(line):
            return None
        if not (source := simple_codes(line, ())):
            return None
        if self._phrases:
            if _LOWER_CASE_WORD_IN_TAGS.search(line):
                source = with_names_copied(source, self._phrases, self._sentences.is_one_piece)
            if label := whole_label(source, self._phrases, ()):
                return Translation([(label, 1.0)])
        text, codes = flatten(source)
        if _GROUP.search(text) or not LETTER.search(text):
            return None
        if len(split_sentences(text, self._sentences.source)) == 1 and (
            only := self._sentences.whole(source)
        ):
            return Tagged(source, [only], text, codes)
        return Tagged(source, self._sentences.split(text, codes), text, codes)

    def written(self, line: Tagged) -> Translation | None:
        """None unless it is one sentence, whose codes the model wrote in their order."""
        source, (sentence, *more), source_text, codes = line
        shown, text = sentence.shown, sentence.written[0]
        if more or not shown.inner or not isinstance(text, str) or _MAY_BE_A_FAULT.search(text):
            return None
        parts = AROUND_SLOT.split(text)
        if parts[1::2] != shown.slots:
            return None
        parts[1::2] = [code.kind for code in shown.codes]
        # The model is not shown a pair that stands round it all.
        before, after = shown.inner.start, len(source) - shown.inner.stop
        text = source_text[:before] + "".join(parts) + source_text[len(source_text) - after :]
        if _GROUP.search(text) or not (spaced := spaced_simply(text, ())):
            return None
        written = unflatten(spaced, codes)
        if self._phrases and len(source) > 2:
            cite_labels(source, [written], self._phrases, ())
        return Translation([(written, sentence.confidence)], sentence.reasons, sentence.origin)
