"""Finding the codes in a segment's text. A model gets the source language's words, and the rest is copied."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import itemgetter

import regex

from ikki.text.access_keys import Knows, take_key_off
from ikki.text.figures import localise_figures
from ikki.text.glossary import Glossary
from ikki.text.inline import Found, find_syntax
from ikki.text.languages import is_cjk, unicode_scripts
from ikki.text.normalising import HALF_WIDTH
from ikki.text.numbers import ascii_digits, find_numerals
from ikki.text.ruby import without_ruby
from ikki.text.segments import (
    LETTER,
    STAND_IN,
    Code,
    Kind,
    Origin,
    Segment,
    as_text,
    codes_of,
    flatten,
    joined,
    without_codes,
)
from ikki.text.simple import simple_codes
from ikki.text.words import SPARED, TAKEN, Words

_start = itemgetter(0)
_MERGING = Kind.WORD, Kind.MARK
_WIDE_RUN = re.compile("[！-～]+|[^！-～]+")
_IN_TURN = re.compile(
    r"(?<![%\d])(?:%%)*%(?!\d+\$)[-+#'0]*(?:\d+|\*)?(?:\.(?:\d+|\*))?[A-Za-z@](?![A-Z]{2}|\w*%(?!\w))"
    r"|(?<!\{)\{(?:[:!][^{}]{0,20})?\}|\d%(?:[sdf]|l[du])\b"
)
_LETTERED_WORDS = re.compile(
    "Tシャツ|Eメール|Uターン|X線"
)  # Japanese words that are spelt with a Latin letter
_KEY_SIGN = re.compile("[&~_＆＿]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]+")
_FOREIGN_LETTER = regex.compile(r"[\p{L}--\p{ASCII}]", regex.V1)
_FOREIGN_GAP = re.compile(r"""[\s,.;:!?'"’“”…–—-]{1,4}""")
_NUMBER_GAP = re.compile(r"\d(?:[–~〜]\d|\s\d{3}(?!\d))")


def _hidden(text: str, ranges: Iterable[tuple[int, int, object]], sign: str = TAKEN) -> str:
    parts: list[str] = []
    done = 0
    for start, end, _ in ranges:
        parts += text[done:start], sign * (end - start)
        done = end
    return "".join([*parts, text[done:]])


def _copied(text: str, folded: str, start: int, end: int) -> Iterator[Found]:
    """Full-width letters and other scripts' digits become ASCII. Other text keeps every character."""
    written = text[start:end]
    if not any(map(str.isalnum, written)) and not written.startswith(("%", "$")):
        yield start, end, Code(written, Kind.ANCHOR if _INVISIBLE.fullmatch(written) else Kind.MARK)
    elif (narrow := ascii_digits(folded[start:end])) == written or _FOREIGN_LETTER.search(narrow):
        yield start, end, Code(written, spaced="@" in written.lstrip("%$#0123456789")[:-1])
    elif "%" not in written:
        yield start, end, Code(narrow, origin=Origin.REWRITTEN)
    else:  # in pieces, since a writer escapes the second sign of `%d％` and not the first
        for piece in _WIDE_RUN.finditer(text, start, end):
            new = narrow[piece.start() - start : piece.end() - start]
            yield *piece.span(), Code(new, origin=Origin.SOURCE if new == piece[0] else Origin.REWRITTEN)


class CodeFinder:
    def __init__(
        self, source: str, target: str, glossary: Glossary | None = None, knows: Knows = None
    ) -> None:
        self._source, self._target, self._glossary, self._knows = source, target, glossary, knows
        self._words = Words(source)
        self._may_be_simple = not glossary and unicode_scripts(source)[0] == "Latn"

    def may_change(self, segment: Segment) -> bool:
        """False if there is surely nothing to translate."""
        return self._glossary is not None or self._words.has_letter(without_codes(segment))

    def __call__(self, segment: Segment) -> Segment:
        """What is left as text is not yet normalised."""
        segment = [without_ruby(part) if isinstance(part, str) else part for part in joined(segment)]
        if _KEY_SIGN.search(without_codes(segment)):
            segment = take_key_off(segment, self._source, self._knows)
        if self._may_be_simple and (simple := simple_codes(*flatten(segment))):
            return simple
        text, given = _flattened(segment)
        # A stand-in that is the user's own character is a symbol like any other.
        folded = text if text.isascii() else STAND_IN.sub("\ufffd", text).translate(HALF_WIDTH)
        taken = sorted(given + find_syntax(text, given), key=_start)
        rest = list(self._find_rest(text, folded, _hidden(folded, taken)))
        found = [*taken, *rest]
        if self._glossary:
            unbracketed = _hidden(folded, (each for each in taken if not each[2].bracket))
            found = [*_terms(self._glossary, unbracketed, rest), *found]
        return localise_figures(self._assembled(text, sorted(found, key=_start)), self._source, self._target)

    def _find_rest(self, text: str, folded: str, hidden: str) -> Iterator[Found]:
        if is_cjk(self._source):
            numerals = list(find_numerals(hidden, self._source, self._target))
            valued = [(start, end, value) for start, end, value in numerals if value is not None]
            yield from ((start, end, Code(value, origin=Origin.REWRITTEN)) for start, end, value in valued)
            hidden = _hidden(_hidden(hidden, numerals, SPARED), valued)
            hidden = _LETTERED_WORDS.sub(
                lambda word: (
                    word[0] if hidden[word.start() - 1].isascii() and word.start() else SPARED * len(word[0])
                ),
                hidden,
            )
        for start, end in self._words.copied(hidden):
            yield from _copied(text, folded, start, end)

    def _assembled(self, text: str, found: list[Found]) -> Segment:
        """Codes that belong together become one: those that touch, and the words of a foreign phrase."""
        segment: Segment = []
        run: Segment = []
        done, foreign = 0, False
        for start, end, code in found:
            if start < done:  # inside a term
                continue
            gap, is_foreign = text[done:start], self._is_foreign(code)
            mergeable = code.origin is Origin.SOURCE and code.kind in _MERGING
            joins = mergeable and bool(run)
            if joins and gap:
                phrase = (foreign and is_foreign) or (gap.isspace() and (foreign or is_foreign))
                phrase = phrase and code.kind is Kind.WORD and bool(_FOREIGN_GAP.fullmatch(gap))
                joins = phrase or (len(gap) == 1 and bool(_NUMBER_GAP.match(text, done - 1)))
            if joins:
                run += gap, code
            else:
                segment += (_merged(run), gap) if run else (gap,)
                run, foreign = [], False
                (run if mergeable else segment).append(code)
            done, foreign = end, foreign or is_foreign
        return list(filter(None, [*segment, _merged(run) if run else "", text[done:]]))

    def _is_foreign(self, code: Code) -> bool:
        return bool(LETTER.match(code.text)) and not self._words.letter.match(code.text)


def _flattened(segment: Segment) -> tuple[str, list[Found]]:
    parts, given, length = [], [], 0
    for part in segment:
        parts.append(part if isinstance(part, str) else part.kind)
        if isinstance(part, Code):
            given.append((length, length + 1, part))
        length += len(parts[-1])
    return "".join(parts), given


def _terms(glossary: Glossary, text: str, copied: list[Found]) -> Iterator[Found]:
    inside = {place for start, end, _ in copied for place in range(start + 1, end)}

    def allowed(start: int, end: int) -> bool:
        whole = all(text.count(a, start, end) == text.count(b, start, end) for a, b in ("()", "[]", "【】"))
        return whole and start not in inside and end not in inside

    for start, end, translation in glossary.find(text, allowed):
        yield start, end, Code(translation, origin=Origin.REWRITTEN)


def _merged(run: Segment) -> Code:
    codes, text = codes_of(run), as_text(run)
    in_turn = ("%" in text or "{" in text) and "://" not in text and bool(_IN_TURN.search(text))
    if len(run) == 1 and in_turn == codes[0].keeps_order:
        return codes[0]
    kind = Kind.WORD if any(code.kind is Kind.WORD for code in codes) else Kind.MARK
    spaced = codes[0].spaced or codes[-1].spaced
    return replace(codes[0], text=text, kind=kind, keeps_order=in_turn, spaced=spaced)
