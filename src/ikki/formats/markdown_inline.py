"""Markdown's inline syntax, as a segment's codes. markdown-it decides what is syntax."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from ikki.formats.inline import markup, unwrapped
from ikki.text.segments import Code, Kind, Origin, Segment, as_text, joined, without_codes
from ikki.text.templates import TEMPLATE

MAX_DEPTH = 100

Rule = Callable[[StateInline, bool], bool]

# What other programs read before Markdown does: templates, formulas and references to footnotes.
_FOREIGN = re.compile(
    rf"{TEMPLATE} | \$\$[^$]{{1,1000}}+\$\$ | \$[^$\s][^$\n]{{0,300}}+(?<!\s)\$(?!\d) | \[\^[\w-]++\]",
    re.VERBOSE,
)
_MAY_BE_SYNTAX = re.compile(r"[\\`*_\[<&~\n]")
_BREAK = re.compile(r"[ ]*+\\?\n[ \t]*+")
_TEXT_SIGNS = re.compile(r"[^\\`*_\[\]<>&|~#$+\-.{}!\s\u200b-\u200f]")
_TO_ESCAPE = re.compile(r"[\\`*\[\]|~]|<(?! )|(?<!\w)_|_(?!\w)|&(?=#?\w+;)")
_BLOCK_START = re.compile(r"(\d{1,9}(?=[.)](?: |$)))|(?=[-+=]+(?: |$)|#+(?: |$)|>)")
_TAGS = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "del"}
_EMPHASIS = "em_", "strong_", "s_"


def _with_end(rule: Rule) -> Rule:
    """markdown-it gives no places within a line."""

    def noting(state: StateInline, silent: bool) -> bool:
        count = len(state.tokens)
        if (matched := rule(state, silent)) and len(state.tokens) > count:
            state.tokens[-1].meta["end"] = state.pos
        return matched

    return noting


def _foreign(state: StateInline, silent: bool) -> bool:
    found = state.src[state.pos] in "{$[<" and _FOREIGN.match(state.src, state.pos, state.posMax)
    if found:
        if not silent:
            state.push("text", "", 0).content = found[0]
        state.pos = found.end()
    return bool(found)


class Parser(MarkdownIt):
    """CommonMark with GitHub's tables. `parse` gives only the blocks."""

    def __init__(self) -> None:
        super().__init__("commonmark", {"maxNesting": MAX_DEPTH})
        self.enable(["table", "strikethrough"])
        self.core.ruler.disable(["inline", "text_join"])
        self.inline.ruler.before("newline", "foreign", _foreign)
        self.inline.ruler.at("backticks", _with_end(rules_inline.backtick))
        for name in "link", "image", "autolink":
            self.inline.ruler.at(name, _with_end(getattr(rules_inline, name)))

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url


def _structure(tokens: list[Token]) -> Counter[str]:
    found = Counter(token.type for token in tokens if not token.type.startswith(("text", "softbreak")))
    return found + sum((_structure(token.children) for token in tokens if token.children), Counter())


class Inline:
    """A paragraph, a heading or a cell. `written` gives a range of its content as the file has it."""

    def __init__(self, content: str, written: Callable[[int, int], str], parser: Parser, links: Any) -> None:
        self._content, self._written, self._parser, self._links = content, written, parser, links
        self._tokens = self._parsed(content)
        self.segment: Segment = unwrapped(joined(self._parts(self._tokens, 0))) if self._tokens else [content]

    def _parsed(self, text: str) -> list[Token]:
        return (
            self._parser.inline.parse(text, self._parser, self._links, [])
            if _MAY_BE_SYNTAX.search(text)
            else []
        )

    def _code(self, start: int, end: int, kind: Kind) -> Code:
        return markup(self._written(start, end), kind)

    def _link_end(self, label: int, start: int, end: int) -> Code:
        """A link whose text is its reference must name that, once the text is another."""
        if self._content[start:end] in ("]", "][]"):
            return markup(f"][{' '.join(self._content[label:start].split())}]", Kind.CLOSING)
        return self._code(start, end, Kind.CLOSING)

    def _parts(self, tokens: list[Token], offset: int) -> Iterator[str | Code]:
        place, labels, unread = offset, [], iter(tokens)
        for token in unread:
            start, end = place, offset + token.meta.get("end", 0)
            if token.type in ("text", "html_inline"):
                place += len(token.content)
                yield token.content
            elif token.type == "text_special":
                place += len(token.markup)
                yield (
                    token.content
                    if _TEXT_SIGNS.fullmatch(token.content)
                    else self._code(start, place, Kind.MARK)
                )
            elif token.type.endswith("break"):
                found = _BREAK.match(self._content, start)
                place = found.end() if found else place
                yield "\n" if token.type == "softbreak" else self._code(start, place, Kind.BOUNDARY)
            elif token.type.startswith(_EMPHASIS):
                place += len(token.markup)
                kind = Kind.OPENING if token.nesting > 0 else Kind.CLOSING
                yield Code(token.markup, kind, Origin.MARKUP, spaced="_" in token.markup)
            elif token.markup == "autolink":
                next(unread)
                yield self._code(start, place := offset + next(unread).meta["end"], Kind.WORD)
            elif token.type == "link_open":
                labels.append(place := start + 1)
                yield markup("[", Kind.OPENING)
            elif token.type == "link_close":
                yield self._link_end(labels.pop(), start, place := end)
            elif token.children:  # an image, with the text that describes it
                yield markup("![", Kind.OPENING)
                yield from self._parts(token.children, start + 2)
                yield self._link_end(start + 2, start + 2 + len(token.content), place := end)
            else:
                yield self._code(start, place := end, Kind.MARK if token.type == "image" else Kind.WORD)

    def spelt(self, translation: Segment) -> str | None:
        """None if no spelling has the source's structure.

        Whether `**` opens or closes depends on what touches it, so it may need a space, or HTML's tag.
        """
        parts, wanted = list(self._escaped(translation)), _structure(self._tokens)
        for respell in (lambda code: code.text), _spaced, _as_tag:
            texts = (respell(part) if _is_emphasis(part) else as_text([part]) for part in parts)
            written = "".join(texts).strip(" ")
            found = _structure(self._parsed(re.sub(r"\r?\n[> \t]*", "\n", written)))
            if found == wanted or (respell is _as_tag and found == _in_html(wanted)):
                return re.sub("(?<=[*_~])  +|  +(?=[*_~])", " ", written) if respell is _spaced else written
        return None

    def _escaped(self, translation: Segment) -> Iterator[str | Code]:
        starts_line, copied = True, without_codes(self.segment)
        for part, following in pairwise([*joined(translation), ""]):
            text = as_text([part])
            is_new = (
                part.origin is Origin.REWRITTEN
                if isinstance(part, Code)
                else bool(_TO_ESCAPE.search(text)) and text not in copied
            )
            if is_new:
                text = _TO_ESCAPE.sub(r"\\\g<0>", text)
            if text.endswith("!") and as_text([following]) == "[":  # or the link would be an image
                text = f"{text[:-1]}\\!"
            if (
                starts_line
                and not _is_emphasis(part)
                and (found := _BLOCK_START.match(text))
                and not self._content.startswith(text)
            ):
                text = f"{found[0]}\\{text[found.end() :]}"
            starts_line = isinstance(part, Code) and "\n" in part.text and part.kind is Kind.BOUNDARY
            yield replace(part, text=text) if isinstance(part, Code) else text


def _is_emphasis(part: str | Code) -> bool:
    return isinstance(part, Code) and part.origin is Origin.MARKUP and part.text in _TAGS


def _spaced(code: Any) -> str:
    return f" {code.text}" if code.kind is Kind.OPENING else f"{code.text} "


def _as_tag(code: Any) -> str:
    return f"<{'/' * (code.kind is Kind.CLOSING)}{_TAGS[code.text]}>"


def _in_html(structure: Counter[str]) -> Counter[str]:
    return Counter("html_inline" if kind.startswith(_EMPHASIS) else kind for kind in structure.elements())
