"""Translating ICU messages and plurals: each branch as a whole sentence, with a number in view."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby, islice

from ikki.errors import IkkiError
from ikki.text.icu import (
    MAX_BRANCHES,
    Argument,
    Body,
    Hash,
    check_size,
    fault,
    has_argument,
    hoisted,
    parse,
    sentence,
)
from ikki.text.plurals import Count, choose_forms
from ikki.text.segments import Code, Kind, Origin, Segment, Translation, as_text, codes_of, joined, partners
from ikki.text.sentences import sentence_gap

_NUMBER = re.compile(r"\{\s*+([\w.]++)\s*+(?:,\s*+number\b[^{}]*+)?\}")
_SIMPLE = re.compile(r"(\{[^{}]*+\})")
_ANGULAR_COUNT = '"INTERPOLATION"'
_SENTENCE_END = re.compile(
    r"((?<=\w\w[.!?])[ ]++(?![a-z])|(?<=[。！？])(?![」』）])[ \u3000]*+|(?<!\s)\s*\n\s*+)"
)
_STOPS = ".", "!", "?", "。", "！", "？"
_LOOSE_HASH = re.compile(r"\{[^{}]*+\}|'[{}#]++'|(#++)")
_BRACES = re.compile("[{}]+")


def _syntax(text: str) -> Code:
    return Code(text, Kind.BOUNDARY)


def _is_number(part: str | Code, argument: Argument) -> bool:
    if isinstance(part, str | Hash):
        return isinstance(part, Hash) and part.plural == argument.name
    if argument.name == "VAR_PLURAL":  # Angular hides the names
        return _ANGULAR_COUNT in part.text
    found = _NUMBER.fullmatch(part.text)
    return found is not None and found[1] == argument.name and not argument.offset


def _shows_number(body: Body, argument: Argument) -> bool:
    return any(
        any(_shows_number(branch.body, argument) for branch in part.branches.values())
        if isinstance(part, Argument)
        else _is_number(part, argument)
        for part in body
    )


def _ends_sentence(argument: Argument) -> bool:
    ends = (branch.body[-1] if branch.body else "" for branch in argument.branches.values())
    return all(isinstance(end, str) and end.endswith(_STOPS) for end in ends)


def _cut(body: Body, gap: str) -> Iterator[str | Code | Argument]:
    """With a boundary between sentences, so that a branch takes in no more than its own."""
    outside = sentence(body)
    if "</" in as_text(outside) or partners(outside):  # a pair must open and close within one branch
        yield from body
        return
    parts: Body = []
    for part in body:
        pieces = _SENTENCE_END.split(part) if isinstance(part, str) else []
        parts += [_syntax(text) if number % 2 else text for number, text in enumerate(pieces)] or [part]
    parts = [part for part in parts if part != ""]
    for index, part in enumerate(parts):
        before, is_last = parts[index - 1] if index else None, index == len(parts) - 1
        if isinstance(part, Code) and part.kind is Kind.BOUNDARY:
            yield _syntax(gap) if not part.text.strip(" \u3000") and not is_last else part
        elif isinstance(part, str) and part.isspace() and (is_last or not index):
            yield _syntax(part)
        elif isinstance(before, Argument) and _ends_sentence(before):
            yield _syntax(gap)
            yield part.lstrip() if isinstance(part, str) else part
        else:
            yield part


class _Message:
    """Its layout has syntax and, wherever a translation goes, the argument that it stands in."""

    def __init__(self, segment: Segment, languages: tuple[str, str]) -> None:
        self._source, self._languages = segment, languages
        self._doubles = "''" in as_text(segment)
        self.sentences: list[Segment] = []
        self._layout: list[Code | tuple[Argument | None]] = []
        self._is_reshaped = False
        parts = filter(None, _cut(parse(segment), sentence_gap(languages[1])))
        for is_boundary, run in groupby(parts, lambda part: getattr(part, "kind", None) is Kind.BOUNDARY):
            body = list(run)
            if is_boundary:
                self._layout += codes_of(sentence(body))
            else:
                check_size(body)
                self._add(body, {}, [])

    def _add(self, body: Body, numbers: Mapping[str, float], within: list[Argument]) -> None:
        if (argument := hoisted(body)) is None:
            self.sentences.append(self._sentence(body, numbers, within))
            self._layout.append((within[-1] if within else None,))
            if len(self.sentences) > 4 * MAX_BRANCHES:
                raise fault(f"makes over {4 * MAX_BRANCHES} sentences in the target language")
            return
        chosen, (first, *rest) = self._chosen(argument), argument.branches.values()
        self._is_reshaped |= chosen.keys() != argument.branches.keys()
        self._layout.append(_syntax(argument.opening))
        for index, (key, (form, number)) in enumerate(chosen.items()):
            branch = argument.branches[form]
            lead = (rest[-1].lead if rest else first.lead or " ") if index else first.lead
            self._layout.append(_syntax(f"{lead}{key}{branch.gap}{{"))
            shown = {} if number is None else {argument.name: number}
            self._add(branch.body, {**numbers, **shown}, [*within, argument])
            self._layout.append(_syntax("}"))
        self._layout.append(_syntax(argument.closing))

    def _chosen(self, argument: Argument) -> Mapping[str, tuple[str, float | None]]:
        """For each of the target's branches, the source's and a number that takes it."""
        if argument.kind == "select":
            return {key: (key, None) for key in argument.branches}
        exact = {
            key: (key, int(key[1:]) - argument.offset if key[1:].isdigit() and len(key) < 9 else None)
            for key in argument.branches
            if key.startswith("=")
        }
        counted = {key: _shows_number(branch.body, argument) for key, branch in argument.branches.items()}
        if argument.offset:  # then `=1` is of another number than `one` is
            counted = {key: shows for key, shows in counted.items() if key not in exact} or counted
        return {**exact, **choose_forms(counted, self._languages, argument.kind == "selectordinal")}

    def _sentence(self, body: Body, numbers: Mapping[str, float], within: list[Argument]) -> Segment:
        plurals = [argument for argument in within if argument.kind != "select"]
        parts: Segment = []
        for part in sentence(body):
            if isinstance(part, str):
                for number, text in enumerate(_SIMPLE.split(part.replace("''", "'")) if plurals else [part]):
                    is_number = number % 2 and any(_is_number(Code(text), each) for each in plurals)
                    parts.append(Code(text) if is_number else text.replace("''", "'"))
            else:
                parts.append(part)
        for index, part in enumerate(parts):
            owner = next((each for each in reversed(plurals) if _is_number(part, each)), None)
            if owner and isinstance(part, Code):
                text = _hash_text(part, owner, within, plurals) if isinstance(part, Hash) else part.text
                parts[index] = Count(text, origin=part.origin, example=str(numbers.get(owner.name, "")))
        halves = [code for code in codes_of(parts) if code.kind in (Kind.OPENING, Kind.CLOSING)]
        if within and len(halves) != 2 * len(partners(parts)):
            raise fault("has a tag that opens in one sentence and closes in another")
        return joined(parts)

    def written(self, translations: list[Translation]) -> Translation:
        pairs = list(zip(self.sentences, translations, strict=True))
        if not self._is_reshaped and all(as_text(source) == each.text for source, each in pairs):
            parts = self._source
        else:
            waiting, parts = iter(pairs), []
            for item in self._layout:
                parts += [item] if isinstance(item, Code) else self._escaped(*next(waiting), *item)
        reasons = dict.fromkeys(reason for each in translations for reason in each.reasons)
        author = next((each for each in translations if each.origin == "teacher"), translations[0]).origin
        return Translation([(parts, min(each.confidence for each in translations))], tuple(reasons), author)

    def _escaped(self, source: Segment, translation: Translation, within: Argument | None) -> Segment:
        parts, is_copy = joined(translation.segment), as_text(source) == translation.text
        in_plural, quotes = within is not None and within.kind != "select", "'{" in as_text(source)
        for index, part in enumerate(parts):
            if isinstance(part, Code) and (part.origin is Origin.MARKUP or isinstance(part, Count)):
                continue
            text = as_text([part])
            if (
                is_new := (isinstance(part, str) and not is_copy)
                or getattr(part, "origin", 0) is Origin.REWRITTEN
            ):
                text = text.replace("'", "''") if self._doubles else text
                following = as_text(parts[index + 1 : index + 2])[:1] or "}"
                if (
                    text.endswith("'")
                    and following in "{}#"
                    and not self._doubles
                    and not (quotes and following != "}")
                ):
                    text = f"{text[:-1]}’"  # or it would hide what follows
                text = _BRACES.sub(r"'\g<0>'", text)
            elif isinstance(part, str) and self._doubles:
                text = text.replace("'", "''")
            if in_plural:
                text = _LOOSE_HASH.sub(lambda found: f"'{found[1]}'" if found[1] else found[0], text)
            parts[index] = (
                replace(part, text=text) if isinstance(part, Code) else text if is_new else Code(text)
            )
        return parts


def _hash_text(sign: Hash, owner: Argument, within: list[Argument], plurals: list[Argument]) -> str:
    if within[-1] is owner or (sign.in_select and plurals[-1] is owner):
        return "#"
    if owner.offset:
        raise fault("has a number with an offset that cannot be moved into the branches beside it")
    return f"{{{owner.name}, number}}"


def _with_examples(segment: Segment, counts: dict[Code, Code]) -> Segment:
    """`counts` gains the placeholder of each example. A figure that is markup is joined to no other code."""
    parts = list(segment)
    for index, part in enumerate(segment):
        if isinstance(part, Count) and part.example:
            parts[index] = figure = Code(part.example, origin=Origin.MARKUP, keeps_order=part.keeps_order)
            counts[figure] = part
    return parts


def translate_messages(
    segments: list[Segment],
    languages: tuple[str, str],
    translate: Callable[[list[Segment]], list[Translation]],
) -> list[Translation]:
    """`translate` gets sentences, with a figure for each count. A faulty message is copied and marked."""
    messages: dict[int, _Message] = {}
    faults: dict[int, str] = {}
    sentences: list[Segment] = []
    for index, segment in enumerate(segments):
        if has_argument(segment):
            try:
                messages[index] = _Message(segment, languages)
            except IkkiError as error:
                faults[index] = f"{error}, so it is left untranslated"
        sentences += messages[index].sentences if index in messages else [segment]
    counts: dict[Code, Code] = {}
    translations = translate([_with_examples(each, counts) for each in sentences])
    for each in translations if counts else ():
        each.sentences = [
            ([counts.get(part, part) if isinstance(part, Code) else part for part in parts], confidence)
            for parts, confidence in each.sentences
        ]
    if not messages and not faults:
        return translations
    waiting, results = iter(translations), []
    for index in range(len(segments)):
        if message := messages.get(index):
            results.append(message.written(list(islice(waiting, len(message.sentences)))))
        else:
            results.append(result := next(waiting))
            result.reasons = (*result.reasons, *filter(None, [faults.get(index)]))
    return results
