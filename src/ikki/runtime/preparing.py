"""The two ways from a passage to the sentences that a model is given, and from its answers back to text."""

import logging
import re
from dataclasses import dataclass, field
from itertools import islice

from ikki.runtime.engine import Ids
from ikki.text.glossary import Glossary
from ikki.text.pieces import output_limit
from ikki.text.protecting import Protector
from ikki.text.repair import place_spans, space_spans, without_loops
from ikki.text.segments import WRITTEN_WITHOUT_SPACES, split_sentences, split_until
from ikki.text.slots import SLOT, SlotTokenizer, has_room, number_slots
from ikki.text.spans import MARKS, Kind, Passage, Span, as_text, count_marks, enclosing, flatten, unflatten
from ikki.text.subwords import Tokenizer, normalise_source, tidy_spaces

_LETTER = re.compile(r"[^\W\d_]")

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class Sentence:
    text: str  # with slots
    ids: Ids  # none, if there is nothing to translate
    spans: list[Span] = field(default_factory=list)
    before: list[Span] = field(default_factory=list)  # marks at either end, which need no model to place them
    after: list[Span] = field(default_factory=list)
    capitals: bool = False


def _excerpt(text: str) -> str:
    return repr(SLOT.sub("_", text[:40])) + "..." * (len(text) > 40)


def _warn_of_split(text: str, parts: int) -> None:
    logger.warning(
        "%s is more than this model takes at once; it is translated in %d parts", _excerpt(text), parts
    )


def _checked(written: str, sentence: Sentence, ids: Ids) -> str:
    if not written:
        logger.warning("the model wrote nothing for %s, so it is left untranslated", _excerpt(sentence.text))
    elif len(ids) == output_limit(len(sentence.ids)):
        logger.warning("the translation %s did not end, and stops at %d pieces", _excerpt(written), len(ids))
    return written or sentence.text


class RawText:
    """A line is one sentence, and goes to the model as it is."""

    def __init__(self, tokenizers: tuple[Tokenizer, Tokenizer], source: str, max_pieces: int) -> None:
        self._encode, self._decode = tokenizers[0].encode, tokenizers[1].decode
        self._source, self._max_pieces = source, max_pieces

    def split(self, passage: Passage) -> list[Sentence]:
        text = normalise_source(as_text(passage))
        if len(ids := self._encode(text)) <= self._max_pieces:
            return [Sentence(text, ids)] if ids else []
        parts = [
            part
            for sentence in split_sentences(text, self._source)
            for part in split_until(sentence, lambda part: len(self._encode(part)) <= self._max_pieces)
        ]
        _warn_of_split(text, len(parts))
        return [Sentence(part, self._encode(part)) for part in parts]

    def write(self, sentence: Sentence, ids: Ids) -> Passage:
        return [_checked(self._decode(ids).strip(), sentence, ids)]


class WholeText:
    """Sentences are found, spans go through the model as slots, and its answers are mended."""

    def __init__(
        self, tokenizer: Tokenizer, source: str, target: str, max_pieces: int, glossary: Glossary | None
    ) -> None:
        self._tokenizer, self._protect = SlotTokenizer(tokenizer), Protector(source, target, glossary)
        self._source, self._target, self._max_pieces = source, target, max_pieces

    def split(self, passage: Passage) -> list[Sentence]:
        text, spans = flatten(self._protect(passage))
        waiting, sentences = iter(spans), []
        for whole in split_sentences(tidy_spaces(text), self._source):
            if not spans and len((plain := self._sentence(whole, [])).ids) <= self._max_pieces:
                sentences += [plain] if whole else []
                continue
            parts = list(split_until(whole, self._fits))
            if len(parts) > 1:
                _warn_of_split(whole, len(parts))
            for part in parts:
                sentences.append(self._sentence(part, list(islice(waiting, len(SLOT.findall(part))))))
        return sentences

    def _fits(self, text: str) -> bool:
        if not _LETTER.search(text):
            return True
        return has_room(text) and len(self._tokenizer.encode(number_slots(text))) <= self._max_pieces

    def _sentence(self, text: str, spans: list[Span]) -> Sentence:
        if not _LETTER.search(text):
            return Sentence(text, [], spans)
        before, after = _outer_marks(text, spans) if spans else ([], [])
        if spans:
            text = re.sub(f"^(?:[{MARKS}] ?){{{len(before)}}}|(?: ?[{MARKS}]){{{len(after)}}}$", "", text)
            text, spans = number_slots(text), spans[len(before) : len(spans) - len(after)]
        if capitals := text.isupper() and self._source not in WRITTEN_WITHOUT_SPACES:
            text = _LETTER.sub(lambda first: first[0].upper(), text.lower(), count=1)
            text = re.sub(r"\bi\b", "I", text) if self._source == "en" else text
        return Sentence(text, self._tokenizer.encode(text), spans, before, after, capitals)

    def write(self, sentence: Sentence, ids: Ids) -> Passage:
        if not sentence.ids:
            return unflatten(sentence.text, sentence.spans)
        text = without_loops(self._tokenizer.decode(ids), sentence.text, self._target)
        spans = sentence.spans
        if not _LETTER.search(text):  # it may hold nothing but slots that the source does not have
            text = SLOT.sub(lambda slot: slot[0] * (slot[0] in sentence.text), text)
        text = _checked(text.strip(), sentence, ids)
        text = text.upper() if sentence.capitals else text
        if not (spans or sentence.before or sentence.after or SLOT.search(text)):
            return [text]
        text, spans = place_spans(text, sentence.text, spans)
        text = flatten([*sentence.before, text, *sentence.after])[0]
        return unflatten(space_spans(text, self._target), [*sentence.before, *spans, *sentence.after])


def _outer_marks(text: str, spans: list[Span]) -> tuple[list[Span], list[Span]]:
    """Those before and after all the words, but for a tag whose partner stands among them."""
    first = count_marks(text) - count_marks(text.lstrip(MARKS + " "))
    last = len(spans) - count_marks(text) + count_marks(text.rstrip(MARKS + " "))
    inner = range(first, last)
    for closing, opening in enclosing(spans).items():
        if closing.kind is Kind.CLOSING and opening and opening.kind is Kind.OPENING:
            start, end = spans.index(opening), spans.index(closing)
            if start in inner or end in inner:
                first, last = min(first, start), max(last, end + 1)
    return spans[:first], spans[last:]
