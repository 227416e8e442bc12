"""Slots: the reserved pieces that carry codes through a model. In text, each is a character of its own."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from ikki.text.pieces import UNKNOWN, slot_piece
from ikki.text.segments import STAND_IN, Kind
from ikki.text.subwords import Tokenizer

# Few, so that each is seen often enough to be learnt. A sentence with more codes is split.
WORD_SLOTS = "".join(chr(ord(Kind.WORD) + number) for number in range(8))
MARK_SLOTS = "".join(chr(ord(Kind.MARK) + number) for number in range(8))

SLOT = STAND_IN
_MARKS = Kind.MARK + Kind.OPENING + Kind.CLOSING
_MARK_RUN = re.compile(f" ?[{MARK_SLOTS}][{MARK_SLOTS} ]*")


def has_room(text: str) -> bool:
    return text.count(Kind.WORD) <= len(WORD_SLOTS) and sum(map(text.count, _MARKS)) <= len(MARK_SLOTS)


def number_slots(text: str, words: Sequence[str] = WORD_SLOTS, marks: Sequence[str] = MARK_SLOTS) -> str:
    """Give each stand-in the next free slot of its sort."""
    free = {Kind.WORD.value: iter(words), **dict.fromkeys(_MARKS, iter(marks))}
    return SLOT.sub(lambda found: next(free[found[0]]), text)


class SlotTokenizer:
    """Text with slots to pieces, and back."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        slots = WORD_SLOTS + MARK_SLOTS
        pieces = tokenizer.look_up([slot_piece(number) for number in range(len(slots))])
        self._pieces = dict(zip(slots, pieces, strict=True))
        # No vocabulary has these characters, so SentencePiece spells each in three bytes.
        self._bytes = {
            piece: tokenizer.look_up([f"<0x{byte:02X}>" for byte in slot.encode()])
            for slot, piece in self._pieces.items()
        }
        self._spelt = {tuple(spelt): piece for piece, spelt in self._bytes.items()}
        self._special = {UNKNOWN, *self._bytes}

    def encode(self, text: str) -> list[int]:
        if not SLOT.search(text):
            return self._tokenizer.encode(text)
        # Marks go between the pieces of the bare text, so that words keep the pieces that the model knows.
        bare, marks, done = "", [], 0
        for run in _MARK_RUN.finditer(text):
            bare += text[done : run.start()]
            marks += [(len(bare), self._pieces[slot]) for slot in run[0] if slot != " "]
            done = run.end()
            if bare and " " in run[0] and text[done : done + 1] not in ".,;:!?":
                bare += " "
        ids = self._tokenizer.encode(bare + text[done:])
        starts = self._tokenizer.starts(ids) if marks else []
        for place, piece in reversed(marks):
            ids.insert(bisect_left(starts, place), piece)
        merged: list[int] = []
        for piece in ids:
            merged.append(piece)
            if slot := self._spelt.get(tuple(merged[-3:])):
                merged[-3:] = [slot]
        return merged

    def decode(self, ids: list[int]) -> str:
        if not self._special.isdisjoint(ids):
            ids = [part for piece in ids if piece != UNKNOWN for part in self._bytes.get(piece, [piece])]
        return self._tokenizer.decode(ids).replace("\ufffd", "")
