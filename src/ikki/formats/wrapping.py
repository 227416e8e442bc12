"""Breaking a subtitle into lines."""

import re
from collections.abc import Mapping

from ikki.formats.splicing import escaped
from ikki.text.languages import is_cjk
from ikki.text.segments import Code, Origin, Segment, joined

Word = tuple[str, int]  # what no line may break within, as it is written and with its width

# Where a line may break: at a space, after Japanese punctuation, or where a run of hiragana ends.
_BREAKS = re.compile(r"(?<= )(?![-–—])|(?<=[ぁ-ゖ、。！？，])(?=[^\Wぁ-ゖ])")
_LINE_CHARACTERS, _CJK_LINE_CHARACTERS = 42, 16  # what broadcasters commonly allow


def _words(segment: Segment, escapes: Mapping[str, str]) -> list[Word]:
    words: list[list[Word]] = [[]]
    for part in joined(
        each.text if isinstance(each, Code) and each.origin is not Origin.MARKUP else each for each in segment
    ):
        if isinstance(part, Code):
            words[-1].append((part.text, 0))
            continue
        first, *rest = ((escaped([word], escapes), len(word)) for word in _BREAKS.split(part))
        words[-1].append(first)
        words += ([word] for word in rest)
    return [("".join(text for text, _ in word), sum(width for _, width in word)) for word in words]


def _fill(words: list[Word], limit: int) -> list[str]:
    lines: list[list[str]] = []
    used = 0
    for word, width in words:
        if not lines or (used and width and used + width - word.endswith(" ") > limit):
            lines.append([])
            used = 0
        lines[-1].append(word)
        used += width
    return ["".join(line).strip() for line in lines]


def wrap(segment: Segment, language: str, escapes: Mapping[str, str]) -> list[str]:
    """The fewest lines, as even as they can be. None is empty, since that would end the cue."""
    words, limit = _words(segment, escapes), _CJK_LINE_CHARACTERS if is_cjk(language) else _LINE_CHARACTERS
    lines = _fill(words, limit)
    while len(lines) > 1 and limit > 1 and len(narrower := _fill(words, limit := limit - 1)) == len(lines):
        lines = narrower
    return list(filter(None, lines))
