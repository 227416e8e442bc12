"""CLDR's plural categories, and what to translate for each category of the target language."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache

from ikki.text.languages import canonical_language, canonical_tag
from ikki.text.segments import Code, Kind, Origin, Segment, joined

CATEGORIES = "zero", "one", "two", "few", "many", "other"

# The first of a category is its example. A small model has seen small numbers most.
NUMBERS = 5, 3, *range(1, 200), 0, 1_000_000, 1.5

_INTEGER = r"%(?:\d\$)?'?(?:ll?|[zqt])?[diu]|%arg"
_NAME = r"(?i:n|num(?:ber)?|count(?:er)?|\w{1,20}count|(?:num|count)_\w{1,20})"
_NAMED = rf"\{{\{{ ?{_NAME} ?(?:,[^{{}}]*)?\}}\}}|%?\{{{_NAME}\}}|%\({_NAME}\)[sd]|%<{_NAME}>d"
_COUNT_PATTERNS = re.compile(rf'{_NAMED}|id="(?i:count)'), re.compile(rf"(?<!%)(?:{_INTEGER}|%\(\w+\)d)")
_IN_TURN = re.compile(r"%'?[a-z]{1,3}(?!\w)")


@dataclass(eq=False, slots=True)
class Count(Code):
    """The placeholder of a plural's number. The model is shown the example in its place."""

    example: str = ""


@cache
def _rule(tag: str, ordinal: bool) -> Callable[[float], str]:
    from babel import Locale, localedata

    names = canonical_tag(tag).replace("-", "_"), canonical_language(tag), "en"
    locale = Locale.parse(next(filter(localedata.exists, names)))
    return cache(locale.ordinal_form if ordinal else locale.plural_form)


@cache
def _numbers(tag: str, ordinal: bool) -> dict[str, list[float]]:
    rule, numbers = _rule(tag, ordinal), [n for n in dict.fromkeys(NUMBERS) if n == int(n) or not ordinal]
    found = {category: [number for number in numbers if rule(number) == category] for category in CATEGORIES}
    return {category: each for category, each in found.items() if each or category == "other"}


def categories(tag: str, ordinal: bool = False) -> list[str]:
    """In CLDR's order. A language that CLDR does not know has those of English."""
    return list(_numbers(tag, ordinal))


def whole_numbers(tag: str, ordinal: bool = False) -> dict[str, list[int]]:
    """Examples of each category, which include all of its numbers below 200."""
    return {name: [int(n) for n in each if n == int(n)] for name, each in _numbers(tag, ordinal).items()}


def general_category(tag: str) -> str:
    """That of an ordinary plural, which in Russian is `many`."""
    return _rule(tag, False)(NUMBERS[0])


def with_counts(forms: Mapping[str, Segment]) -> dict[str, Segment]:
    """With a `Count` for the placeholder that is named as one, or else for the only integer."""
    texts = [part if isinstance(part, str) else part.text for part in forms[list(forms)[-1]]]
    for pattern in _COUNT_PATTERNS:
        if len(found := {each for text in texts for each in pattern.findall(text)}) == 1:
            placeholder = found.pop()
            return {name: _marked(segment, placeholder) for name, segment in forms.items()}
    return dict(forms)


def _marked(segment: Segment, placeholder: str) -> Segment:
    parts: Segment = []
    for part in segment:
        if isinstance(part, Code):
            is_count = placeholder in part.text and part.kind is Kind.WORD
            parts.append(Count(part.text, part.kind, part.origin, part.keeps_order) if is_count else part)
        else:
            first, *rest = part.split(placeholder)
            parts.append(first)
            for text in rest:
                in_turn = placeholder != "%arg" and bool(_IN_TURN.match(placeholder))
                parts += Count(placeholder, origin=Origin.SOURCE, keeps_order=in_turn), text
    return joined(parts)


def has_count(segment: Segment) -> bool:
    return any(isinstance(part, Count) for part in segment)


def with_example(segment: Segment, number: float) -> Segment:
    return [replace(part, example=str(number)) if isinstance(part, Count) else part for part in segment]


def choose_forms(
    counted: Mapping[str, bool], languages: tuple[str, str], ordinal: bool = False
) -> dict[str, tuple[str, float]]:
    """For each of the target's categories, the source's form to translate and a number of that category.

    `counted` says of each form of the source, `=1` and its like too, whether it shows the number.
    """
    rule = _rule(languages[0], ordinal)
    general = "other" if "other" in counted else list(counted)[-1]

    def form_of(number: float) -> str:
        return next((name for name in (rule(number), f"={number}") if name in counted), general)

    chosen = {}
    for category, numbers in _numbers(languages[1], ordinal).items():
        number = numbers[0] if numbers else NUMBERS[0]
        form = form_of(number)
        # "One file" will not do where the category holds 0 or 21 too.
        if counted[general] and not counted[form] and any(form_of(each) != form for each in numbers):
            form = general
            number = next((each for each in numbers if each >= 2 and form_of(each) == general), number)
        chosen[category] = form, number
    return chosen


def target_forms(
    forms: Mapping[str, Segment], languages: tuple[str, str], ordinal: bool = False, exact_zero: bool = False
) -> dict[str, Segment]:
    """What to translate for each category. With `exact_zero`, a `zero` form serves 0 in any language."""
    counted = with_counts({name: forms[name] for name in CATEGORIES if name in forms})
    chosen = choose_forms({name: has_count(each) for name, each in counted.items()}, languages, ordinal)
    if exact_zero and "zero" in forms and len(_numbers(languages[1], ordinal).get("zero", [])) < 2:
        chosen = {"zero": ("zero", 0), **{name: each for name, each in chosen.items() if name != "zero"}}
    return {category: with_example(counted[form], number) for category, (form, number) in chosen.items()}
