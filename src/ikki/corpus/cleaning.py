"""Corpus filtering: empty, long, duplicate and leaked lines are dropped, and counted by reason."""

import hashlib
import heapq
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

import regex

from ikki.text.normalising import normalise_source, tidy_spaces
from ikki.text.slots import SLOT

Pair = tuple[str, str]

# Far past any sentence. The finer limit, in pieces, needs the tokenizer that this text is about to train.
_MAX_CHARACTERS = 4_000
_NOT_WORDS = regex.compile(r"[\s\p{P}]+")
_LOOP = regex.compile(r"(\p{L}.{1,40}?)\1{3}")  # four times in a row


def _digest(text: str) -> int:
    """A 64-bit hash, so that memory does not depend on the lines' length."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def _loose_digest(text: str) -> int:
    """The same for lines that differ only in case, width, spacing or punctuation."""
    return _digest(_NOT_WORDS.sub("", unicodedata.normalize("NFKC", text).casefold()) or text)


def tidy_pair(pair: Pair) -> Pair:
    return normalise_source(pair[0]), tidy_spaces(pair[1])


def tidy_either_way(line: str) -> str:
    """Tidy half of all lines as a source and half as a target, for a model that may become either."""
    return normalise_source(line) if _digest(tidy_spaces(line)) % 2 else tidy_spaces(line)


def hold_out(pairs: Iterable[Pair], most: int) -> list[Pair]:
    """A dev set of a tenth of the pairs, `most` at most: the same in any order, and in either direction."""
    total = 0

    def usable() -> Iterator[Pair]:
        nonlocal total
        for pair in map(tidy_pair, pairs):
            if all(0 < len(side) <= _MAX_CHARACTERS for side in pair):
                total += 1
                yield pair

    lowest = heapq.nsmallest(most, usable(), key=lambda pair: sum(map(_loose_digest, pair)) % 2**64)
    return list(dict.fromkeys(lowest[: max(total // 10, 1)]))


def piece_fault(source_pieces: int, target_pieces: int, max_pieces: int, max_ratio: float) -> str | None:
    shorter, longer = sorted((source_pieces, target_pieces))
    if longer > max_pieces:
        return "too_long"
    # The slack spares short pairs, in which one rare word can triple the count.
    return "badly_matched" if longer > max_ratio * shorter + 5 else None


def translation_fault(source: str, target: str, translates: bool = True) -> str | None:
    """Why no model should learn from a translation. `translates` is false within one language."""
    if not target.strip():
        return "empty"
    if "⁇" in target and "⁇" not in source:
        return "unknown_piece"
    if sorted(SLOT.findall(source)) != sorted(SLOT.findall(target)):
        return "broken_codes"
    if _LOOP.search(target) and not _LOOP.search(source):
        return "looping"
    # A name or a word of two languages may well stay as it is.
    is_copy = len(source) > 20 and _loose_digest(source) == _loose_digest(target)
    return "untranslated" if translates and is_copy else None


class Cleaner:
    """Filters the parallel text, and then the monolingual text, of one run."""

    def __init__(self, evaluation_pairs: Iterable[Pair]) -> None:
        self._evaluation = {_loose_digest(side) for pair in evaluation_pairs for side in pair}
        self._seen: set[int] = set()

    def pairs(self, pairs: Iterable[Pair], counts: Counter[str]) -> Iterator[Pair]:
        for pair in map(tidy_pair, pairs):
            if self.keeps(pair, counts):
                self._seen.update(map(_digest, pair))  # as monolingual text, these would be repeats
                yield pair

    def lines(self, lines: Iterable[str], counts: Counter[str]) -> Iterator[str]:
        return (line for line in lines if self.keeps((line,), counts))

    def keeps(self, sides: tuple[str, ...], counts: Counter[str]) -> bool:
        digest = _digest("\t".join(sides))
        if not all(sides):
            verdict = "empty"
        elif max(map(len, sides)) > _MAX_CHARACTERS:
            verdict = "too_long"
        elif any(_loose_digest(side) in self._evaluation for side in sides):
            verdict = "in_dev_or_test"
        elif digest in self._seen:
            verdict = "repeated"
        else:
            verdict = "kept"
            self._seen.add(digest)
        counts[verdict] += 1
        return verdict == "kept"
