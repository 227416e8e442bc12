"""SRT and WebVTT. Only the lines of a cue's text are touched.

Subtitle libraries write a file anew, and so lose cue numbers, settings, notes and styles.
"""

import html
import re
from itertools import groupby, pairwise

from ikki.errors import IkkiError
from ikki.formats.job import Job
from ikki.text.segments import WRITTEN_WITHOUT_SPACES, sentence_gap
from ikki.text.spans import Kind, Passage, Span

_TIMING = re.compile(r"\s*[\d:]+[,.:]\d+\s*-->")
_TAG = re.compile(
    r"(</?(?:[ibuvc]|font|lang|ruby|rt)(?:[ .][^<>]{0,200})?>|<[\d:.]{1,12}>|\{\\[^{}]{0,200}\})", re.I
)
_SPEAKER = re.compile(r"^((?:<[^<>]{1,200}>)*[-–—](?!\d)\s*)")
# Where a line may break: at a space, after Japanese punctuation, or where a run of hiragana ends.
_WORDS = re.compile(r"(?<= )|(?<=[ぁ-ゖ、。！？，])(?=[^\Wぁ-ゖ])")
_LINE_CHARACTERS, _SPACELESS_LINE_CHARACTERS = 42, 16  # what broadcasters commonly allow


def _cue_texts(lines: list[str], vtt: bool) -> list[range]:
    timings = [number for number, line in enumerate(lines) if _TIMING.match(line)]
    texts = []
    for timing, stop in pairwise([*timings, len(lines)]):
        start = timing + 1
        if vtt:
            stop = next((number for number in range(start, stop) if not lines[number].strip()), stop)
        elif start < stop < len(lines) and lines[stop - 1].strip().isdigit():
            stop -= 1  # the next cue's number
        while start < stop and not lines[stop - 1].strip():
            stop -= 1
        texts.append(range(start, stop))
    return texts


def _utterances(lines: list[str], language: str) -> list[tuple[str, str]]:
    """Each with its dash. A cue is one, unless a dash or a voice tag brings in another speaker."""
    utterances: list[tuple[str, list[str]]] = []
    for line in filter(None, map(str.strip, lines)):
        dash = _SPEAKER.match(line)
        if dash or line.startswith(("<v ", "<v.")) or not utterances:
            utterances.append((dash[0] if dash else "", []))
        utterances[-1][1].append(line[dash.end() :] if dash else line)
    return [(dash, sentence_gap(language).join(said)) for dash, said in utterances]


def _passage(text: str, vtt: bool) -> Passage:
    parts = _TAG.split(text)
    passage: Passage = [html.unescape(part) if vtt else part for part in parts]
    passage[1::2] = [
        Span(tag, Kind.CLOSING if tag[1] == "/" else Kind.MARK if tag[1].isdigit() else Kind.OPENING)
        for tag in parts[1::2]
    ]
    return passage


def _words(passage: Passage, tags: set[Span], vtt: bool) -> list[tuple[str, int]]:
    """What no line may break within, as it is written and with its width."""
    words = [("", 0)]
    for are_tags, parts in groupby(passage, tags.__contains__):
        text = "".join(part if isinstance(part, str) else part.text for part in parts)
        for number, word in enumerate([text] if are_tags else _WORDS.split(text)):
            written, width = ("", 0) if number else words.pop()
            if not are_tags:
                width += len(word)
                word = html.escape(word, quote=False) if vtt else word.replace("-->", "->")
            words.append((written + word, width))
    return words


def _fill(words: list[tuple[str, int]], limit: int) -> list[str]:
    lines: list[str] = []
    used = 0
    for word, width in words:
        if not lines or (used and width and used + width - word.endswith(" ") > limit):
            lines.append("")
            used = 0
        lines[-1] += word
        used += width
    return [line.strip() for line in lines]


def _wrap(words: list[tuple[str, int]], limit: int) -> list[str]:
    """The fewest lines, as even as they can be."""
    lines = _fill(words, limit)
    while len(lines) > 1 and limit > 1 and len(narrower := _fill(words, limit := limit - 1)) == len(lines):
        lines = narrower
    return lines


def translate(job: Job) -> bytes:
    lines = job.lines()
    vtt = next(filter(str.strip, lines), "").startswith("WEBVTT")
    texts = _cue_texts(lines, vtt)
    if not texts and not vtt and any(map(str.strip, lines)):
        raise IkkiError(f"{job.name} has no subtitles: no line reads like 00:00:01,000 --> 00:00:02,000")
    cues = [_utterances(lines[text.start : text.stop], job.source) for text in texts]
    passages = [_passage(said, vtt) for cue in cues for _, said in cue]
    tags = {part for passage in passages for part in passage if isinstance(part, Span)}
    translated = iter(job.translate(passages))
    limit = _SPACELESS_LINE_CHARACTERS if job.target in WRITTEN_WITHOUT_SPACES else _LINE_CHARACTERS
    written, done = [], 0
    for text, cue in zip(texts, cues, strict=True):
        written += lines[done : text.start]
        for dash, _ in cue:
            first, *rest = _wrap(_words(next(translated), tags, vtt), limit)
            written += [dash + first, *rest]
        done = text.stop
    return ("\n".join(written + lines[done:]).rstrip() + "\n\n").encode()
