"""Which stretches of text are the source language's words and punctuation. All the rest is to be copied."""

import re
from collections.abc import Iterable, Iterator

import regex

from ikki.text.languages import is_cjk, unicode_scripts, written_without_spaces

TAKEN = "\ufdd0"  # hides a character that belongs to a code already
SPARED = "\ufdd1"  # hides one that is for the model, though it is no letter

_FLAGS = regex.VERBOSE | regex.V1
_QUOTES = "\"'“”„‘’‚«»‹›"
_STOPS = r".,!?:;…‼⁉"
_DASHES = r"\-‐‑–—―"
# What stands before or after a run as the sentence's punctuation, and not as in `.txt`, `:name` or `-v`.
_LEADING = regex.compile(
    rf"""(?: [{_QUOTES}¿¡,;?…‼⁉–—―] | \.\.\.++ | \.(?![A-Za-z/.*]|(?<!\w\.)\d) | :(?![a-z_:)(]) | !(?![a-z=])
      | ~(?![/\w]) | (?<=[\p{{Cyrillic}}\p{{Greek}}\p{{Hebrew}}])-(?=\d)
      | (?<=[\w{TAKEN}])-(?![!-~]) | [\-‐‑]++(?![!-~]) )*+""",
    _FLAGS,
)
_TRAILING = regex.compile(rf"(?r)[{_QUOTES}{_STOPS}{_DASHES}~]*+", _FLAGS)
# Surely words and the stops after codes, so none is tested alone.
_PROSE = rf"(?:[A-Z]*+[a-z]++[,.:;]?(?:[ ]++|$|(?={TAKEN}))|{TAKEN}++(?:[,.]?(?:[ ]++|$))?)++"
_ALL_PROSE = re.compile(_PROSE)  # `re` is quicker, where it will do
_ASCII_LETTER = re.compile("[A-Za-z]")
_QUOTED_ON = regex.compile(r"[.!?]{1,3}+[」』\p{Hiragana}]")
_ENDING = regex.compile(
    r"(?P<copied>(?:[$€£¥]?[\d.,]++%?|%[\w$.]++|\w*\d\w*+))(?:-\p{Ll}{2,}+)++(?:['’]s)?|(?P<copied>.+)['’]s",
    _FLAGS,
)
_FOOTNOTE = regex.compile(r"\p{L}{3,}+(?P<copied>[*†‡¹²³⁴-⁹]++)|\p{L}++[:,;'’](?P<copied>[%$\d].*+)", _FLAGS)


class Words:
    def __init__(self, language: str) -> None:
        scripts = unicode_scripts(language)
        members = "".join(rf"\p{{Script_Extensions={name}}}" for name in scripts)
        signs = "㌀-㍗㍿⼀-⿕" if is_cjk(language) else ""  # NFKC spells these in letters
        letter = rf"[[\p{{L}}&&[{members}]]{signs}{SPARED}]"
        joiners = "\u200c\u200d\u00adʻʼ" + "\u200b" * (
            written_without_spaces(language) and not is_cjk(language)
        )
        self.letter = regex.compile(letter, _FLAGS)
        self._latin = "Latn" in scripts
        if self._latin:
            # Placeholders are in this script too, so a token is a word only if all of it looks like one.
            word = rf"""(?: (?:(?!(?<=\p{{Ll}})\p{{Lu}}){letter}[\p{{M}}{joiners}]*+)++
                | \d{{1,4}}+(?:st|nd|rd|th|'?s)\b )"""
            join = r"""[\-‐‑'’·/,] | -- | \.\.\. | (?<=\p{Lu})&(?=\p{Lu}) | (?<=\b\p{L}{1,2})\.(?=\p{L}\b)
                | (?<=\p{Ll})(?<!\p{Lu}\p{Ll}{1,30})[.!?](?=\p{Lu})"""
            self._word = regex.compile(rf"{word}(?:(?:{join}){word})*+(?:\(\p{{Ll}}{{1,3}}\))?|[&/]", _FLAGS)
            self._runs = regex.compile(rf"{_PROSE}|(?P<run>[^\s{TAKEN}—―…]++)", _FLAGS)
        else:
            native = rf"[\p{{P}}&&[{members}]--[\p{{ASCII}}\p{{Ps}}\p{{Pe}}]]"
            native += "、。，・･「」『』｢｣〝〟〜‥" if is_cjk(language) else ""
            self._runs = regex.compile(
                rf"{letter}[{letter}\p{{M}}{joiners}]*+|(?P<run>[^\s{TAKEN}{letter}{native}]++)", _FLAGS
            )

    def has_letter(self, text: str) -> bool:
        return bool((self._latin and _ASCII_LETTER.search(text)) or self.letter.search(text))

    def copied(self, text: str) -> Iterator[tuple[int, int]]:
        """The ranges that are not for the model."""
        if self._latin and _ALL_PROSE.fullmatch(text):
            return
        for found in self._runs.finditer(text):
            if not found["run"]:
                continue
            start, stop = found.span()
            if self._latin and text[start] == "-" and text[start - 1 : start] == TAKEN:
                start += 1  # {size}-byte
            start += len(_LEADING.match(text[max(start - 1, 0) : stop], min(start, 1))[0])
            end = _TRAILING.match(text, start, stop).start()
            if end < stop and text[end] == '"' and text.count('"', start, end) % 2:
                end += 1  # name="value"
            if start < end < stop and text[end - 1 : end + 1] in ("^;", "_;"):
                end += 1  # ^^;
            if start < end < stop and text[end - 1].isalpha() and _QUOTED_ON.match(text, end):
                end = stop  # 「Who is it?」と
            if start == end or (self._latin and self._word.fullmatch(text, start, end)):
                continue
            part = self._latin and end - start < 100
            if part and (
                part := _ENDING.fullmatch(text, start, end) or _FOOTNOTE.fullmatch(text, start, end)
            ):
                start, end = part.span("copied")
            yield start, end


def in_own_script(texts: Iterable[str], language: str) -> list[int]:
    """The places of those whose letters are all the language's, or Latin, in which any may write a name."""
    own = "".join(rf"\p{{Script_Extensions={name}}}" for name in [*unicode_scripts(language), "Latn", "Zyyy"])
    foreign = regex.compile(rf"[\p{{L}}--[{own}]]", _FLAGS)
    return [place for place, text in enumerate(texts) if not foreign.search(text)]
