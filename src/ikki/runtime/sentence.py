"""Sentences on their way through a model: to piece ids with slots, and back to text with slots."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from operator import attrgetter

from ikki.runtime.engine import Answer, Ids
from ikki.runtime.native_tokenizer import NativeTokenizer
from ikki.text.languages import capitalises_nouns, is_cjk
from ikki.text.loops import has_run, without_loops
from ikki.text.nouns import with_compounds_cased
from ikki.text.number_words import digits_to_slots, implied_numbers
from ikki.text.pieces import output_limit
from ikki.text.presenting import Presented, present, with_digits
from ikki.text.punctuation import without_debris
from ikki.text.segments import (
    LETTER,
    Author,
    Code,
    Kind,
    Origin,
    Segment,
    Translation,
    as_text,
    codes_of,
    has_letters,
    unflatten,
)
from ikki.text.sentences import has_inner_stop, split_sentences, split_until
from ikki.text.slots import SLOT, WORD_SLOTS, Slots
from ikki.text.spelling import Speller
from ikki.text.subwords import Tokenizer
from ikki.text.unseen import unseen_reasons, with_copies, with_slots

Model = Callable[[list[Ids]], Sequence[Answer]]

# Reasons for review that only the translator can know.
SPLIT = "it is more than this model takes at once, so it is translated in parts"
NOTHING_WRITTEN = "the model wrote nothing, so it is left untranslated"
UNKNOWN_CAPITALS = "it is copied as an acronym, but may be a word that the model does not know"
ENDLESS = "the translation did not end, and is cut short"

_ids = attrgetter("ids")
_NOTHING = Presented("")
_CONTENT = re.compile(f"[^\\W_]|[{WORD_SLOTS}]")
_SHORT_WORD = re.compile(r"\W*+([A-Za-z]{2,5}+)\W*+")
_VOWEL = re.compile("[aeiouy]")
_MAY_NEED_MENDING = re.compile(r"[<{}%~_`*|\\()（）\[\]【】\x00-\x1f]")


@dataclass(slots=True)
class Sentence:
    source: Segment  # normalised
    ids: Ids = field(default_factory=list)  # none, if there is nothing for the model
    shown: Presented = _NOTHING
    as_digits: Sequence[tuple[str, str]] = ()  # the small numbers that `ids` spell, each with its slot
    copies: Mapping[str, str] | None = None  # unseen words, by the slots that `shown` has for them
    written: Segment = field(default_factory=list)
    confidence: float = 1.0
    reasons: tuple[str, ...] = ()
    origin: Author = "student"

    def take(self, answer: Answer) -> None:
        self.confidence, self.reasons = answer.confidence, self.reasons + answer.reasons
        self.origin = "teacher" if answer.by_teacher else "student"


def checked(written: str, sentence: Sentence, ids: Ids) -> str:
    if not written:
        sentence.reasons += (NOTHING_WRITTEN,)
    elif len(ids) == output_limit(len(sentence.ids)):
        sentence.reasons += (ENDLESS,)
    return written or sentence.shown.text


def _must_part(first: Segment, second: Segment) -> bool:
    """Even in a language with no spaces: `*a**b*` is no emphasis, so a stop or a space must part them."""
    ends, starts = (any(code.spaced for code in codes_of(side)) for side in (first[-1:], second[:1]))
    return ends or (starts and not as_text(first[-1:]).endswith(("。", "！", "？", "!", "?")))


def joined_sentences(sentences: list[Sentence], gap: str) -> Translation:
    if len(sentences) == 1:
        (only,) = sentences
        return Translation([(only.written, only.confidence)], only.reasons, only.origin)
    parts: list[tuple[Segment, float]] = []
    for sentence in sentences:
        is_spaced = not gap and parts and _must_part(parts[-1][0], sentence.written)
        parts += ([" " if is_spaced else gap], 1.0), (sentence.written, sentence.confidence)
    reasons = tuple(dict.fromkeys(why for each in sentences for why in each.reasons))
    return Translation(parts[1:], reasons, origin_of(sentences))


def origin_of(parts: Iterable[Sentence | Translation]) -> Author:
    """The teacher's, if it wrote any of them."""
    return "teacher" if any(part.origin == "teacher" for part in parts) else "student"


def _taken(codes: Iterator[Code], text: str) -> list[Code]:
    return list(islice(codes, len(SLOT.findall(text))))


class SentenceTranslator:
    def __init__(
        self,
        tokenizer: Tokenizer,
        source: str,
        target: str,
        max_pieces: int,
        slots: Slots,
        speller: Speller | None,
    ) -> None:
        self._read = speller.read if speller else lambda text: (text, (), ())
        self.knows = speller.knows if speller else None
        self.tokenizer, self._slots = NativeTokenizer(tokenizer), slots
        self.source, self.target, self._max_pieces = source, target, max_pieces
        self._capitalises_nouns = capitalises_nouns(target)

    def split(self, text: str, codes: list[Code]) -> list[Sentence]:
        """`text` is normalised, and has a stand-in for each code."""
        waiting, sentences = iter(codes), []
        for whole in split_sentences(text, self.source):
            own = _taken(waiting, whole) if codes and whole != text else codes
            if len(own) <= self._max_pieces and (
                sentence := self.whole(unflatten(whole, own) if own else [whole])
            ):
                sentences.append(sentence)
                continue
            parts, unused = list(split_until(whole, self._fits)), iter(own)
            for part in parts:
                sentences.append(self._encode(unflatten(part, _taken(unused, part)), digits=False))
                sentences[-1].reasons += (SPLIT,) * (len(parts) > 1)
        return sentences

    def whole(self, source: Segment) -> Sentence | None:
        """None if it is more than the model takes."""
        sentence = self._encode(source)
        return sentence if len(sentence.ids) <= self._max_pieces else None

    def is_one_piece(self, word: str) -> bool:
        return len(self.tokenizer.encode(word)) == 1

    def split_plain(self, text: str) -> list[Sentence]:
        """The same for text with no code, and quicker for one sentence."""
        if not (has_inner_stop(text) or text.isupper()):
            spelt, typos, unseen = self._read(text)
            spelt, copies = with_slots(spelt, unseen, self._slots.names) if unseen else (spelt, None)
            if len(ids := self.tokenizer.encode(spelt)) <= self._max_pieces:
                return [Sentence([text], ids, Presented(spelt), (), copies, reasons=typos)]
        return self.split(text, [])

    def run(self, sentences: list[Sentence], model: Model) -> None:
        """Set what is `written` for those that have words: one text, which may hold slots."""
        asked, again = list(filter(_ids, sentences)), []
        if not asked:
            return
        for sentence, answer in zip(asked, model(list(map(_ids, asked))), strict=True):
            text = self.tokenizer.decode(answer.ids)
            if sentence.as_digits:
                text, missing = digits_to_slots(text, sentence.as_digits, self.target, sentence.shown.counts)
                if missing and not self._implies(text, missing, sentence):
                    sentence.ids, sentence.as_digits = self.tokenizer.encode(sentence.shown.text), ()
                    again.append(sentence)  # it lost a number, which a slot is surer to keep
                    continue
            sentence.take(answer)
            sentence.written = [self._mended(sentence, text, answer.ids)]
        if again:
            self.run(again, model)

    def _implies(self, text: str, numbers: dict[str, str], sentence: Sentence) -> bool:
        """Whether English words say these numbers. If so, they are codes of the sentence no longer."""
        shown = sentence.shown
        said = [code for slot, code in zip(shown.slots, shown.codes, strict=True) if slot in numbers]
        if not (is_cjk(self.source) and self.target.startswith("en")):
            return False
        is_count = any(code.origin is Origin.MARKUP for code in said)  # a plural's, which must come through
        if is_count or Counter(numbers.values()) - Counter(implied_numbers(text)):
            return False
        sentence.source = [as_text([part]) if part in said else part for part in sentence.source]
        return True

    def _fits(self, text: str) -> bool:
        if not LETTER.search(text):
            return True
        return len(self.tokenizer.encode(text.replace(Kind.ANCHOR, ""))) <= self._max_pieces

    def _encode(self, source: Segment, digits: bool = True) -> Sentence:
        if not has_letters(source):
            return Sentence(source, written=source)
        shown = present(source, self._slots, self.source)
        if shown.capitals and (acronym := self._acronym(shown.text)):
            may_be_word = len(acronym) > 3 and bool(_VOWEL.search(acronym))
            return Sentence(source, written=source, reasons=(UNKNOWN_CAPITALS,) * may_be_word)
        spelt, typos, unseen = (shown.text, (), ()) if shown.capitals else self._read(shown.text)
        spelt, copies = with_slots(spelt, unseen, self._slots.names) if unseen else (spelt, None)
        shown = shown._replace(text=spelt) if typos or copies else shown
        numbers = shown.small_numbers if digits and shown.codes else ()
        ids = self.tokenizer.encode(with_digits(spelt, numbers))
        return Sentence(source, ids, shown, numbers, copies, reasons=typos)

    def _acronym(self, text: str) -> str:
        """Of a sentence in capitals: one short word that the model does not know. It would write DLL as D."""
        word = found[1].lower() if (found := _SHORT_WORD.fullmatch(text)) else ""
        return "" if (self.knows or _VOWEL.search)(word) else word

    def _mended(self, sentence: Sentence, text: str, ids: Ids) -> str:
        given = sentence.shown.text
        # A loop says something four times, and all but the first are spelt alike.
        if len(ids) - len(set(ids)) > 1 and has_run(sorted(ids), 3):
            text = without_loops(text, given, self.target)
        for slot in () if text.isascii() else SLOT.findall(text):
            text = text if slot in given else text.replace(slot, "")
        if "  " in text or _MAY_NEED_MENDING.search(text):
            from ikki.text.repair import without_syntax

            text = without_syntax(text, given)
        text = without_debris(text, given)
        if self._capitalises_nouns:
            text = with_compounds_cased(text, given, self.tokenizer.encode)
        text = checked(text.strip() if text[:1].isalnum() or _CONTENT.search(text) else "", sentence, ids)
        if sentence.copies and self.knows:
            sentence.reasons += unseen_reasons(text, sentence.copies, given, self.knows)
            return with_copies(text, sentence.copies)
        return text.upper() if sentence.shown.capitals else text
