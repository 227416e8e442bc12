"""Sentences on their way through a model: to piece ids with slots, and back to text with slots."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from ikki.runtime.engine import Ids, Rated
from ikki.text.languages import written_without_spaces
from ikki.text.loops import without_loops
from ikki.text.normalising import tidy_spaces
from ikki.text.pieces import output_limit
from ikki.text.segments import (
    LETTER,
    Code,
    Kind,
    Segment,
    Translation,
    flatten,
    has_letters,
    partners,
    unflatten,
)
from ikki.text.sentences import has_inner_stop, split_sentences, split_until
from ikki.text.slots import SLOT, WORD_SLOTS, SlotTokenizer, has_room, number_slots
from ikki.text.subwords import Tokenizer

Model = Callable[[list[Ids]], Sequence[Rated]]

# Reasons for review that only the translator can know.
SPLIT = "it is more than this model takes at once, so it is translated in parts"
NOTHING_WRITTEN = "the model wrote nothing, so it is left untranslated"
ENDLESS = "the translation did not end, and is cut short"

_CONTENT = re.compile(f"[^\\W_]|[{WORD_SLOTS}]")
_MAY_NEED_MENDING = re.compile(r"[<{}%~_`*|\\()（）\[\]【】\x00-\x1f]|  ")


@dataclass(slots=True)
class Sentence:
    source: Segment  # normalised
    ids: Ids = field(default_factory=list)  # none, if there is nothing for the model
    text: str = ""  # as the model reads it, with slots
    inner: slice | None = None  # the source less the marks at its ends, if it has codes
    shown: Sequence[Code] = ()  # the codes that have slots
    capitals: bool = False
    written: Segment = field(default_factory=list)
    confidence: float = 1.0
    reasons: tuple[str, ...] = ()


def _model_text(text: str) -> str:
    """From text with stand-ins."""
    return tidy_spaces(number_slots(text.replace(Kind.ANCHOR, "")))


def checked(written: str, sentence: Sentence, ids: Ids) -> str:
    if not written:
        sentence.reasons += (NOTHING_WRITTEN,)
    elif len(ids) == output_limit(len(sentence.ids)):
        sentence.reasons += (ENDLESS,)
    return written or sentence.text


def joined_sentences(sentences: list[Sentence], gap: str) -> Translation:
    if len(sentences) == 1:
        return Translation([(sentences[0].written, sentences[0].confidence)], sentences[0].reasons)
    parts: list[tuple[Segment, float]] = []
    for sentence in sentences:
        parts += ([gap], 1.0), (sentence.written, sentence.confidence)
    return Translation(parts[1:], tuple(dict.fromkeys(why for each in sentences for why in each.reasons)))


def _taken(codes: Iterator[Code], text: str) -> list[Code]:
    return list(islice(codes, len(SLOT.findall(text))))


def _inner(source: Segment) -> slice:
    """Marks before and after all the words need no model, unless their partners stand among the words."""
    content = [
        index
        for index, part in enumerate(source)
        if (part.strip() if isinstance(part, str) else part.kind is Kind.WORD)
    ]
    words = range(content[0], content[-1] + 1)
    ends = [
        index for pair in partners(source).items() if pair[0] in words or pair[1] in words for index in pair
    ]
    return slice(min([words[0], *ends]), max([words[-1], *ends]) + 1)


def _shown(inner: Segment) -> Segment:
    """Less the anchors, and a mark that only the final stop follows."""
    ends_with_stop = len(inner) > 2 and isinstance(inner[-1], str) and not has_letters(inner[-1:])
    hidden = (
        inner[-2] if ends_with_stop and isinstance(inner[-2], Code) and inner[-2].kind is Kind.MARK else None
    )
    return [
        part
        for part in inner
        if isinstance(part, str) or (part.kind is not Kind.ANCHOR and part is not hidden)
    ]


class SentenceTranslator:
    def __init__(self, tokenizer: Tokenizer, source: str, target: str, max_pieces: int) -> None:
        self.tokenizer, self._plain = SlotTokenizer(tokenizer), tokenizer
        self.source, self.target, self._max_pieces = source, target, max_pieces
        self._cased = not written_without_spaces(source)

    def split(self, text: str, codes: list[Code]) -> list[Sentence]:
        """`text` is normalised, and has a stand-in for each code."""
        waiting, sentences = iter(codes), []
        for whole in split_sentences(text, self.source):
            own = _taken(waiting, whole) if codes else []
            if not own or has_room(whole):
                sentence = self._encode(unflatten(whole, own) if own else [whole])
                if len(sentence.ids) <= self._max_pieces:
                    sentences.append(sentence)
                    continue
            parts, unused = list(split_until(whole, self._fits)), iter(own)
            for part in parts:
                sentences.append(self._encode(unflatten(part, _taken(unused, part))))
                sentences[-1].reasons = (SPLIT,) * (len(parts) > 1)
        return sentences

    def split_plain(self, text: str) -> list[Sentence]:
        """The same for text with no code, and quicker for one sentence."""
        if (
            not (has_inner_stop(text) or text.isupper())
            and len(ids := self._plain.encode(text)) <= self._max_pieces
        ):
            return [Sentence([text], ids, text)]
        return self.split(text, [])

    def run(self, sentences: list[Sentence], model: Model) -> None:
        """Set what is `written` for those that have words: one text, which may hold slots."""
        if asked := [sentence for sentence in sentences if sentence.ids]:
            for sentence, (ids, confidence) in zip(asked, model([each.ids for each in asked]), strict=True):
                sentence.written, sentence.confidence = [self._decode(sentence, ids)], confidence

    def _fits(self, text: str) -> bool:
        if not LETTER.search(text):
            return True
        return has_room(text) and len(self.tokenizer.encode(_model_text(text))) <= self._max_pieces

    def _encode(self, source: Segment) -> Sentence:
        if not has_letters(source):
            return Sentence(source, written=source)
        shown: list[Code]
        if len(source) == 1:
            text, inner, shown = str(source[0]), None, []
        else:
            text, shown = flatten(_shown(source[inner := _inner(source)]))
            text = _model_text(text)
        if capitals := self._cased and text.isupper():
            text = LETTER.sub(lambda first: first[0].upper(), text.lower(), count=1)
            text = re.sub(r"\bi\b", "I", text) if self.source.startswith("en") else text
        return Sentence(source, self.tokenizer.encode(text), text, inner, shown, capitals)

    def _decode(self, sentence: Sentence, ids: Ids) -> str:
        text = self.tokenizer.decode(ids)
        if len(set(ids)) + 2 <= len(ids):  # a loop repeats pieces
            text = without_loops(text, sentence.text, self.target)
        if not text.isascii():
            text = SLOT.sub(lambda slot: slot[0] * (slot[0] in sentence.text), text)
        if _MAY_NEED_MENDING.search(text):
            from ikki.text.repair import without_syntax

            text = without_syntax(text, sentence.text)
        text = checked(text.strip() if text[:1].isalnum() or _CONTENT.search(text) else "", sentence, ids)
        return text.upper() if sentence.capitals else text
