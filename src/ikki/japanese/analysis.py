"""A sentence's bunsetsu, as one mark for each symbol. Symbols are characters at first, and pieces later."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple, TypeVar

import regex

from ikki.text.normalising import tidy_spaces

Symbol = TypeVar("Symbol")

OPENS = 1  # the first symbol of a bunsetsu
CUTS = 2  # punctuation or the topic marker は, where reordering stops

# Not every \p{P}: ・ stands inside names, and % inside quantities.
_PUNCTUATION = regex.compile(r'[、。､｡，．,.!?！？:;：；…‥"\p{Ps}\p{Pe}\p{Pi}\p{Pf}]+')


class Word(NamedTuple):
    text: str
    opens: bool
    particle: bool


@dataclass(frozen=True)
class Analysis:
    text: str
    marks: list[int]  # one for each character

    @classmethod
    def of(cls, words: Iterable[Word]) -> "Analysis":
        texts: list[str] = []
        marks: list[int] = []
        for text, opens, particle in words:
            if text:
                cuts = CUTS if (particle and text == "は") or _PUNCTUATION.fullmatch(text) else 0
                marks += [cuts | OPENS if opens or not marks else cuts] + [cuts] * (len(text) - 1)
                texts.append(text)
        return cls("".join(texts), marks)

    @property
    def bunsetsu(self) -> list[str]:
        return [self.text[start:stop] for start, stop in bunsetsu_spans(self.marks)]

    def tidied(self) -> "Analysis":
        """With its spaces tidied, as all training text is."""
        text, kept, pending = tidy_spaces(self.text), [], OPENS
        for character, mark in zip(self.text, self.marks, strict=True):
            if character.isspace():
                pending |= mark & OPENS
            else:
                kept.append(mark | pending)
                pending = 0
        marks = iter(kept)
        return Analysis(text, [0 if character == " " else next(marks) for character in text])


def bunsetsu_spans(marks: Sequence[int]) -> list[tuple[int, int]]:
    starts = [index for index, mark in enumerate(marks) if mark & OPENS or index == 0]
    return list(pairwise([*starts, len(marks)]))


def edges(marks: Sequence[int]) -> list[int]:
    """The places inside a sentence where a bunsetsu or a cutting token starts or stops."""
    return [
        index
        for index in range(1, len(marks))
        if marks[index] & OPENS or (marks[index] ^ marks[index - 1]) & CUTS
    ]


def snap(marks: Sequence[int], piece_starts: Sequence[int]) -> tuple[list[int], int]:
    """Marks for pieces that start at these characters, and how many edges had to move to meet a piece's."""
    places = [*piece_starts, len(marks)]
    at_piece, moved = [0], 0
    for edge in edges(marks):
        after = bisect_left(places, edge)
        # The bytes of one character share a start, and must stay together.
        before = bisect_left(places, places[after - 1])
        at_piece.append(before if edge - places[before] < places[after] - edge else after)
        moved += places[after] != edge
    snapped = [0] * len(places)
    for edge, (start, stop) in zip([0, *edges(marks)], pairwise([*at_piece, len(places)]), strict=True):
        opens = snapped[start] & OPENS | marks[edge] & OPENS
        snapped[start:stop] = [marks[edge] & CUTS] * (stop - start)
        snapped[start] |= opens
    return snapped[:-1], moved


def reorder(symbols: Sequence[Symbol], marks: Sequence[int]) -> list[list[Symbol]]:
    """The groups of an SVO-like order: bunsetsu reversed between the cutting tokens, which stay put."""
    groups: list[list[Symbol]] = []
    for cuts, stretch in groupby(zip(symbols, marks, strict=True), key=lambda pair: pair[1] & CUTS):
        parts: list[list[Symbol]] = []
        for symbol, mark in stretch:
            if not parts or (mark & OPENS and not cuts):
                parts.append([])
            parts[-1].append(symbol)
        groups += reversed(parts)
    return groups


def boundary_f1(found: Iterable[Analysis], gold: Iterable[Analysis]) -> float:
    """Over the boundaries inside sentences: the one at the start of each is free."""
    shared = total = 0
    for pair in zip(found, gold, strict=True):
        ours, theirs = ({start for start, _ in bunsetsu_spans(side.marks)[1:]} for side in pair)
        shared, total = shared + len(ours & theirs), total + len(ours) + len(theirs)
    return 2 * shared / total if total else 1.0
