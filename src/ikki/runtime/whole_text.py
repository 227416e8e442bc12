"""Translating with text handling: a short path for plain sentences, and a long one for all else."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ikki.runtime.sentence import Model, SentenceTranslator, joined_sentences
from ikki.text.normalising import normalise
from ikki.text.plain import plain_test
from ikki.text.segments import Segment, Translation
from ikki.text.sentences import sentence_gap
from ikki.text.slots import SlotTokenizer
from ikki.text.subwords import Tokenizer

if TYPE_CHECKING:
    from ikki.runtime.coded_text import CodedText
    from ikki.text.glossary import Glossary

_DIGIT = re.compile(r"\d")


class WholeText:
    def __init__(
        self, tokenizer: Tokenizer, source: str, target: str, max_pieces: int, glossary: "Glossary | None"
    ) -> None:
        self._sentences = SentenceTranslator(SlotTokenizer(tokenizer), source, target, max_pieces)
        self._glossary, self._gap = glossary, sentence_gap(target)
        self._is_plain = (lambda _: False) if glossary else plain_test(source)

    @cached_property
    def _coded(self) -> "CodedText":
        from ikki.runtime.coded_text import CodedText  # here, so that a plain first sentence does not wait

        return CodedText(self._sentences, self._glossary)

    def translate(self, segments: Sequence[Segment], model: Model) -> list[Translation]:
        is_plain = [
            len(each) == 1 and isinstance(each[0], str) and self._is_plain(each[0]) for each in segments
        ]
        if all(is_plain):
            return self._translate_plain([str(each[0]) for each in segments], model)
        lines = [str(each[0]) for each, plain in zip(segments, is_plain, strict=True) if plain]
        others = [each for each, plain in zip(segments, is_plain, strict=True) if not plain]
        results = iter(self._coded.translate(others, model)), iter(self._translate_plain(lines, model))
        return [next(results[bool(plain)]) for plain in is_plain]

    def _translate_plain(self, lines: list[str], model: Model) -> list[Translation]:
        split = [self._sentences.split(normalise(line), []) for line in lines]
        self._sentences.run([sentence for sentences in split for sentence in sentences], model)
        translations = [joined_sentences(sentences, self._gap) for sentences in split]
        for line, translation in zip(lines, translations, strict=True):
            if any(_DIGIT.search(str(written[0])) for written, _ in translation.sentences):
                from ikki.text.check import faults

                translation.reasons = (*translation.reasons, *faults([line], translation.segment))
        return translations
