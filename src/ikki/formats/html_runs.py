"""Finding the runs of text in HTML: what stands between two blocks, with its inline tags as codes."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ikki.formats.html_tokens import Attribute, Token, attributes, tokens
from ikki.formats.inline import markup
from ikki.text.languages import same_language
from ikki.text.segments import Code, Kind, Segment, as_text, has_letters, partners
from ikki.text.templates import has_blocks, is_logic


def _names(written: str) -> set[str]:
    return set(written.split())


_INLINE = _names(
    "a abbr acronym b bdi bdo big button cite data del dfn em font i ins label mark nobr output q s small "
    "span strike strong sub sup time u"
)
_VERBATIM = {**dict.fromkeys(_names("code kbd samp var tt math"), Kind.WORD), "svg": Kind.MARK}
_STANDALONE = {"img": Kind.MARK, "wbr": Kind.ANCHOR, "br": Kind.BOUNDARY}
_RUBY, _READINGS = _names("ruby rb"), _names("rt rp rtc")
_LABELS = _names("title h1 h2 h3 h4 h5 h6 caption th td dt summary legend label button option nav")
_VOID = _names("area base br col embed hr img input link meta param source track wbr")
# An element that needs no end tag, and the start tags that end it.
_ENDED_BY = {
    "p": _names("p div ul ol dl table pre blockquote section article h1 h2 h3 h4 h5 h6 hr li dd dt td th tr"),
    **{name: {name} for name in ("li", "option", "tr")},
    **dict.fromkeys(["dt", "dd"], _names("dt dd")),
    **dict.fromkeys(["td", "th"], _names("td th tr")),
    **dict.fromkeys(["rb", "rt", "rp"], _names("rb rt rp rtc")),
}
_PROSE_ATTRIBUTES = "alt", "title", "placeholder", "aria-label", "label"
_PROSE_METADATA = "description", "keywords", "og:title", "og:description"
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?:[-_]\w+)*")
# Attributes that make an element a template's branch: Vue's, Alpine's, Angular's and Thymeleaf's.
_CONDITION = re.compile(r"(?:v-|x-|\*?ng-?|th:)(?:if|else|unless|show|for|each|switch)")
_CONTROL = re.compile(r"(?i)<(?:a|button|label|\w+-)\b")
_LOGIC_COMMENT = re.compile(r"<!--\s*(?:[{\[#<]|/?ko\b)")  # of Smarty, Knockout and the like
_BETWEEN_LINKS = re.compile(r"[\s|/・>»｜／＞]*+")


@dataclass(slots=True)
class _Element:
    name: str
    allowed: bool = True  # by `translate`
    native: bool = True  # by `lang`
    prose: bool = True
    reading: bool = False
    verbatim: Kind | None = None  # the kind of the one code that it becomes
    inside_verbatim: bool = False
    is_label: bool = False
    opening: tuple["Run", int] | None = None  # where its start tag is, if it is inline

    @property
    def wanted(self) -> bool:
        return self.allowed and self.native and self.prose


@dataclass(slots=True)
class Run:
    """The text between two blocks."""

    start: int
    end: int = 0
    parts: Segment = field(default_factory=list)
    ranges: list[tuple[int, int]] = field(default_factory=list)  # of each part
    attributes: list[Attribute] = field(default_factory=list)
    is_label: bool = True  # until it has words outside headings, cells and controls

    def add(self, part: str | Code, start: int, end: int) -> None:
        self.parts.append(part)
        self.ranges.append((start, end))


def _prose_attributes(name: str, found: dict[str, Attribute]) -> Iterator[Attribute]:
    def value(*names: str) -> str:
        return next((found[each].value.lower() for each in names if each in found), "")

    is_button = name == "input" and value("type") in ("submit", "button", "reset")
    is_metadata = name == "meta" and value("name", "property") in _PROSE_METADATA
    wanted = [*_PROSE_ATTRIBUTES, *["value"] * is_button, *["content"] * is_metadata]
    return (found[each] for each in wanted if each in found and found[each].written)


def _as_layout(parts: Segment) -> Segment:
    """Comments at the ends, tags round all the text and the links of a menu are no part of a sentence."""
    parts, closings = list(parts), partners(parts)
    pending = [(0, len(parts))]
    while pending:
        index, stop = pending.pop()
        outer: list[int] = []
        while index < stop:
            outer.append(index)
            index = closings.get(index, index) + 1
        pairs = [at for at in outer if at in closings]
        loose = [parts[at] for at in outer if at not in closings]
        texts = [part for part in loose if isinstance(part, str)]
        has_words = any(isinstance(part, Code) and part.kind is Kind.WORD for part in loose)
        chosen = [at for at in outer[:2] + outer[-2:] if _is_outer_comment(parts, at, outer)]
        if not has_words and all(map(_BETWEEN_LINKS.fullmatch, texts)):
            links = all(_CONTROL.match(as_text([parts[at]])) for at in pairs)
            if len(pairs) == 1 or links or any("\n" in text for text in texts[1:-1]):
                chosen += (end for at in pairs for end in (at, closings[at]))
                pending += ((at + 1, closings[at]) for at in pairs)
        for at in chosen:
            if isinstance(code := parts[at], Code):
                parts[at] = replace(code, kind=Kind.BOUNDARY)
    return parts


def _is_outer_comment(parts: Segment, at: int, outer: list[int]) -> bool:
    part, edge = parts[at], parts[outer[0] if at in outer[:2] else outer[-1]]
    return isinstance(part, Code) and part.kind is Kind.ANCHOR and (edge is part or str(edge).isspace())


class RunReader:
    def __init__(self, text: str, language: str) -> None:
        self._text, self._language, self._has_blocks = text, language, has_blocks(text)
        self._open, self._counts = [_Element("")], Counter[str]()
        self._run = Run(0)
        self.labels: list[
            Attribute
        ] = []  # the languages of the page, and of the elements that are translated

    def runs(self) -> Iterator[Run]:
        for token in tokens(self._text):
            if not self._read(token):
                yield from self._ended(token.start, token.end)
        yield from self._ended(len(self._text), len(self._text))

    def _add(self, token: Token, kind: Kind) -> None:
        self._run.add(markup(self._text[token.start : token.end], kind), token.start, token.end)

    def _read(self, token: Token) -> bool:
        """Whether the run goes on."""
        written, parent = self._text[token.start : token.end], self._open[-1]
        if token.kind == "start":
            return self._start(token, written.endswith("/>"))
        if token.kind == "end":
            return self._end(token)
        if parent.reading:
            return True
        if token.kind == "text" and parent.wanted:
            self._run.add(text := html.unescape(written), token.start, token.end)
            self._run.is_label &= parent.is_label or not has_letters([text])
        elif token.kind == "comment":
            self._add(token, Kind.BOUNDARY if _LOGIC_COMMENT.match(written) else Kind.ANCHOR)
        else:
            is_value = token.kind == "template" and not is_logic(written, self._has_blocks)
            self._add(token, Kind.WORD if is_value else Kind.BOUNDARY)
        return True

    def _pop(self) -> _Element:
        self._counts[self._open[-1].name] -= 1
        return self._open.pop()

    def _element(self, name: str, found: dict[str, Attribute]) -> _Element:
        parent = self._open[-1]
        reading = parent.reading or (name in _READINGS and parent.wanted and self._counts["ruby"] > 0)
        element = _Element(name, parent.allowed, parent.native, parent.prose, reading)
        element.is_label = name in _LABELS or (parent.is_label and name != "p")
        if "translate" in found:
            element.allowed = {"no": False, "yes": True, "": True}.get(
                found["translate"].value.lower(), parent.allowed
            )
        if "class" in found and "notranslate" in found["class"].value.split():
            element.allowed = False
        language = found.get("lang") or found.get("xml:lang")
        # Pages in any language are made from boilerplate that says <html lang="en">.
        if (
            language
            and _LANGUAGE.fullmatch(language.value)
            and not (name == "html" and language.value[:2] == "en")
        ):
            element.native = same_language(language.value, self._language)
        if element.wanted and not element.reading:
            self._run.attributes += _prose_attributes(name, found)
        element.prose = parent.prose and name != "pre" and name not in _VERBATIM
        if element.wanted or name == "html":
            self.labels += (found[each] for each in ("lang", "xml:lang") if each in found)
        element.inside_verbatim = parent.inside_verbatim or parent.name in _VERBATIM
        if parent.wanted and not element.wanted:
            element.verbatim = _VERBATIM.get(name, Kind.WORD)
        return element

    def _start(self, token: Token, self_closing: bool) -> bool:
        name = token.name
        is_inline = "-" in name or any(
            name in names for names in (_INLINE, _VERBATIM, _STANDALONE, _RUBY, _READINGS)
        )
        while name in _ENDED_BY.get(self._open[-1].name, ()) or (self._open[-1].reading and not is_inline):
            self._pop()
        parent = self._open[-1]
        element = self._element(name, found := attributes(self._text, token))
        is_inline = is_inline and (element.reading or not any(map(_CONDITION.match, found)))
        empty = self_closing or name in _VOID
        if not empty:
            self._open.append(element)
            self._counts[name] += 1
        if element.reading or (name in _RUBY and element.wanted):  # a reading is dropped with its tags
            return True
        if not (is_inline or element.inside_verbatim) or (element.wanted and not parent.wanted):
            return False
        element.opening = self._run, len(self._run.parts)
        self._add(
            token, _STANDALONE.get(name, Kind.MARK) if empty else Kind.BOUNDARY
        )  # until its end tag shows
        return True

    def _end(self, token: Token) -> bool:
        if not self._counts[token.name]:
            self._add(token, Kind.BOUNDARY)
            return True
        while (element := self._pop()).name != token.name:
            pass
        if element.reading or (token.name in _RUBY and element.wanted):
            return True
        if not element.opening or element.opening[0] is not self._run:
            return False
        run, first = element.opening
        start, end = run.ranges[first]
        if element.verbatim:
            del run.parts[first:], run.ranges[first:]
            run.add(markup(self._text[start : token.end], element.verbatim), start, token.end)
        else:
            run.parts[first] = markup(self._text[start:end], Kind.OPENING)
            self._add(token, Kind.CLOSING)
        return True

    def _ended(self, end: int, next_start: int) -> Iterator[Run]:
        run, self._run = self._run, Run(next_start)
        run.end = end
        if run.attributes or has_letters(run.parts):
            run.parts = _as_layout(run.parts)
            yield run
