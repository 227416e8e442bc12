"""Translating with no text handling: a line is one sentence, and goes to the model as it is."""

from collections.abc import Sequence

from ikki.runtime.sentence import SPLIT, Model, Sentence, checked, joined_sentences
from ikki.text.normalising import normalise_source
from ikki.text.presenting import Presented
from ikki.text.segments import Segment, Translation, as_text
from ikki.text.sentences import sentence_gap, split_sentences, split_until
from ikki.text.subwords import Tokenizer


class RawText:
    def __init__(
        self, tokenizers: tuple[Tokenizer, Tokenizer], source: str, target: str, max_pieces: int
    ) -> None:
        self._encode, self._decode = tokenizers[0].encode, tokenizers[1].decode
        self._with_copies = tokenizers[0].with_copies
        self._source, self._gap, self._max_pieces = source, sentence_gap(target), max_pieces

    def translate(self, segments: Sequence[Segment], model: Model) -> list[Translation]:
        lines = [self._split(normalise_source(as_text(segment))) for segment in segments]
        sentences = [sentence for line in lines for sentence in line]
        for sentence, answer in zip(sentences, model([each.ids for each in sentences]), strict=True):
            sentence.take(answer)
            written = self._with_copies(self._decode(answer.ids), sentence.shown.text)
            sentence.written = [checked(written.strip(), sentence, answer.ids)]
        return [joined_sentences(line, self._gap) for line in lines]

    def _split(self, text: str) -> list[Sentence]:
        if len(ids := self._encode(text)) <= self._max_pieces:
            return [Sentence([text], ids, Presented(text))] if ids else []
        return [
            Sentence([part], self._encode(part), Presented(part), reasons=(SPLIT,))
            for sentence in split_sentences(text, self._source)
            for part in split_until(sentence, lambda part: len(self._encode(part)) <= self._max_pieces)
        ]
