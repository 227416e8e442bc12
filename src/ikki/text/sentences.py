"""Cutting text into sentences, and a sentence that is too long for a model into parts."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise

from ikki.text.languages import base_language, is_cjk
from ikki.text.segments import Kind

# Source text is NFKC by now, so full-width marks other than 。 and 、 are ASCII.
has_inner_stop = re.compile(r"[.!?。।؟።][^\w.!?。।؟።]*+\w").search
_may_have_inner_stop = re.compile("(?s)[.!?。।؟።].").search
# sentencex parts a Japanese quotation from its と, and misses a sentence that starts with a digit.
_CJK_END = (
    r"「[^「」]{0,200}+」(?!\s*+「)|\([^()]{0,200}+\)|[!?]++(?=と|って)|(?P<end>」(?=\s*+「)"
    r"""|(?:[。!?]|(?<![ -~])\.(?![.A-Za-z])|(?<!\.)\.(?= ))[。!?]*+(?:(?=(?P<quoted>[」』)"]))|\s*+))"""
)
# Subtitles and chat end a sentence with a space. A plain verb may modify what follows, so it ends none.
_UNMARKED_END = (
    "(?:(?:です|でした|でしょう|ます|ました|ません|ましょう|ください|下さい|なさい|だろう|[^まんたい]だ)"
    "[かねよわな]{0,2}|[いうくすつるただての](?:[ねよぞわ]{1,2}|かな|かしら))"
    "(?= (?!と[言い思 ]|って|が|けど|けれど|から|ので)[ぁ-ヺ一-鿿])"
)
_WEAKER_BREAKS = re.compile(r"[,;:] |、"), re.compile(" ")
_WINDOW = 5_000  # characters that sentencex gets at once: on some text its time grows with their square
_UNSPOKEN = re.compile(f"[{''.join(Kind)}]")


def _ends(text: str, language: str) -> Iterator[int]:
    if is_cjk(language):
        yield from (
            found.end() for found in re.finditer(_CJK_END, text) if found["end"] and not found["quoted"]
        )
        return
    import sentencex

    start = 0
    while start < len(text):
        window = text[start : start + _WINDOW]
        ends = list(accumulate(map(len, sentencex.segment(base_language(language), window))))
        if start + _WINDOW < len(text):
            ends = ends[:-1]  # the window cut the last sentence short
        yield from (start + end for end in ends)
        start += ends[-1] if ends and ends[-1] > _WINDOW // 10 and len(window) == _WINDOW else _WINDOW


def with_unmarked_stops(text: str) -> str:
    """Japanese, with a 。 where a space ends a sentence."""
    return re.sub(_UNMARKED_END, r"\g<0>。", text)


def split_sentences(text: str, language: str) -> list[str]:
    """A mark between two sentences goes with the first, and an opening with the second."""
    if " " in text and base_language(language) == "ja":
        text = with_unmarked_stops(text)
    if not _may_have_inner_stop(text):
        return [text]
    plain = text if text.isascii() else _UNSPOKEN.sub(" ", text.replace(Kind.WORD, "X"))
    if not has_inner_stop(plain):
        return [text]
    cuts = [0]
    for end in _ends(plain, language):
        opening = text.find(Kind.OPENING, cuts[-1] + len(plain[cuts[-1] : end].rstrip()), end)
        cuts.append(end if opening < 0 else opening)
    return list(filter(None, (text[start:stop].strip() for start, stop in pairwise([*cuts, len(text)]))))


def split_until(text: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """Halve `text` at clauses, then words, then anywhere, until each part fits."""
    if len(text) < 2 or fits(text):
        yield from filter(None, [text])
        return
    cut = middle = len(text) // 2
    margin = len(text) // 10  # shaving off scraps would take quadratic time
    for pattern in _WEAKER_BREAKS:
        if cuts := [found.end() for found in pattern.finditer(text, margin, len(text) - margin - 1)]:
            cut = min(cuts, key=lambda place: abs(place - middle))
            break
    yield from split_until(text[:cut].strip(), fits)
    yield from split_until(text[cut:].strip(), fits)


def sentence_gap(language: str) -> str:
    return "" if is_cjk(language) else " "
