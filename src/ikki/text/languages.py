"""Language tags (BCP 47), and the scripts that languages are written in.

langcodes is imported where it is used, since it would delay the first translation.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from ikki.errors import IkkiError

if TYPE_CHECKING:
    from langcodes import Language

_CJK = {"ja", "zh", "yue", "wuu", "lzh"}
_WITHOUT_SPACES = {*_CJK, "th", "lo", "km", "my"}
# So that the commonest models start without loading langcodes.
_KNOWN_SCRIPTS = {"ja": "Jpan", **dict.fromkeys(["de", "en", "es", "fr", "it", "nl", "pt"], "Latn")}
# ISO 15924 codes that stand for several Unicode scripts, or for a style of one.
_UNICODE_SCRIPTS = {
    "Jpan": ["Hani", "Hira", "Kana"],
    "Kore": ["Hang", "Hani"],
    "Hans": ["Hani", "Bopo"],
    "Hant": ["Hani", "Bopo"],
    "Aran": ["Arab"],
}
# Languages in everyday use in two scripts. A model whose tag names neither may know either.
_TWO_SCRIPTS = {
    **dict.fromkeys(["az", "bs", "kk", "sr", "tt", "uz"], ("Latn", "Cyrl")),
    **dict.fromkeys(["ks", "sd"], ("Arab", "Deva")),
    "ku": ("Latn", "Arab"),
    "mn": ("Cyrl", "Mong"),
    "pa": ("Guru", "Arab"),
}
_POSIX_MODIFIERS = {
    **dict.fromkeys(["latin", "latn", "iqtelif"], "Latn"),
    **dict.fromkeys(["cyrillic", "cyrl"], "Cyrl"),
    "devanagari": "Deva",
}


@lru_cache(maxsize=1_024)
def _parse(code: str) -> "Language | None":
    """Takes POSIX locales too, such as `zh_TW.UTF-8` and `sr@latin`."""
    import langcodes

    name, _, modifier = code.strip().partition("@")
    name = re.sub(r"^([a-z]{2,3}_[A-Z]{2})_[a-z]{4,}.*|\..*", r"\1", name)  # as in de_DE_formal
    if len(name) > 40 or not name.isascii() or not langcodes.tag_is_valid(name):
        return None
    standard = langcodes.Language.get(langcodes.standardize_tag(name, macro=True))
    script = (
        next((script for end, script in _POSIX_MODIFIERS.items() if modifier.lower().endswith(end)), None)
        or standard.script
        or langcodes.Language.get(name).script
    )
    return (
        langcodes.Language.make(standard.language, None, script, standard.territory)
        if standard.language
        else None
    )


def _parse_valid(code: str) -> "Language":
    if (language := _parse(code)) is None:
        raise IkkiError(f"{code!r} is not a language code; use one such as en, de or ja")
    return language


def canonical_language(code: str) -> str:
    """The language alone: `ja-JP`, `JA` and `jpn` are all `ja`, and `zh_TW` is `zh`."""
    return str(_parse_valid(code).language)


def canonical_tag(code: str) -> str:
    """With its script and region: `zh_tw` is `zh-TW`. A language's only region is left out, as in `ja-JP`."""
    language = _parse_valid(code)
    territory = language.territory
    if territory:
        from babel.localedata import locale_identifiers

        locales = (name.split("_") for name in locale_identifiers())
        if {parts[-1] for parts in locales if parts[0] == language.language and parts[1:]} == {territory}:
            territory = None
    return "-".join(filter(None, [language.language, language.script, territory]))


def base_language(tag: str) -> str:
    """The language of a canonical tag."""
    return tag.partition("-")[0]


def written_without_spaces(tag: str) -> bool:
    return base_language(tag) in _WITHOUT_SPACES and "-Latn" not in tag


def capitalises_nouns(tag: str) -> bool:
    return base_language(tag) in ("de", "gsw", "lb")


def is_cjk(tag: str) -> bool:
    """Chinese and Japanese, which put no space between sentences either."""
    return base_language(tag) in _CJK and "-Latn" not in tag


def likely_script(code: str) -> str:
    return _KNOWN_SCRIPTS.get(code) or _parse_valid(code).maximize().script or "Latn"


def unicode_scripts(tag: str) -> list[str]:
    """The Unicode scripts of the words that a model for `tag` can know."""
    scripts = _TWO_SCRIPTS.get(tag) or [likely_script(tag)]
    return [name for script in scripts for name in _UNICODE_SCRIPTS.get(script, [script])]


def same_language(written: str, tag: str) -> bool:
    """Whether a file's code names the language of `tag`, in any script."""
    language = _parse(written)
    names = {language and language.language, base_language(tag)}
    return len(names) == 1 or names == {"no", "nb"}  # files say Norwegian, and mean Bokmål


def is_language(written: str, tag: str) -> bool:
    """Whether a model for `tag` serves a file's code. Regions may differ; a bare tag serves any script."""
    return same_language(written, tag) and ("-" not in tag or likely_script(written) == likely_script(tag))


def names_script(written: str) -> bool:
    """Whether a code settles its script, as `zh_TW` and `sr@latin` do and `zh` does not."""
    language = _parse_valid(written)
    return bool(language.script or language.territory)


def variants_for(codes: Collection[str], tag: str) -> list[str]:
    """Those of a multilingual file's codes that hold text for `tag`, the closest first."""
    import langcodes

    served = sorted(code for code in codes if is_language(code, tag))
    region = _parse_valid(tag).territory
    if region and any(_parse_valid(code).territory == region for code in served):
        served = [code for code in served if _parse_valid(code).territory in (region, None)]
    return sorted(served, key=lambda code: langcodes.tag_distance(tag, _parse_valid(code)))


def posix_locale(tag: str) -> str:
    """As gettext writes it: `pt_BR`, `sr@latin`."""
    return re.sub(r"^sr-Latn(.*)", r"sr\1@latin", tag).replace("-", "_")


def is_reversed(declared: Sequence[str | None], languages: tuple[str, str], name: str) -> bool:
    """Whether a file goes from the second of `languages` to the first. One for other languages is refused."""
    for reverse, wanted in (False, languages), (True, languages[::-1]):
        if all(not code or is_language(code, tag) for code, tag in zip(declared, wanted, strict=True)):
            return reverse
    raise IkkiError(
        f"{name} is for {' and '.join(filter(None, declared))}, not for {' and '.join(languages)}"
    )


def script_share(lines: Iterable[str], tag: str) -> float:
    """The share of the letters in `lines` that belong to the language's scripts."""
    import regex

    members = "".join(rf"\p{{Script_Extensions={name}}}" for name in unicode_scripts(tag))
    letters = "".join(regex.findall(r"\p{L}+", " ".join(lines)))
    return len(regex.findall(f"[{members}]", letters)) / max(len(letters), 1)
