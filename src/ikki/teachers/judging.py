"""Faults that only some teachers make: broken codes, and an LLM's refusals and chatter."""

import re

from ikki.teachers.kind import Translation
from ikki.text.check import Fault, code_faults
from ikki.text.codes import CodeFinder
from ikki.text.inline import find_syntax
from ikki.text.languages import base_language, script_share
from ikki.text.normalising import tidy_spaces
from ikki.text.segments import Segment, codes_of

_SYNTAX = re.compile(r"[<{}\\]|%[\w(@]|\$[A-Za-z({]|://|\w@\w|&\w+;")
_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_QUOTED = re.compile(r'"([^"]+)"')
_QUOTATION_MARK = re.compile("[\"'“”„«»「『]")
_GARBLED = re.compile("[\x00-\x08\x0e-\x1b\ud800-\udfff\ufffd]")
_REFUSAL = re.compile(
    r"\bas an AI\b|\bI(?:'m| am)? (?:can ?not|can't|won't|unable to|not able to) "
    r"(?:(?:help|assist|comply) with (?:that|this)"
    r"|(?:translate|fulfill?|provide|process) (?:that|this|a transl))",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"\b(?:[Tt]he|your|a|my) (?:\w+ )?translation (?:is|of|would)\b|\btranslates to\b|\(Note\b"
)
_LABEL = re.compile(r"[^:：]{1,80}(?:: |：)")
# In any target language but English, these are the model's own words.
_APOLOGY = re.compile(r"I(?:'m| am) (?:sorry|unable)|I (?:can ?not|can't|apologi[sz]e)|Sorry, (?:I|but)\b")
_EAGERNESS = re.compile(
    r"(?:Sure|Certainly|Of course)[,!.]|Here(?:'s| is| you go)\b|.*\b(?:Let me know|hope this helps)\b"
)


def _with_tags(text: str) -> Segment:
    segment: Segment = []
    done = 0
    for start, end, code in find_syntax(text, []):
        if code.text.startswith("<") and code.text.endswith(">"):
            segment += text[done:start], code
            done = end
    return [*segment, text[done:]]


def breaks_codes(source: str, translation: str, finder: CodeFinder) -> bool:
    """Whether a tag, a placeholder or an address is lost or altered, or a tag is new or misplaced."""
    if not _SYNTAX.search(source + translation):
        return False
    wanted = (code.text for code in codes_of(finder([source])) if _SYNTAX.search(code.text))
    if any(translation.count(text) != source.count(text) for text in wanted):
        return True
    return bool(
        {Fault.CODES, Fault.NESTING}.intersection(code_faults(_with_tags(source), _with_tags(translation)))
    )


class Judge:
    """Makes a translation of an LLM's answer, or names its fault."""

    def __init__(self, tags: tuple[str, str]) -> None:
        self._finder, self._target = CodeFinder(*tags), tags[1]

    def __call__(self, source: str, answer: str) -> Translation:
        answer = _THOUGHTS.sub("", answer).strip()
        if (quoted := _QUOTED.fullmatch(answer)) and not _QUOTATION_MARK.match(source):
            answer = quoted[1]
        fault = self._fault(source, answer)
        return Translation("" if fault else tidy_spaces(answer), fault)

    def _fault(self, source: str, answer: str) -> str | None:
        plain, foreign = answer.replace("’", "'"), base_language(self._target) != "en"

        def added(pattern: re.Pattern[str]) -> bool:
            return bool(pattern.search(plain) and not pattern.search(source))

        if added(_GARBLED):
            return "garbled"
        if added(_REFUSAL) or (foreign and _APOLOGY.match(plain)):
            return "refusal"
        if (
            "\n" in answer
            or len(answer.encode()) > 4 * len(source.encode()) + 40  # Thai takes three bytes a letter
            or (len(source) > 20 and source in answer != source)
            or (_LABEL.match(answer) and ":" not in source)
            or any(answer.count(mark) > source.count(mark) for mark in ("**", "`"))
            or added(_PREAMBLE)
            or (foreign and _EAGERNESS.match(plain))
        ):
            return "chatter"
        if len(answer) > 20 and script_share([answer], self._target) < 0.1:
            return "wrong_script"
        return "broken_codes" if breaks_codes(source, answer, self._finder) else None
