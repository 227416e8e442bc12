"""Locale files in YAML, as Rails, Symfony and vue-i18n have them. No alias is expanded."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

import yaml
from yaml.events import AliasEvent, CollectionEndEvent, Event, MappingStartEvent, NodeEvent, ScalarEvent

from ikki.formats.directives import with_safe_apostrophes
from ikki.formats.resource import MAX_DEPTH, KeyPath, Member, Resource, Value, goes_with_key
from ikki.text.languages import is_language
from ikki.text.plurals import CATEGORIES
from ikki.text.segments import Segment, as_text

MAX_EXPANDED_VALUES = 10_000_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # the first is twenty times as fast
_RESOLVER = yaml.resolver.Resolver()
_STRING_TAG = "tag:yaml.org,2002:str"
_PROPERTIES = re.compile(r"(?:[&!]\S*+\s++)*+")
_TRAILING_COMMENT = re.compile(r"[ \t]++#[^\r\n]*+")
_BEFORE_ITEM = re.compile(r"(?:[\s:]++|[#&!]\S*+[^\r\n]*+)*+")
_COUNT = re.compile(r"\{\{? ?count\b|%<count>|\.(?:Plural)?Count\b")
_LOCALE = re.compile(r"[a-z]{2}(?:[-_][A-Z][A-Za-z]{1,3}){0,2}")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# Of what may be written plain, this allows only what every version and reader takes as the same text.
_PLAIN = re.compile(
    r"(?![YyNn]$|(?i:yes|no|on|off|true|false|null)$)[^\W\d_](?:[^:#]|:(?=\S)|(?<=\S)#)*+(?<! )"
)


def _is_text(event: ScalarEvent) -> bool:
    """Not a number, a truth value, a date, or a symbol of Ruby's."""
    if event.tag or event.style:
        return event.tag in (None, "!", _STRING_TAG)
    kind = _RESOLVER.resolve(yaml.ScalarNode, event.value, (True, False))
    return kind == _STRING_TAG and not event.value.startswith(":")


def _span(event: Event) -> tuple[int, int]:
    assert event.start_mark and event.end_mark
    return event.start_mark.index, event.end_mark.index


def _without_blank_lines(block: str) -> str:
    """Those at its end, with the last line's ending."""
    end = len(block.rstrip("\r\n "))
    return block[:end] + block[end:].split("\n")[0].removesuffix("\r")


def _double_quoted(text: str) -> str:
    return _UNPRINTABLE.sub(lambda sign: f"\\u{ord(sign[0]):04X}", json.dumps(text, ensure_ascii=False))


class Reader(Resource):
    zero_is_exact = True
    comma = ","

    def read(self) -> Member:
        self._in_flow: set[int] = set()  # the starts of the members and values within braces or brackets
        self._dashed: set[int] = set()  # and those of the items of other lists
        self._sizes: dict[str, int] = {}  # of what each anchor names
        self._size = self._key_end = 0
        self._keys: dict[int, tuple[int, int]] = {}  # by the start of their members
        try:
            self._events: Iterator[Event] = yaml.parse(self.text, _LOADER)
            roots = [self._member(event, ()) for event in self._events if isinstance(event, NodeEvent)]
        except yaml.MarkedYAMLError as error:
            self.refuse(
                error.problem_mark.index if error.problem_mark else 0,
                f"this is not valid YAML ({error.problem})",
            )
        except yaml.reader.ReaderError as error:
            self.refuse(
                max(self.text.find(chr(error.character)), 0), f"this is not valid YAML ({error.reason})"
            )
        roots = [root for root in roots if not root.is_null]
        if roots[1:]:
            self.refuse(roots[1].start, "a second YAML document starts here, and a locale file has one")
        return (
            self._within_locale(roots[0]) if roots else Member(len(self.text), len(self.text), is_null=True)
        )

    def _is_locale(self, name: str) -> bool:
        from babel.localedata import exists

        if self.language and is_language(name, self.language):
            return True
        return bool(_LOCALE.fullmatch(name)) and exists(name[:2])

    def _within_locale(self, root: Member) -> Member:
        """Rails puts everything under the locale's name."""
        children = root.children or {}
        if not children or not all(
            (each.children is not None or each.is_null) and self._is_locale(name)
            for name, each in children.items()
        ):
            return root
        (self.declared, member), *others = children.items()
        if others:
            self.refuse(others[0][1].start, "a second locale starts here; give each a file of its own")
        self.label = self._keys[member.start]
        return replace(member, start=self.label[0])

    def _member(self, event: Event, path: KeyPath, in_flow: bool = False) -> Member:
        assert isinstance(event, NodeEvent)
        start, end = _span(event)
        size, self._size = self._size, self._size + 1
        if isinstance(event, AliasEvent):
            if event.anchor not in self._sizes:
                self.refuse(start, f"the alias *{event.anchor} has no anchor before it")
            self._size += self._sizes[event.anchor]
            if self._size > MAX_EXPANDED_VALUES:
                self.refuse(start, f"aliases take the file over the limit of {MAX_EXPANDED_VALUES:,} values")
            return Member(start, end)
        if isinstance(event, ScalarEvent):
            member = self._scalar(event, start, end, in_flow)
        elif len(path) >= MAX_DEPTH:
            self.refuse(start, f"values are nested to a depth of over {MAX_DEPTH}")
        else:
            member = self._collection(event, path, start)
        if event.anchor:
            self._sizes[event.anchor] = self._size - size
        return member

    def _scalar(self, event: ScalarEvent, start: int, end: int, in_flow: bool) -> Member:
        if not _is_text(event):
            return Member(start, end, is_null=event.value in ("", "~", "null") and not event.anchor)
        value = Value(start, end, [event.value] if event.value else [], event.style or "")
        if (event.anchor or event.tag) and (found := _PROPERTIES.match(self.text, start, end)):
            value.start = found.end()
        if value.style in ("|", ">"):
            value.end = start + len(_without_blank_lines(self.text[start:end]))
        if in_flow:
            self._in_flow.add(value.start)
        return Member(start, value.end, {"": value})

    def _collection(self, opening: Event, path: KeyPath, start: int) -> Member:
        is_flow, is_list = (
            bool(getattr(opening, "flow_style", False)),
            not isinstance(opening, MappingStartEvent),
        )
        children: dict[str, Member] = {}
        leads, done, above = {}, start, self._key_end if path else start
        while not isinstance(event := next(self._events), CollectionEndEvent):
            key, name = _span(event), str(len(children))
            if not is_list:
                if isinstance(event, ScalarEvent) and not event.anchor:
                    name = event.value
                else:
                    name = self.text[key[0] : self._member(event, (*path, ""), is_flow).end]
                event, self._key_end = next(self._events), key[1]
            elif not is_flow and (found := _BEFORE_ITEM.match(self.text, done, key[0])):
                key = found.end(), key[1]
            children[name] = member = self._member(event, (*path, name), is_flow)
            member.start, leads[name] = key[0], done
            if is_flow:
                self._in_flow.add(member.start)
            else:
                member.end = max(member.end, key[1] + (not is_list))
                if found := _TRAILING_COMMENT.match(self.text, member.end):
                    member.end = found.end()
                self._add_comment(member, done if done > start else above)
                self._dashed.update([member.start] * is_list)
            self._keys[member.start], done = key, member.end
        end = _span(event)[1] if is_flow else done
        if not is_list and (forms := self._forms(children, leads, path)):
            return Member(start, end, forms)
        return Member(start, end, children=children, is_list=is_list)

    def _add_comment(self, member: Member, done: int) -> None:
        """The lines just above it, at its own indentation."""
        if self.text.find("#", done, member.start) < 0:
            return
        indentation, lines = super().indentation(member.start), []
        while indentation is not None and (end := self.line_start(member.start) - 1) > done:
            start = self.line_start(end)
            if start < done or not self.text.startswith(f"{indentation}#", start):
                break
            if not goes_with_key(line := self.text[start:end].strip("# \r")):
                break
            member.start = start + len(indentation)
            lines.append(line)
        member.comment = " ".join(reversed(lines))

    def _forms(self, children: dict[str, Member], leads: dict[str, int], path: KeyPath) -> dict[str, Value]:
        if not children or not all(
            name in CATEGORIES and "" in each.forms for name, each in children.items()
        ):
            return {}
        general = children["other"].forms[""].segment if "other" in children else None
        looks_so = general is not None and (len(children) > 1 or bool(_COUNT.search(as_text(general))))
        path = path[1:] if path and self._is_locale(path[0]) else path
        if not path or not self.is_plural(path, (*path, next(reversed(children))), looks_so):
            return {}
        forms = {}
        for name, member in children.items():
            start, end = self._keys[member.start]
            place = self.text.index(name, start, end)
            forms[name] = replace(
                member.forms[""], whole=(start, member.end), name=(place, place + len(name)), lead=leads[name]
            )
        return forms

    def indentation(self, place: int) -> str | None:
        """The first key of a list's item follows its dash."""
        return (
            super().indentation(place) if place in self._in_flow else " " * (place - self.line_start(place))
        )

    def separator(self, place: int) -> str:
        return super().separator(place).removeprefix("" if place in self._in_flow else self.comma)

    def adopted(self, written: str, place: int) -> str:
        """A list may be in brackets in one file, and have dashes in the other."""
        if place in self._dashed and not re.match(r"-\s|#", written):
            return f"- {written}"
        if place in self._in_flow and (item := re.fullmatch(r"- +(.*)", written)):
            return _double_quoted(item[1]) if _PLAIN.fullmatch(item[1]) else item[1]
        return written

    def spelt(self, translation: Segment, source: Value, place: Value) -> str:
        text = with_safe_apostrophes(as_text(translation), as_text(source.segment))
        if place.style in ("|", ">") and (block := self._block_like(text, place)):
            return block
        if place.style in ("", "'") and not _UNPRINTABLE.search(text):
            if place.style:
                return "'" + text.replace("'", "''") + "'"
            if _PLAIN.fullmatch(text) and not (
                place.start in self._in_flow and re.search(r"[][{},:?]", text)
            ):
                return text
        return _double_quoted(text)

    def _block_like(self, text: str, place: Value) -> str | None:
        """None if the text cannot be written under the same header."""
        header, *lines = self.text[place.start : place.end].split("\n")
        old, body = as_text(place.segment), text.rstrip("\n")
        first = next((line for line in lines if line.strip()), "")
        if (
            not first
            or text[len(body) :] != old[len(old.rstrip("\n")) :]
            or re.match(r"\s", body + " ")
            or re.match(r"\s", old)
            or _UNPRINTABLE.search(body.replace("\n", ""))
            or (place.style == ">" and "\n " in body)
        ):
            return None
        indentation = first[: len(first) - len(first.lstrip(" "))]
        body = re.sub(r"\n+", r"\g<0>\n", body) if place.style == ">" else body
        written = (indentation + line if line else "" for line in body.split("\n"))
        return self.newline.join([header.removesuffix("\r"), *written])

    def spelt_label(self, tag: str) -> str:
        quote = self.text[self.label[0]] if self.text[self.label[0]] in "\"'" else '"' * (tag == "no")
        return quote + tag + quote
