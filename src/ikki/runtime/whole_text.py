"""Translating with text handling: short paths for plain and for tagged lines, and a long one for all else."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ikki.runtime.sentence import Model, Sentence, SentenceTranslator, joined_sentences
from ikki.text.languages import unicode_scripts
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
    from ikki.runtime.tagged_text import Tagged, TaggedText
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
        self._may_be_tagged = not glossary and unicode_scripts(source)[0] == "Latn"

    @cached_property
    def _tagged(self) -> "TaggedText":
        from ikki.runtime.tagged_text import TaggedText

        return TaggedText(self._sentences, self._phrases)

    @cached_property
    def _coded(self) -> "CodedText":
        from ikki.runtime.coded_text import CodedText  # here, so that a plain first sentence does not wait

        return CodedText(self._sentences, self._glossary, self._phrases)

    def translate(self, segments: Sequence[Segment], model: Model) -> list[Translation]:
        # Each by its segment's place.
        done: dict[int, Translation] = {}
        plain: dict[int, list[Sentence]] = {}
        tagged: dict[int, Tagged] = {}
        others: dict[int, Segment] = {}
        sentences: list[Sentence] = []
        for place, segment in enumerate(segments):
            if len(segment) != 1 or not isinstance(text := segment[0], str):
                others[place] = segment
            elif self._is_plain(text):
                text = normalise(text)
                if self._phrases and (found := self._phrases.get(text)):
                    plain[place] = [Sentence([text], written=[found])]
                else:
                    plain[place] = self._sentences.split_plain(text)
                sentences += plain[place]
            elif not self._may_be_tagged or not (line := self._tagged.read(text)):
                others[place] = segment
            elif isinstance(line, Translation):
                done[place] = line
            else:
                tagged[place] = line
                sentences += line.sentences
        self._sentences.run(sentences, model)
        for place, own in plain.items():
            done[place] = self._joined(own)
        if tagged:
            self._finish(tagged, done, model)
        if others:
            done.update(zip(others, self._coded.translate(list(others.values()), model), strict=True))
        return list(map(done.__getitem__, range(len(segments))))

    def _joined(self, plain: list[Sentence]) -> Translation:
        for sentence in plain:
            if _DIGIT.search(str(sentence.written[0])):
                from ikki.text.check import faults

                sentence.reasons += tuple(faults(sentence.source, sentence.written))
        return joined_sentences(plain, self._gap)

    def _finish(self, tagged: dict[int, "Tagged"], done: dict[int, Translation], model: Model) -> None:
        left = []
        for place, line in tagged.items():
            if translation := self._tagged.written(line):
                done[place] = translation
            else:
                left.append(place)
        if left:
            sources, split = [tagged[at].source for at in left], [tagged[at].sentences for at in left]
            done.update(zip(left, self._coded.finish(sources, split, model), strict=True))
