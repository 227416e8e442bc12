"""What a model reads of a sentence. Translating and training both go through this."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ikki.text.languages import written_without_spaces
from ikki.text.normalising import tidy_spaces
from ikki.text.segments import LETTER, Code, Kind, Origin, Segment, partners
from ikki.text.slots import Slots

# Grammar turns on these ("1 file", "2時間"), and a model has met them all, so it reads their digits.
_SMALL_NUMBER = re.compile("[1-9]?[0-9]")


class Presented(NamedTuple):
    text: str  # with a slot for each code that the model is to place
    codes: Sequence[Code] = ()
    slots: Sequence[str] = ()  # one for each of those codes
    inner: slice | None = None  # the sentence less the marks at its ends, if it has codes
    capitals: bool = False  # the sentence was all in capitals, and `text` is not

    @property
    def counts(self) -> list[str]:
        """The slots that may be a plural's number, which is the only figure that comes as markup."""
        return [
            slot for slot, code in zip(self.slots, self.codes, strict=True) if code.origin is Origin.MARKUP
        ]

    @property
    def small_numbers(self) -> list[tuple[str, str]]:
        """Each one's slot and digits. A slot that serves twice could not be told from its twin."""
        return [
            (slot, code.text)
            for slot, code in zip(self.slots, self.codes, strict=True)
            if _SMALL_NUMBER.fullmatch(code.text) and self.slots.count(slot) == 1
        ]


def with_digits(text: str, small_numbers: Sequence[tuple[str, str]]) -> str:
    for slot, digits in small_numbers:
        text = text.replace(slot, digits)
    return text


def in_sentence_case(text: str, language: str) -> str:
    text = LETTER.sub(lambda first: first[0].upper(), text.lower(), count=1)
    return re.sub(r"\bi\b", "I", text) if language.startswith("en") else text


def present(sentence: Segment, slots: Slots, language: str) -> Presented:
    """The sentence has letters, and its codes are grouped."""
    if len(sentence) == 1:
        presented = Presented(str(sentence[0]))
    else:
        texts, codes, places = [], [], []
        for part in _shown(sentence[inner := _inner(sentence)]):
            if isinstance(part, str):
                texts.append(part)
            elif part.kind is not Kind.ANCHOR:
                places.append(len(texts))
                codes.append(part)
                texts.append("")
        assigned = slots.assign(codes)
        for place, slot in zip(places, assigned, strict=True):
            texts[place] = slot
        presented = Presented(tidy_spaces("".join(texts)), codes, assigned, inner)
    if presented.text.isupper() and not written_without_spaces(language):
        return presented._replace(text=in_sentence_case(presented.text, language), capitals=True)
    return presented


def _inner(source: Segment) -> slice:
    """Marks before and after all the words need no model, unless their partners stand among the words."""
    first, last = source[0], source[-1]
    if isinstance(first, str) and isinstance(last, str) and first.strip() and last.strip():
        return slice(0, len(source))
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
    """Less a mark that only the final stop follows."""
    if len(inner) < 3 or isinstance(mark := inner[-2], str) or mark.kind is not Kind.MARK:
        return inner
    if not isinstance(stop := inner[-1], str) or LETTER.search(stop):
        return inner
    before = inner[-3]
    return [*inner[:-3], before.rstrip() if isinstance(before, str) else before, stop]
