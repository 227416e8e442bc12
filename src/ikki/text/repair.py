"""Mending the codes in what a model wrote for one sentence."""

import re
from collections.abc import Iterator, Sequence

from ikki.text.check import stray_brackets
from ikki.text.segments import STAND_IN, Code, Kind, Segment, codes_of, flatten, partners, unflatten

# The model was shown no syntax, so any that it writes is made up.
_SYNTAX = re.compile(
    r"</?[A-Za-z][^<>\ufdd0-\ufdef]{0,100}>|\{[^{}\ufdd0-\ufdef]{0,100}\}|"
    r"(?<!\d)%(?:\(\w+\)|\d\$)?[A-Za-z]\w*|\([&~_]\w\)|[~_](?=\w)"
    r"|[(（\[]\s*[)）\]]|[`*|{}\\\x00-\x1f]"
)
# Where a code can go: at either end of the words, after a space, or where a run of hiragana ends.
_GAPS = re.compile(r"^|(?<= )|(?<=[ぁ-ゖ、])(?=[^\Wぁ-ゖ])|(?<![.!?。！？:;,])(?=[.!?。！？:;,]*+$)")
_TOKEN = re.compile(r"[ァ-ヺー]+|[ぁ-ゖ]+|[\u3400-\u9fff]|[^\W\u3040-\u9fff]+|\ufdd0")
AROUND_SLOT = re.compile(f"({STAND_IN.pattern})")
_STOPS = ".!?。！？:;, "
_STEM = 4  # letters that two forms of a word share


def without_syntax(written: str, source: str) -> str:
    written = _SYNTAX.sub(lambda found: found[0] * (found[0] in source), written)
    strays = set(stray_brackets(written))
    return " ".join("".join(sign for place, sign in enumerate(written) if place not in strays).split())


def read_slots(written: str, slots: Sequence[str], codes: Sequence[Code]) -> Segment:
    """Each code once, and those that share a slot in turn. A slot that the source lacks is dropped."""
    if STAND_IN.findall(written) == slots:
        return unflatten(written, codes)
    unseen: dict[str, Segment] = {}
    for slot, code in zip(reversed(slots), reversed(codes), strict=True):
        unseen.setdefault(slot, []).append(code)
    parts = AROUND_SLOT.split(written)
    found = ((unseen.get(part) or [""]).pop() if index % 2 else part for index, part in enumerate(parts))
    return list(filter(None, found))


def with_lost_codes(translation: Segment, source: Segment) -> tuple[Segment, list[Code]]:
    """Put each lost code as far into the translation as it is into the source. Whole pairs are left out."""
    if len(codes_of(translation)) == len(codes_of(source)):
        return translation, []
    text, codes = flatten(translation)
    paired = {source[index] for pair in partners(source).items() for index in pair}
    present, gaps = set(codes), [gap.start() for gap in _GAPS.finditer(text)]
    placed = [(found.start(), 1, code) for found, code in zip(STAND_IN.finditer(text), codes, strict=True)]
    words = flatten([part for part in source if isinstance(part, str) or part in present])[0]
    scale = len(text.rstrip(_STOPS)) / max(len(words.rstrip(_STOPS)), 1)
    before, lost = 0, []
    for part in source:
        if isinstance(part, str) or part in present:
            before += len(part) if isinstance(part, str) else 1
        elif part not in paired:
            placed.append((min(gaps, key=lambda gap: abs(gap - scale * before)), 0, part))
            lost.append(part)
    mended: Segment = []
    done = 0
    for place, width, code in sorted(placed, key=lambda each: each[:2]):
        mended += (
            text[done:place],
            code,
            " " * (not width and code.kind is not Kind.ANCHOR and text[place - 1] == " "),
        )
        done = place + width
    return list(filter(None, [*mended, text[done:]])), lost


def in_order(translation: Segment, ordered: Sequence[Code]) -> Segment:
    """The `ordered` codes take one another's places."""
    if not ordered:
        return translation
    turns, members = iter(ordered), set(ordered)
    return [next(turns) if part in members else part for part in translation]


def _stems(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    return ((token[0].lower()[:_STEM], token) for token in _TOKEN.finditer(text))


def _matching_range(text: str, probe: str, taken: list[range]) -> range | None:
    """The longest run of words that the probe has too. It must hold the probe's longest word."""
    words = {stem: len(token[0]) for stem, token in sorted(_stems(probe), key=lambda each: len(each[1][0]))}
    runs: list[list[tuple[str, re.Match[str]]]] = [[]]
    for stem, token in _stems(text):
        if stem in words and not any(token.start() in each for each in taken):
            runs[-1].append((stem, token))
        else:
            runs.append([])
    longest = max(words.values(), default=0)
    found = [run for run in runs if any(words[stem] == longest for stem, _ in run)]
    best = max(found, key=len, default=None)
    return range(best[0][1].start(), best[-1][1].end()) if best else None


def place_pairs(translation: Segment, probes: Sequence[tuple[Code, Segment, Code]]) -> Segment | None:
    """Put each pair round the words that match its probe: what it held, translated alone.

    None if a probe matches nothing.
    """
    halves = {half for opening, _, closing in probes for half in (opening, closing)}
    text, codes = flatten([part for part in translation if part not in halves])
    taken: list[range] = []
    for _, probe, _ in probes:
        if (found := _matching_range(text, flatten(probe)[0], taken)) is None:
            return None
        taken.append(found)
    for place, (opening, _, closing) in sorted(zip(taken, probes, strict=True), key=lambda at: -at[0].start):
        for cut, half in (place.stop, closing), (place.start, opening):
            codes.insert(len(STAND_IN.findall(text[:cut])), half)
            text = text[:cut] + half.kind + text[cut:]
    return unflatten(text, codes)
