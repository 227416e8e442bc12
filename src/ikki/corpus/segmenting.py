"""Lines of a corpus as a model meets them when translating: sentence by sentence, with codes in slots."""

import random
import re
from collections.abc import Iterator
from itertools import accumulate, chain, groupby, islice, pairwise

from ikki.corpus.matching import Dictionary, with_shared_codes
from ikki.text.access_keys import split_label_end, take_key_off
from ikki.text.codes import CodeFinder
from ikki.text.grouping import Group, asides_in, grouped
from ikki.text.normalising import tidy_spaces
from ikki.text.plain import plain_test
from ikki.text.presenting import in_sentence_case, present, with_digits
from ikki.text.segments import (
    Code,
    Kind,
    Segment,
    as_text,
    codes_of,
    flatten,
    has_letters,
    joined,
    margins,
    unflatten,
)
from ikki.text.sentences import has_inner_stop, sentence_gap, split_sentences
from ikki.text.slots import SLOT, Slots

Sides = list[Segment]  # the source, and its translation if there is one
Example = tuple[str, ...]

_NUMBERS_IN_SLOTS = 0.2  # small numbers take slots only on a second try
_RAW_SHARE = 0.08  # of the lines that change: raw mode and bare CTranslate2 give a model lines as they are
_KEY = re.compile(r" ?\([&~_]\w\)|[&~_](?=\w)")
_UNSHOWN = "\0"  # holds the place of a code that the model is not to write
_UNSHOWN_RUN = re.compile(f" ?{_UNSHOWN}+(?=[.,:;!?])|{_UNSHOWN}")


class Segmenter:
    def __init__(
        self, tags: tuple[str, str], slots: Slots, seed: int, dictionary: Dictionary | None = None
    ) -> None:
        self._tags, self._slots, self._dictionary = tags, slots, dictionary or {}
        self._finder, self._is_plain, self._draw = CodeFinder(*tags), plain_test(tags[0]), random.Random(seed)

    def __call__(self, *lines: str) -> list[Example]:
        """The examples in a source line, or in a source line and its translation."""
        source = lines[0]
        if SLOT.search("".join(lines)):
            return []
        is_plain = self._is_plain(source) and not (has_inner_stop(source) or source.isupper())
        if is_plain and not any(map(_KEY.search, lines)):
            return [lines]
        examples = [example for sides in self._stretches(*lines) for example in self._examples(sides)]
        return examples + [lines] * (examples != [lines] and self._draw.random() < _RAW_SHARE)

    def _stretches(self, source: str, target: str | None = None) -> Iterator[Sides]:
        found = self._finder([source])
        sides = [_without_key(found)]
        if has_key := any(map(_is_key, found)):
            source_end = sides[0].pop()
            sides[0].append(split_label_end(source_end)[0] if isinstance(source_end, str) else source_end)
        if target is not None:
            label = as_text(_without_key(take_key_off([target], self._tags[1])))
            if has_key:
                label = split_label_end(_KEY.sub("", label, count=1) if label == target else label)[0]
            sides = list(with_shared_codes(sides[0], label, self._dictionary))
        cut = [[list(parts) for cuts, parts in groupby(side, _is_boundary) if not cuts] for side in sides]
        cut = [list(filter(has_letters, each)) for each in cut]
        if len(cut[0]) == len(cut[-1]):
            yield from map(list, zip(*cut, strict=True))

    def _examples(self, sides: Sides) -> Iterator[Example]:
        sides = [grouped(margins(side)[1], lambda opening: opening.bracket) for side in sides]
        asides = [{each.parts[0]: each.parts[1:-1] for each in asides_in(side)} for side in sides]
        for opening in filter(asides[-1].__contains__, asides[0]):
            yield from self._examples([each[opening] for each in asides])
        split = [list(_sentences(side, tag)) for side, tag in zip(sides, self._tags, strict=False)]
        for start, stop in pairwise(_cuts(split[0], split[-1])):
            runs = [
                joined(part for sentence in each[a:b] for part in [sentence_gap(tag), *sentence])
                for each, a, b, tag in zip(split, start, stop, self._tags, strict=False)
            ]
            if all(map(has_letters, runs)):
                yield self._example(*(margins(run)[1] for run in runs))

    def _example(self, source: Segment, target: Segment | None = None) -> Example:
        shown = present(source, self._slots, self._tags[0])
        texts = [shown.text]
        if target is not None:
            slots = dict(zip(map(_leaves, shown.codes), shown.slots, strict=True))
            if not slots.keys() <= set(map(_leaves, codes_of(target))):  # its codes group otherwise
                return tuple(tidy_spaces("".join(_untagged(side))) for side in (source, target))
            parts = (part if isinstance(part, str) else slots.get(_leaves(part), _UNSHOWN) for part in target)
            text = tidy_spaces(_UNSHOWN_RUN.sub("", "".join(parts)))
            texts.append(in_sentence_case(text, self._tags[1]) if shown.capitals and text.isupper() else text)
        numbers = shown.small_numbers if shown.codes and self._draw.random() >= _NUMBERS_IN_SLOTS else ()
        return tuple(with_digits(text, numbers) for text in texts)


def _is_key(part: str | Code) -> bool:
    return isinstance(part, Code) and part.kind is Kind.ACCESS_KEY


def _is_boundary(part: str | Code) -> bool:
    return isinstance(part, Code) and part.kind is Kind.BOUNDARY


def _without_key(segment: Segment) -> Segment:
    return joined(part for part in segment if not _is_key(part))


def _leaves(code: Code) -> frozenset[Code]:
    """A group is made anew on each side, so it is known by the codes in it."""
    if isinstance(code, Group):
        return frozenset().union(*map(_leaves, codes_of(code.parts)))
    return frozenset([code])


def _untagged(segment: Segment) -> Iterator[str]:
    for part in segment:
        if isinstance(part, Group):
            yield from _untagged(part.parts)
        elif isinstance(part, str) or part.kind in (Kind.WORD, Kind.MARK) or part.bracket:
            yield as_text([part])


def _sentences(segment: Segment, language: str) -> Iterator[Segment]:
    text, codes = flatten(segment)
    waiting = iter(codes)
    for sentence in split_sentences(tidy_spaces(text), language):
        yield unflatten(sentence, islice(waiting, len(SLOT.findall(sentence))))


def _cuts(sources: list[Segment], targets: list[Segment]) -> Iterator[tuple[int, int]]:
    """The sentence breaks that both sides share: as far into the line, with the same codes before them."""
    ends, codes = [], []
    for side in sources, targets:
        lengths = [0, *accumulate(len(flatten(sentence)[0]) + 10 for sentence in side)]
        ends.append([length / max(lengths[-1], 1) for length in lengths])
        codes.append([set(map(_leaves, codes_of(chain(*side[:count])))) for count in range(len(side))])
    yield 0, 0
    latest, slack = 0, 0.4 if len(sources) == len(targets) else 0.15  # of the shorter sentence beside it
    for ours in range(1, len(sources)):
        before, end, after = ends[0][ours - 1 : ours + 2]
        theirs = min(range(len(targets)), key=lambda at: abs(ends[1][at] - end), default=0)
        is_near = abs(ends[1][theirs] - end) <= slack * min(end - before, after - end)
        if theirs > latest and is_near and codes[0][ours] == codes[1][theirs]:
            yield ours, (latest := theirs)
    yield len(sources), len(targets)
