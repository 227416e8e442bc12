"""Format strings: the signs that a program reads in a message, and how each is spelt to mean itself."""

import re
from collections.abc import Mapping

from ikki.formats.inline import markup
from ikki.text.segments import Code, Kind, Origin, Segment, as_text, joined

PRINTF = {"%": "%%"}
JAVA = {"'": "''", "{": "'{'", "}": "'}'"}  # of MessageFormat

_PRINTF_DIRECTIVE = re.compile(r"%(?:\d+\$)?[-+#0,']*\d*(?:\.\d+)?(?:ll?|[hzq])?[@sSdiufcx]|%arg|%#@")
_SUBSTITUTION = re.compile(r"(%(?:\d+\$)?#@\w+@)", re.ASCII)
_QUOTED_ARGUMENT = re.compile(r"(?<![\w'])'(\{\w+\})'(?!\w)")
_BEFORE_ARGUMENT = re.compile(r"(?<!')'(?=\{(?!\{))")


def java_segment(text: str) -> Segment:
    parts = re.split(r"((?<!')(?:'')*+'[{}][^']*+')", text)
    return joined(
        markup(part, Kind.MARK) if n % 2 else part.replace("''", "'") for n, part in enumerate(parts)
    )


def printf_signs(source: Segment) -> Mapping[str, str]:
    """Android and Apple do not say which strings are formatted. Those with a directive are."""
    text = as_text(source)
    return PRINTF if "%" in text and _PRINTF_DIRECTIVE.search(text.replace("%%", "")) else {}


def fills_in_turn(text: str) -> bool:
    """Whether it has a directive with no number, such as `%s`."""
    return any("$" not in each for each in _PRINTF_DIRECTIVE.findall(text.replace("%%", "")))


def apple_segment(text: str) -> Segment:
    """`%#@files@` stands for a plural that is given elsewhere."""
    parts = _SUBSTITUTION.split(text) if "#@" in text else [text]
    return joined(Code(part) if number % 2 else part for number, part in enumerate(parts))


def apple_text(translation: Segment, source: Segment) -> str:
    is_copy = as_text(translation) == as_text(source)
    return as_text(translation if is_copy else with_literal_signs(translation, printf_signs(source)))


def with_literal_signs(translation: Segment, signs: Mapping[str, str]) -> Segment:
    """Only what is copied from the source is a directive. The model's text and the glossary's are escaped."""

    def is_directive(part: str | Code) -> bool:
        if isinstance(part, str) or part.origin is Origin.REWRITTEN:
            return False
        return "'" not in signs or "{" in part.text or "}" in part.text

    table = str.maketrans(dict(signs))
    return [part if is_directive(part) else as_text([part]).translate(table) for part in translation]


def with_safe_apostrophes(translation: str, source: str) -> str:
    """In ICU, `l'{name}` hides its argument. Some readers show `''` as it is, but all show `’` rightly."""
    if "'{" not in translation or "'{" in source:
        return translation
    return _BEFORE_ARGUMENT.sub("’", _QUOTED_ARGUMENT.sub(r"‘\1’", translation))
