"""The faults of one entry's translation, whoever made it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ikki.errors import IkkiError
from ikki.formats.entries import Entry
from ikki.localise.pairs import neutral
from ikki.localise.placeholders import with_placeholders
from ikki.localise.protecting import Protector
from ikki.localise.quantities import differing_numbers, may_say
from ikki.text.check import Fault, faults
from ikki.text.glossary import Glossary
from ikki.text.icu import Selectors, branches
from ikki.text.normalising import normalise_source
from ikki.text.plurals import CATEGORIES, categories, whole_numbers
from ikki.text.segments import Code, Segment, as_text, codes_of, joined

Found = tuple[str, str]  # the check that found a fault, and a sentence about it

_FORM = "", "plural"  # the name and the kind of a file format's own plural, among a message's selectors
_INFLECTED_LETTERS = 2


class _Sentence(NamedTuple):
    selectors: Selectors
    segment: Segment

    @property
    def codes(self) -> Counter[str]:
        return Counter(code.text for code in codes_of(self.segment))

    @property
    def codes_of_a_form(self) -> Counter[str]:
        """Symfony, Laravel and Vue write a plural's forms in one text, with bars between them."""
        most, own = Counter[str](), Counter[str]()
        for part in [*self.segment, "|"]:
            if isinstance(part, Code):
                own[part.text] += 1
            elif "|" in part:
                most, own = most | own, Counter()
        return most

    def spelt(self, codes: Iterable[str]) -> list[str]:
        """As they are written here."""
        written = {code.text: getattr(code, "written", code.text) for code in codes_of(self.segment)}
        return [written[each] for each in codes]

    @property
    def words(self) -> str:
        return "".join(part if isinstance(part, str) else " \ufffc " for part in self.segment)

    @property
    def label(self) -> str:
        return "".join(f"[{branch}] " for *_, branch in self.selectors)


def _listed(items: Iterable[str]) -> str:
    return ", ".join(f"{each:.60}" for each in list(items)[:5])


def _difference(what: str, lost: Iterable[str], new: Iterable[str]) -> str:
    lists = ("lacks", _listed(lost)), ("adds", _listed(new))
    return "it " + " and ".join(f"{verb} {what}{items}" for verb, items in lists if items)


class Inspector:
    """A language may be empty, if it is not known. Then the checks that need it are not made."""

    def __init__(
        self, languages: tuple[str, str], glossary: Glossary | None, protector: Protector | None
    ) -> None:
        self._languages, self._glossary, self._protector = languages, glossary, protector

    def reasons(self, source: Segment, target: Segment, max_length: int | None) -> list[str]:
        """Those for reviewing a new translation that the check of its sentences does not give."""
        if not max_length and not self._glossary:
            return []
        try:
            sources, targets = self._sentences({"": source}), self._sentences({"": target})
        except IkkiError:
            return []
        found = (
            why for each in targets for _, why in self._wording(_likest(each, sources), each, max_length)
        )
        return list(dict.fromkeys(found))

    def faults(self, entry: Entry) -> Iterator[Found]:
        try:
            sources = self._sentences(entry.forms)
        except IkkiError as error:
            yield "plurals", f"in the source, {error}"
            return
        try:
            targets = self._sentences(entry.target_forms)
        except IkkiError as error:
            yield "plurals", str(error)
            return
        if "#2" in entry.forms:  # the segments of an XLIFF unit
            yield from (
                ("missing", f"its segment {name or '#1'} has no translation")
                for name in entry.forms
                if name not in entry.target_forms
            )
        yield from self._plurals(entry, sources, targets)
        for target in targets:
            source = _likest(target, sources)
            found = *self._codes(source, target, sources), *self._numbers(source, target)
            for check, why in *found, *self._wording(source, target, entry.max_length):
                yield check, target.label + why

    def _sentences(self, forms: dict[str, Segment]) -> list[_Sentence]:
        sentences = []
        for form, message in forms.items():
            outer = _selectors(form)
            for selectors, segment in branches(neutral(message)).items():
                # `#` is the argument's own name by another spelling.
                counted = next((name for name, kind, _ in reversed(selectors) if kind != "select"), None)
                segment = joined(
                    f"{{{counted}}}" if isinstance(part, Code) and part.text == "#" and counted else part
                    for part in segment
                )
                segment = self._protector(segment) if self._protector else segment
                sentences.append(_Sentence(outer + selectors, with_placeholders(segment)))
        return sentences

    def _plurals(self, entry: Entry, sources: list[_Sentence], targets: list[_Sentence]) -> Iterator[Found]:
        language, ours, theirs = self._languages[1], _arguments(sources), _arguments(targets)
        for (name, kind), wanted in ours.items():
            what = f"{kind} of {name}" if name else kind
            is_ordinal = kind == "selectordinal" or (not name and entry.is_ordinal)
            written = theirs.get((name, kind))
            if kind == "segment":
                continue
            if written is None and name.startswith("%"):
                continue  # its placeholder is checked as a code
            if written is None:
                if kind != "select" and language and len(categories(language, is_ordinal)) > 1:
                    yield "plurals", f"it lacks the {what}"
            elif kind == "select":
                yield from [("plurals", f"its {what} has no other branch")] * ("other" not in written)
                if unknown := [each for each in written if each not in wanted and each != "other"]:
                    yield "plurals", f"its {what} has {_listed(unknown)}, which the source lacks"
            elif lacking := _lacking(
                list(written), language, is_ordinal, name[:1] not in "%", entry.form_count
            ):
                yield "plurals", f"its {what} lacks the form {_listed(lacking)}"

    def _codes(self, source: _Sentence, target: _Sentence, sources: list[_Sentence]) -> Iterator[Found]:
        wanted, written = source.codes, target.codes
        if "|" in source.words and source.words.count("|") != target.words.count("|"):
            wanted, written = source.codes_of_a_form, target.codes_of_a_form
        lost, new = wanted - written, written - wanted
        if target.selectors:
            new -= sum((each.codes for each in sources if each is not source), Counter[str]()) - wanted
            if lost.total() == 1 and self._may_omit_count(target, next(iter(lost)), sources):
                lost.clear()
        if lost or new:
            ours, theirs = (Counter(each.spelt(each.codes.elements())) for each in (source, target))
            if (
                ours.total() != theirs.total()
                and (ours - theirs).total() + (theirs - ours).total() <= (lost + new).total()
            ):
                lost, new = ours - theirs, theirs - ours  # those after it have only moved up
            else:
                lost, new = Counter(source.spelt(lost.elements())), Counter(target.spelt(new.elements()))
            yield (
                "codes",
                str(Fault.ORDER) if lost == new else _difference("", lost.elements(), new.elements()),
            )
        elif wanted and source.codes == target.codes:
            found = faults(source.segment, target.segment)
            yield from [("codes", str(each)) for each in found if each in (Fault.NESTING, Fault.EMPTY)][:1]

    def _may_omit_count(self, target: _Sentence, code: str, sources: list[_Sentence]) -> bool:
        """A form for a single number may spell that out."""
        for name, kind, branch in target.selectors:
            is_count = (
                code == f"{{{name}}}"
                if name[:1] not in "%"
                else _may_be_count(code, _likest(target, sources))
            )
            number = _only_number(branch, self._languages[1]) if kind == "plural" and is_count else None
            if number is not None and (number != "1" or may_say(number, target.words, self._languages[1])):
                return True
        return False

    def _numbers(self, source: _Sentence, target: _Sentence) -> Iterator[Found]:
        lost, new = differing_numbers(source.words, target.words, self._languages[0])
        if any(kind == "plural" for _, kind, _ in target.selectors + source.selectors):
            own = {"0", "1", "2", *(branch[1:] for *_, branch in target.selectors if branch[0] == "=")}
            lost, new = ([each for each in numbers if each not in own] for numbers in (lost, new))
        if lost or new:
            yield "numbers", _difference("the number ", lost, new)

    def _wording(self, source: _Sentence, target: _Sentence, max_length: int | None) -> Iterator[Found]:
        length = len("".join(part for part in target.segment if isinstance(part, str)).strip())
        if max_length and length > max_length:
            yield "length", f"it has {length} characters, and the limit is {max_length}"
        written = normalise_source(as_text(target.segment)).casefold() if self._glossary else ""
        for start, end, term in self._glossary.find(source.words, lambda *_: True) if self._glossary else ():
            # A word may be inflected, so its last letters may differ.
            words = normalise_source(term).casefold().split()
            stems = (
                word[: max(len(word) - _INFLECTED_LETTERS, 4)] if word[-1] < "\u3000" else word
                for word in words
            )
            if not all(stem in written for stem in stems):
                yield "terms", f"it lacks {term!r}, the glossary's term for {source.words[start:end]!r}"


def _selectors(form: str) -> Selectors:
    """Xcode names a form by its path, as in `iphone` or `files.one`."""
    path, _, last = form.rpartition(".")
    if last in CATEGORIES or last.isdecimal():
        return ((path and f"%#@{path}@", "plural", last),)
    return (("", "segment", form),) if form else ()


def _arguments(sentences: list[_Sentence]) -> dict[tuple[str, str], dict[str, None]]:
    found: dict[tuple[str, str], dict[str, None]] = {}
    for name, kind, branch in (each for sentence in sentences for each in sentence.selectors):
        found.setdefault((name, kind), {})[branch] = None
    return found


def _likest(target: _Sentence, sources: list[_Sentence]) -> _Sentence:
    """The source's sentence with the same branches or, for any that it lacks, with the general one."""
    taken = {(name, kind): branch for name, kind, branch in target.selectors}
    if taken.get(_FORM) == "0":  # gettext's first form is the singular, or else the only one
        return min(sources, key=lambda each: (each.codes != target.codes, each is not sources[-1]))
    if taken.get(_FORM, "").isdecimal():
        return sources[-1]

    def likeness(source: _Sentence) -> list[int]:
        scores = [
            2 * (taken.get((n, k)) == branch) + (branch == "other") - (k == "segment")
            for n, k, branch in source.selectors
        ]
        return [sum(scores)]

    return max(sources, key=likeness)


def _may_be_count(code: str, general: _Sentence) -> bool:
    counts = [
        each
        for each in general.codes
        if each[-1] in "diu" or "count" in each.lower() or "num" in each.lower()
    ]
    return code in counts or (not counts and len(general.codes) == 1 and code[0] != "<")


def _only_number(branch: str, language: str) -> str | None:
    """None if the form serves several. French counts 0 with 1, and "un fichier" is still its custom."""
    if branch[0] == "=":
        return branch[1:]
    numbers = whole_numbers(language or "en")
    if branch.isdecimal():  # gettext's forms nearly always come in CLDR's order
        branch = [*numbers, "other"][min(int(branch), len(numbers))]
    found = [each for each in numbers.get(branch, []) if each or branch == "zero"]
    return str(found[0]) if len(found) == 1 and branch != "other" else None


def _lacking(
    written: list[str], language: str, is_ordinal: bool, is_icu: bool, count: int | None
) -> list[str]:
    if written[0].isdecimal():
        return [str(form) for form in range(count or 0) if str(form) not in written]
    needed = {"other": [2]} if not language else whole_numbers(language, is_ordinal)
    # `=1` may stand in for `one`. A form that only millions or fractions take may fall back on `other`.
    return [
        name
        for name in CATEGORIES
        if name not in written
        and (
            (name == "other" and is_icu)
            or any(n < 1_000 and f"={n}" not in written for n in needed.get(name, []))
        )
    ]
