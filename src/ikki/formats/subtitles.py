"""SRT and WebVTT. Only the lines of a cue's text are touched.

Subtitle libraries write a file anew, and so lose cue numbers, settings, notes and styles.
"""

import html
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from ikki.errors import IkkiError
from ikki.formats.inline import markup, paired
from ikki.formats.job import Job, Unit, is_unchanged
from ikki.formats.splicing import Edit, line_counter, line_ending, spellings, splice
from ikki.formats.wrapping import wrap
from ikki.text.languages import is_cjk, same_language, script_share, written_without_spaces
from ikki.text.ruby import without_ruby
from ikki.text.segments import Code, Kind, Segment, Translation, joined, margins
from ikki.text.sentences import with_unmarked_stops

Line = re.Match[str]

_LINE = re.compile(r"(?m)^(?:[^\r\n]++|\r++(?=[^\r\n]))*+")
_TIMING = re.compile(r"\s*+[\d:]{1,20}[,.:]\d{1,9}\s*+[-–—]{1,3}\s?>")
_TAG_PATTERN = r"</?(?P<name>[ibusvc]|font|lang)(?:[ .][^<>]{0,200}+)?>|<[\d:.]{1,12}>|\{\\[^{}]{0,200}+\}"
_TAG = re.compile(
    rf"<lang(?:\.[\w.]*+)? (?P<language>[\w-]{{1,35}})>(?:[^<]|<(?!/?lang)){{0,1000}}+</lang>|{_TAG_PATTERN}",
    re.I,
)
# What starts a speaker's line: tags, a dash, and a label such as `ANN:`.
_LEAD = re.compile(
    rf"""(?P<tags>(?i:{_TAG_PATTERN}|&lrm;|&rlm;|[\u200e\u200f\u202a-\u202c])*+) \s*+
    (?P<dash> (?:[-–—―‐－−ー](?P<digit>(?=\d))? | >> | &gt;&gt;) \s*+ )?
    (?: (?P<label> \w{{1,15}}+(?=：) | [^\W\da-zぁ-ん][\w'’]{{0,14}}+ (?:\.?[ ][^\Wa-z][\w'’]{{0,14}}+)? )
        (?P<colon> (?:[ ]?\([A-Z. ]{{1,12}}\))? (?:：|:(?![!-~])) \s*+ ) )?""",
    re.VERBOSE,
)
_OWN_STYLE = re.compile(r"<v[ .]|<font|<c\.")  # a colour often stands for a speaker
_STANDS_ALONE = re.compile(r"[(（\[［【♪♫]")
_WIDE_DASH = re.compile(r"[―‐－−ー]\s*")
_VTT_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def _cue_texts(lines: list[Line], vtt: bool) -> list[list[Line]]:
    timings = [number for number, line in enumerate(lines) if _TIMING.match(line[0])]
    texts = []
    for timing, stop in pairwise([*timings, len(lines)]):
        start = timing + 1
        if vtt:
            # YouTube starts a cue with a line of one space.
            ends = (n for n in range(start, stop) if not (lines[n][0].strip() if n > start else lines[n][0]))
            stop = next(ends, stop)
        elif start < stop < len(lines) and lines[stop - 1][0].strip("\ufeff \t").isdigit():
            stop -= 1  # the next cue's number
        texts.append([line for line in lines[start:stop] if line[0].strip()])
    return texts


def _lead(line: str, among_speakers: bool) -> re.Match[str]:
    """A dash before a digit is a minus, unless another line of the cue has a speaker's dash."""
    found = _LEAD.match(line)
    if found and found["digit"] is not None and not among_speakers:
        found = _LEAD.match(line, 0, found.end("tags"))
    assert found
    return found


def _utterances(cue: list[Line], language: str) -> list[tuple[list[Line], bool]]:
    """A cue is one, unless a line brings in another speaker, a sound, or another script."""
    among_speakers = any(_lead(line[0], among_speakers=False)["dash"] for line in cue)
    utterances: list[list[Line]] = []
    was_foreign, style = False, ""
    for line in cue:
        lead, words = _lead(line[0], among_speakers), _TAG.sub("", line[0]).strip()
        foreign = len(cue) > 1 and " " in words and not script_share([words], language)
        restyled = _OWN_STYLE.search(lead["tags"]) and lead["tags"] != style
        starts = lead["dash"] or lead["label"] or restyled or _STANDS_ALONE.match(words)
        if starts or foreign != was_foreign or not utterances or line.start() > utterances[-1][-1].end() + 2:
            utterances.append([])
        utterances[-1].append(line)
        was_foreign, style = foreign, lead["tags"]
    return [(lines, among_speakers) for lines in utterances]


def _inline(written: str, job: Job, vtt: bool, names: dict[Code, str]) -> Iterator[str | Code]:
    done = 0
    for tag in _TAG.finditer(written):
        yield html.unescape(written[done : tag.start()]) if vtt else written[done : tag.start()]
        done = tag.end()
        if tag["language"] and same_language(tag["language"], job.source):
            opening, _, rest = tag[0].partition(">")
            yield from (code for part in (f"{opening}>", rest) for code in _inline(part, job, vtt, names))
        elif tag["language"]:
            yield markup(tag[0], Kind.WORD)
        elif tag["name"]:
            code = markup(tag[0], Kind.CLOSING if tag[0][1] == "/" else Kind.OPENING)
            names[code] = tag["name"].lower()
            yield code
        else:
            yield markup(tag[0], Kind.ANCHOR, keeps_order=True)
    yield html.unescape(written[done:]) if vtt else written[done:]


def _joined(lines: list[str], language: str) -> Iterator[str]:
    """In Japanese, a line's end is nothing, unless it is a sentence's too."""
    for line, following in pairwise([*lines, ""]):
        across = f"{line[-12:]} {following[:4]}"
        is_spaced = not written_without_spaces(language) or with_unmarked_stops(across) != across
        yield line + " " * bool(following and is_spaced)


def _unit(
    lines: list[Line], among_speakers: bool, job: Job, vtt: bool, newline: str, line_of: Callable[[int], int]
) -> Unit:
    written = without_ruby("".join(_joined([line[0].strip() for line in lines], job.source)))
    lead = _lead(written, among_speakers)
    names: dict[Code, str] = {}
    parts = list(_inline(written[: lead.end("tags")], job, vtt, names))
    localised: dict[Code, str] = {}  # the dash and the colon, as the target language writes them
    if dash := lead["dash"]:
        parts.append(code := markup(dash, Kind.BOUNDARY))
        localised[code] = dash if is_cjk(job.target) else _WIDE_DASH.sub("- ", dash)
    if lead["label"]:
        parts += lead["label"], (code := markup(lead["colon"], Kind.BOUNDARY))
        localised[code] = re.sub(r"[:：]\s*", "：" if is_cjk(job.target) else ": ", lead["colon"])
    parts += _inline(written[lead.end() :], job, vtt, names)
    segment = paired(joined(parts), names)
    escapes = spellings(written) | _VTT_ESCAPES if vtt else {}

    def write(translations: list[Translation]) -> Iterator[Edit]:
        if not is_unchanged(segment, translations[0]):
            wrapped = wrap(_localised(translations[0].segment, localised), job.target, escapes)
            yield lines[0].start(), lines[-1].end(), newline.join(wrapped).replace("-->", "->")

    return Unit([segment], write, line=line_of(lines[0].start()))


def _localised(translation: Segment, signs: dict[Code, str]) -> Segment:
    written: Segment = []
    for part in margins(translation)[1]:
        if isinstance(part, Code) and part in signs:
            if written and isinstance(written[-1], str):  # a model ends even a label with a full stop
                written[-1] = written[-1].rstrip(".。")
            part = markup(signs[part], Kind.BOUNDARY)
        written.append(part)
    return written


def translate(text: str, job: Job) -> str:
    lines, vtt = list(_LINE.finditer(text)), text.lstrip().startswith("WEBVTT")
    cues = _cue_texts(lines, vtt)
    if not cues and not vtt and text.strip():
        raise IkkiError(f"{job.name} has no subtitles: no line reads like 00:00:01,000 --> 00:00:02,000")
    unit = partial(_unit, job=job, vtt=vtt, newline=line_ending(text), line_of=line_counter(text))
    return splice(text, job.edits(unit(*each) for cue in cues for each in _utterances(cue, job.source)))
