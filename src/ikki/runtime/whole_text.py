"""Translating with text handling: a short path for plain sentences, and a long one for all else."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ikki.runtime.sentence import Model, Sentence, SentenceTranslator, joined_sentences
from ikki.text.normalising import normalise
from ikki.text.phrases import PhraseTable
from ikki.text.plain import plain_test
from ikki.text.segments import Segment, Translation
from ikki.text.sentences import sentence_gap
from ikki.text.slots import TYPED, Slots
from ikki.text.spelling import Speller
from ikki.text.subwords import Tokenizer

if TYPE_CHECKING:
    from ikki.runtime.coded_text import CodedText
    from ikki.text.glossary import Glossary

_DIGIT = re.compile(r"\d")


class WholeText:
    def __init__(
        self,
        tokenizer: Tokenizer,
        source: str,
        target: str,
        max_pieces: int,
        glossary: "Glossary | None",
        slots: Slots = TYPED,
        phrases: PhraseTable | None = None,
        speller: Speller | None = None,
    ) -> None:
        self._sentences = SentenceTranslator(tokenizer, source, target, max_pieces, slots, speller)
        self._glossary, self._phrases, self._gap = glossary, phrases, sentence_gap(target)
        self._is_plain = (lambda _: False) if glossary else plain_test(source)

    @cached_property
    def _coded(self) -> "CodedText":
        from ikki.runtime.coded_text import CodedText  # here, so that a plain first sentence does not wait

        return CodedText(self._sentences, self._glossary, self._phrases)

    def _plain_sentences(self, text: str) -> list[Sentence]:
        if self._phrases and (found := self._phrases.get(text)):
            return [Sentence([text], written=[found])]
        return self._sentences.split_plain(text)

    def translate(self, segments: Sequence[Segment], model: Model) -> list[Translation]:
        plain: dict[int, list[Sentence]] = {}
        sentences: list[Sentence] = []
        others = []
        for index, segment in enumerate(segments):
            if len(segment) == 1 and isinstance(text := segment[0], str) and self._is_plain(text):
                plain[index] = self._plain_sentences(normalise(text))
                sentences += plain[index]
            else:
                others.append(segment)
        self._sentences.run(sentences, model)
        for sentence in sentences:
            if _DIGIT.search(str(sentence.written[0])):
                from ikki.text.check import faults

                sentence.reasons += tuple(faults(sentence.source, sentence.written))
        coded = iter(self._coded.translate(others, model) if others else ())
        return [
            joined_sentences(plain[index], self._gap) if index in plain else next(coded)
            for index in range(len(segments))
        ]
