"""Copying the out-of-vocabulary words of a student: those that it never read.

Given their pieces, a small model drops them or writes a word that is spelt alike: "Maus" for "house".
"""

import re
from collections.abc import Callable, Container, Mapping

from ikki.text.slots import SLOT, TYPED
from ikki.text.spelling import WORD

UNSEEN = "the model does not know a word"

_FIRST_CJK = "\u2e80"
_SHORTEST_PART = 3  # letters. With two, any word that starts with "in" or ends with "ed" might pass


def with_slots(text: str, unseen: Container[str], slots: str) -> tuple[str, dict[str, str]]:
    """The text with a free one of the `slots` for each such word, while they last, and each one's word."""
    free, copies = [slot for slot in reversed(slots) if slot not in text], {}

    def slot_for(word: re.Match[str]) -> str:
        if word[0] not in unseen or not free:
            return word[0]
        copies[free[-1]] = word[0]
        return free.pop()

    return WORD.sub(slot_for, text), copies


def _is_name(word: str, slot: str, shown: str) -> bool:
    """It has a capital, soon after a word in lower case."""
    return word.istitle() and bool(re.search(rf"\b[a-z]++,? (?:[A-Z][a-z]++ |{SLOT.pattern} )?{slot}", shown))


def _is_identifier(word: str, slot: str, shown: str, knows: Callable[[str], bool]) -> bool:
    """Two known words run together, which tags hold alone: `<b>leftarrow</b>`."""
    if not re.search(f"[{TYPED.openings}]{slot}[{TYPED.closings}]", shown):
        return False
    cuts = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
    return word.islower() and any(knows(word[:at]) and knows(word[at:]) for at in cuts)


def unseen_reasons(
    written: str, copies: Mapping[str, str], shown: str, knows: Callable[[str], bool]
) -> tuple[str, ...]:
    """A name or an identifier that came through needs no review."""
    words = (
        word
        for slot, word in copies.items()
        if slot not in written
        or not (_is_name(word, slot, shown) or _is_identifier(word, slot, shown, knows))
    )
    return tuple(f"{UNSEEN}: {word}" for word in dict.fromkeys(words))


def with_copies(written: str, copies: Mapping[str, str]) -> str:
    """Each word in place of its slot, once. A slot does not show whether a space belongs beside it."""
    for slot, word in copies.items():
        before, found, after = written.partition(slot)
        if found:
            after = after.replace(f" {slot}", "").replace(slot, "")
            written = before + _gap(before[-1:]) + word + _gap(after[:1]) + after
    return written


def _gap(neighbour: str) -> str:
    return " " if neighbour.isalnum() and neighbour < _FIRST_CJK else ""
