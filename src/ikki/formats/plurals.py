"""What each of a catalogue's plural forms means."""

import gettext
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from babel.core import UnknownLocaleError
from babel.messages.plurals import get_plural

from ikki.text.languages import canonical_language, canonical_tag
from ikki.text.plurals import NUMBERS

_RULE = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=\s*([^;]+)")
_COUNTS = range(200)  # every language's rule has shown all its cases for 1 by then
_SEVERAL = 5


@dataclass(frozen=True)
class PluralForms:
    header: str
    count: int
    form_of: Callable[[int], int]

    @cached_property
    def _one_serves_others(self) -> bool:
        """As in Russian, where 21 takes the form of 1."""
        return any(self.form_of(number) == self.form_of(1) for number in _COUNTS[2:])

    def singular_form(self, singular: str, plural: str) -> int | None:
        """The form that translates the singular. One that serves other counts too needs every placeholder."""
        same_placeholders = all(singular.count(sign) == plural.count(sign) for sign in "%{")
        return self.form_of(1) if same_placeholders or not self._one_serves_others else None

    @cached_property
    def _numbers(self) -> list[list[int]]:
        whole = [int(number) for number in NUMBERS if number == int(number)]
        return [[number for number in whole if self.form_of(number) == form] for form in range(self.count)]

    def example(self, form: int, is_singular: bool) -> int | None:
        """A number that takes the form and, if there is one, suits the source's singular or plural."""
        return min(self._numbers[form], key=lambda number: (number == 1) != is_singular, default=None)

    @property
    def plural_form(self) -> int:
        """The form for an ordinary plural, and not for none or for two."""
        return self.form_of(_SEVERAL)


def declared_forms(header: str) -> PluralForms | None:
    """None for a template's placeholder, or a rule that does not work."""
    found = _RULE.search(header)
    try:
        forms = found and PluralForms(header, int(found[1]), gettext.c2py(found[2].strip()))
        return (
            forms if forms and all(0 <= forms.form_of(number) < forms.count for number in _COUNTS) else None
        )
    except (ValueError, ArithmeticError, SyntaxError):
        return None


def forms_of(code: str) -> PluralForms:
    """By the language's rule or, if it is unknown, by gettext's default."""
    for name in canonical_tag(code).replace("-", "_"), canonical_language(code):
        try:
            if forms := declared_forms(get_plural(name).plural_forms):
                return forms
        except (UnknownLocaleError, ValueError):
            continue
    return forms_of("en")
