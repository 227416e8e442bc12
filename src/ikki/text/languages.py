"""Language codes, and the scripts that languages are written in."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import langcodes
import regex

from ikki.errors import IkkiError

# ISO 15924 codes that stand for several Unicode scripts, or for a style of one.
_UNICODE_SCRIPTS = {
    "Jpan": ["Hani", "Hira", "Kana"],
    "Kore": ["Hang", "Hani"],
    "Hans": ["Hani"],
    "Hant": ["Hani"],
}


def canonical_language(code: str) -> str:
    """`ja-JP`, `JA` and `jpn` are all `ja`."""
    language = None
    if langcodes.tag_is_valid(code.strip()):
        language = langcodes.Language.get(langcodes.standardize_tag(code.strip(), macro=True)).language
    if language is None:
        raise IkkiError(f"{code!r} is not a language code; use one such as en, de or ja")
    return language


@lru_cache(maxsize=256)
def is_language(written: str, language: str) -> bool:
    """Whether a file's code, such as `ja_JP` or `sr@latin`, names the canonical `language`."""
    try:
        return canonical_language(written.partition("@")[0].partition(".")[0]) == language
    except IkkiError:
        return False


def is_reversed(declared: Sequence[str | None], languages: tuple[str, str], name: str) -> bool:
    """Whether a file goes from the second of `languages` to the first. One for other languages is refused."""
    for reverse, wanted in (False, languages), (True, languages[::-1]):
        if all(
            not code or is_language(code, language) for code, language in zip(declared, wanted, strict=True)
        ):
            return reverse
    raise IkkiError(
        f"{name} is for {' and '.join(filter(None, declared))}, not for {' and '.join(languages)}"
    )


def script_share(lines: Iterable[str], language: str) -> float:
    """The share of the letters in `lines` that belong to the language's usual script."""
    script = langcodes.Language.get(language).maximize().script or "Latn"
    members = "".join(rf"\p{{Script_Extensions={name}}}" for name in _UNICODE_SCRIPTS.get(script, [script]))
    letters = "".join(regex.findall(r"\p{L}+", " ".join(lines)))
    return len(regex.findall(f"[{members}]", letters)) / max(len(letters), 1)
