"""For the web page: joining hard-wrapped lines, and pairing sentences with their translations."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from ikki.text.languages import written_without_spaces
from ikki.text.normalising import HALF_WIDTH
from ikki.text.segments import Result
from ikki.text.sentences import split_sentences, with_unmarked_stops

Pair = tuple[str, Result]  # a stretch of the source, and its translation

_LEAST_WRAPPED_WIDTH = 24  # columns
_FULL_SHARE = 0.7  # of the widest line's width
_STOP = re.compile(r"""[.!?。।؟።…]["'”’»」』)\]]*(?:\s|$)|。""")
_LINE_END = re.compile(r"""[.!?。।؟።…:]["'”’»」』)\]]*$""")
_LIST_ITEM = re.compile(r"[-*+•‣–>#|]\s|[・●■◆※①-⑳]|\(?(?:\d{1,3}|[a-z])[.)](?:\s|[^\x00-\x7f])")
_UNFINISHED = re.compile("(?:[,、をがにでとのもへてや]|(?<![こん][にば][ちん])は)$")


def _width(line: str) -> int:
    return len(line) + sum(unicodedata.east_asian_width(each) in "WF" for each in line)


def _goes_on(line: str, following: str, widest: int) -> bool:
    """Whether the break between them is only for want of room."""
    is_full = _width(line) >= max(_LEAST_WRAPPED_WIDTH, _FULL_SHARE * widest)
    line, following = line.translate(HALF_WIDTH).strip(), following.translate(HALF_WIDTH).strip()
    if not (line and following) or _LINE_END.search(line[-10:]) or _LIST_ITEM.match(following):
        return False
    if "。 " in with_unmarked_stops(f"{line[-10:]} {following[:2]}") and not re.match("[ぁ-ゖ]。", following):
        return False
    return is_full or following[0].islower() or bool(_UNFINISHED.search(line[-10:]))


def paragraphs(text: str) -> Iterator[str]:
    """Joined by line feeds, they are `text`. Lines with no full stop among them stay apart."""
    for number, block in enumerate(text.split("\n\n")):
        if number:
            yield ""
        yield from _paragraphs(block)


def _paragraphs(block: str) -> Iterator[str]:
    lines, start = block.split("\n"), 0
    widest, is_prose = max(map(_width, lines)), _STOP.search(block.translate(HALF_WIDTH))
    for stop, (line, following) in enumerate(pairwise([*lines, ""]), 1):
        if not (is_prose and _goes_on(line, following, widest)):
            yield "\n".join(lines[start:stop])
            start = stop


def unwrapped(paragraph: str, language: str) -> str:
    first, *rest = paragraph.split("\n")
    lines, has_spaces = [first, *map(str.strip, rest)], not written_without_spaces(language)
    joined = []
    for line, following in pairwise(lines):
        line = line.rstrip()
        is_hyphenated = line.endswith("-") and line[-2:-1].isalpha()
        between_words = has_spaces or (line[-1:] + following[:1]).isascii()
        joined.append(line + " " * (between_words and not is_hyphenated))
    return "".join(joined) + lines[-1]


def sentences(paragraph: str, language: str) -> list[str]:
    """Joined, they are `paragraph`."""
    folded = paragraph.translate(HALF_WIDTH).replace("\n", " ")  # each character keeps its place
    starts, at = [], 0
    for sentence in split_sentences(folded, language):
        for number, word in enumerate(sentence.split()):
            word = word.rstrip("。")  # splitting may add one
            at = max(folded.find(word, at), at)
            starts += [at] * (number == 0)
            at += len(word)
    return [paragraph[start:stop] for start, stop in pairwise([0, *starts[1:], len(paragraph)])]


def aligned(whole: Result, alone: list[Pair]) -> Iterator[Pair]:
    """Cut a paragraph's translation where its sentences' own translations are found in it.

    A sentence alone can differ, if a tag or a placeholder runs on into the next. It is then paired with
    whatever lies between its neighbours.
    """
    at, unmatched = 0, ""
    for source, result in alone:
        text = result.text.strip()
        found = whole.text.find(text, at, at + len(text) + 4 * len(unmatched) + 20)
        if found < 0 or not text or (whole.text[at:found].strip() and not unmatched):
            unmatched += source
            continue
        if unmatched:
            yield unmatched, whole._replace(text=whole.text[at:found])
            at = found
        yield source, result._replace(text=whole.text[at : found + len(text)])
        at, unmatched = found + len(text), ""
    if unmatched or whole.text[at:]:
        rest = whole._replace(text=whole.text[at:])
        yield unmatched, rest if unmatched else rest._replace(reasons=(), confidence=1.0)
