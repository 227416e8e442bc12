"""Copying the out-of-vocabulary words of a student: those that it never read.

Given their pieces, a small model drops them or writes a word that is spelt alike: "Maus" for "house".
"""

import re
from collections.abc import Container, Mapping

from ikki.text.slots import SLOT
from ikki.text.spelling import WORD

UNSEEN = "the model does not know a word"


def with_slots(text: str, unseen: Container[str], slots: str) -> tuple[str, dict[str, str]]:
    """The text with a free one of the `slots` for each such word, while they last, and each one's word."""
    free, copies = [slot for slot in reversed(slots) if slot not in text], {}

    def slot_for(word: re.Match[str]) -> str:
        if word[0] not in unseen or not free:
            return word[0]
        copies[free[-1]] = word[0]
        return free.pop()

    return WORD.sub(slot_for, text), copies


def unseen_reasons(written: str, copies: Mapping[str, str], shown: str) -> tuple[str, ...]:
    """A name that came through needs no review. It has a capital, soon after a word in lower case."""

    def is_name(slot: str, word: str) -> bool:
        return word.istitle() and bool(
            re.search(rf"\b[a-z]++,? (?:[A-Z][a-z]++ |{SLOT.pattern} )?{slot}", shown)
        )

    words = (word for slot, word in copies.items() if slot not in written or not is_name(slot, word))
    return tuple(f"{UNSEEN}: {word}" for word in dict.fromkeys(words))


def with_copies(written: str, copies: Mapping[str, str]) -> str:
    """Each word in place of its slot, once. A slot does not show whether a space belongs beside it."""
    unused = dict(copies)

    def copy(slot: re.Match[str]) -> str:
        if slot[0] not in unused:
            return "" if slot[0] in copies else slot[0]
        before, after = written[: slot.start()][-1:], written[slot.end() :][:1]
        return " " * _is_latin(before) + unused.pop(slot[0]) + " " * (_is_latin(after) or after in unused)

    return SLOT.sub(copy, written)


def _is_latin(sign: str) -> bool:
    return sign.isalnum() and sign < "\u2e80"
