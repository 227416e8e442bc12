"""Slots: the reserved pieces that carry codes through a model. In text, each is a character of its own."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterable
from typing import NamedTuple

from ikki.text.pieces import UNKNOWN, slot_piece
from ikki.text.segments import STAND_IN, Code, Kind
from ikki.text.subwords import Tokenizer

WORD_SLOTS = "".join(chr(ord(Kind.WORD) + number) for number in range(16))
MARK_SLOTS = "".join(chr(ord(Kind.MARK) + number) for number in range(16))

SLOT = STAND_IN
_BY_PIECE = WORD_SLOTS[:8] + MARK_SLOTS[:8] + WORD_SLOTS[8:] + MARK_SLOTS[8:]
_MARK_RUN = re.compile(f" ?[{MARK_SLOTS}][{MARK_SLOTS} ]*")
# Figures, and the placeholders that a program fills with a number.
_NUMBER = re.compile(
    r"[-−+]?[$€£¥]?\d[\d.,'’\s–]*%?|%(?:\d\$|\(\w+\))?[\d.]*l{0,2}[diuf]|[$%]?\{+(?:n|count|number)\}+"
)


class Slots(NamedTuple):
    """The slots for each sort of code. Few, so that each is seen often enough to be learnt."""

    names: str
    numbers: str
    openings: str
    closings: str
    marks: str
    asides: str

    def assign(self, codes: Iterable[Code]) -> list[str]:
        """The next slot of its sort for each code. Where a sort runs out, it starts again."""
        used: dict[str, int] = {}
        slots: list[str] = []
        unclosed: list[int] = []
        for code in codes:
            pool = counted = self._pool(code)
            if code.kind is Kind.CLOSING and self.closings != self.openings:
                counted = self.openings
                if unclosed:  # a pair's halves have the same number
                    slots.append(pool[unclosed.pop()])
                    continue
            number = used[counted] = (used.get(counted, -1) + 1) % len(pool)
            if code.kind is Kind.OPENING:
                unclosed.append(number)
            slots.append(pool[number])
        return slots

    def _pool(self, code: Code) -> str:
        if code.kind is Kind.WORD:
            return self.numbers if _NUMBER.fullmatch(code.text) else self.names
        if code.kind is Kind.OPENING:
            return self.openings
        return self.closings if code.kind is Kind.CLOSING else self.asides if code.bracket else self.marks


TYPED = Slots(
    WORD_SLOTS[:10], WORD_SLOTS[10:], MARK_SLOTS[:5], MARK_SLOTS[5:10], MARK_SLOTS[10:13], MARK_SLOTS[13:]
)
UNTYPED = Slots(*[WORD_SLOTS[:8]] * 2, *[MARK_SLOTS[:8]] * 4)  # what models of format 1 learnt


def slots_of(abilities: Container[str]) -> Slots:
    return TYPED if "typed slots" in abilities else UNTYPED


class SlotTokenizer:
    """Text with slots to pieces, and back."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        pieces = tokenizer.look_up([slot_piece(number) for number in range(len(_BY_PIECE))])
        self.pieces = dict(zip(_BY_PIECE, pieces, strict=True))
        # No vocabulary has these characters, so SentencePiece spells each in three bytes.
        self._bytes = {
            piece: tokenizer.look_up([f"<0x{byte:02X}>" for byte in slot.encode()])
            for slot, piece in self.pieces.items()
        }
        self._spelt = {tuple(spelt): piece for piece, spelt in self._bytes.items()}
        self._last_bytes = {spelt[-1] for spelt in self._spelt}
        self._special = {UNKNOWN, *self._bytes}
        self._spellings = [
            piece.replace("▁", " ").replace("\r", " ").replace("\ufffd", "") for piece in tokenizer.pieces
        ]
        for slot, piece in self.pieces.items():
            self._spellings[piece] = slot
        self._unspelt = set(range(tokenizer.text_pieces.start)) - set(self._bytes)

    def encode(self, text: str) -> list[int]:
        if text.isascii() or not SLOT.search(text):
            return self._tokenizer.encode(text)
        # Marks go between the pieces of the bare text, so that words keep the pieces that the model knows.
        bare, marks, done = "", [], 0
        for run in _MARK_RUN.finditer(text):
            bare += text[done : run.start()]
            marks += [(len(bare), self.pieces[slot]) for slot in run[0] if slot != " "]
            done = run.end()
            if bare and " " in run[0] and text[done : done + 1] not in ".,;:!?":
                bare += " "
        ids = self._tokenizer.encode(bare := bare + text[done:])
        starts = self._tokenizer.starts(ids) if marks else []
        for place, piece in reversed(marks):
            ids.insert(bisect_left(starts, place), piece)
        if not SLOT.search(bare):
            return ids
        merged: list[int] = []
        for piece in ids:
            merged.append(piece)
            if piece in self._last_bytes and (slot := self._spelt.get(tuple(merged[-3:]))):
                merged[-3:] = [slot]
        return merged

    def decode(self, ids: list[int]) -> str:
        if self._unspelt.isdisjoint(ids):  # as SentencePiece would, without the cost of a call
            return "".join([self._spellings[piece] for piece in ids]).lstrip(" ")
        if not self._special.isdisjoint(ids):
            ids = [part for piece in ids if piece != UNKNOWN for part in self._bytes.get(piece, [piece])]
        return self._tokenizer.decode(ids).replace("\ufffd", "")
