"""Syntax inside text that spaces or source-language words do not end: markup, formulas, links and brackets.

Anything else that is no word is copied by default, so it needs no pattern here. Each repeat is bounded, or
stops at the next opener, so that time is linear.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import regex

from ikki.text.icu import ARGUMENT
from ikki.text.plain import KEYS
from ikki.text.segments import Code, Kind, partners
from ikki.text.simple import TAG_NAME
from ikki.text.templates import TEMPLATE, has_blocks, is_logic

Found = tuple[int, int, Code]  # a code, with the range of the text that it takes
Tagged = dict[str, list[tuple[str, str, str]]]

_BESIDE = 40  # characters that count as just before or after a pair of tags
_URL_LETTER = r"[\p{Latin}\p{Cyrillic}0-9/\#=&%@$+~_\-]"
_JAPANESE = r"[\p{Han}\p{Katakana}\p{Hiragana}ー]"
# Hiragana ends a URL, unless more of the URL follows it, or a space follows a name that holds it.
_URL_PART = rf"""{_URL_LETTER}++ | \([!-'*-~]{{0,200}}+\) | (?<=[/=\#_])(?:
    {_JAPANESE}{{1,100}}+(?=[&/\#=_]|[.?][a-z])
  | (?:(?<==)|(?!\p{{Hiragana}})){_JAPANESE}{{1,100}}+(?=[ \t)>])
  | [\p{{Han}}\p{{Katakana}}ー]++ )"""
_NAME = r"[\w\-ー--\p{Hiragana}]"  # in Japanese, hiragana ends a name
_OPERAND = r"(?:\d{1,20}+(?:[.,]\d{1,20}+)?[a-z]?|[A-Za-z]\d?)(?:\^\w{1,3}|[²³])?(?![\p{Latin}\d'’])"
_KANA = r"[\p{Katakana}\p{Hiragana}\p{Han}]"
_FACE_SIGN = r"[[_*＿＊・･;；ﾟωДд\p{S}]--[$+¥€£]]"
_FACE_PART = (
    r"[^\p{L}\p{N}()（）\n]|[03ーｰﾟﾞ]|[A-Za-zа-я](?![A-Za-zа-я])"
    rf"|[\p{{Katakana}}つっへの人皿益口艸](?!{_KANA})|[\p{{L}}--[A-Za-zа-я{_KANA}]]"
)
_FACE = rf"""
    (?: [ヽヾ＼٩┐╮ლΣ∑⊂]{{1,2}} | (?<![\p{{Latin}}\d])[mｍod\\] )?
    [(（] (?=[^()（）]{{0,20}}{_FACE_SIGN}) (?:{_FACE_PART}){{2,20}}+ [)）]
    (?: /[~〜]++ | [ノﾉ][シｼ゛ﾞ]?(?![\p{{Katakana}}ー]) | [っつ](?!\p{{Hiragana}}) | [／/۶┌╭ლ⊃ゞ]
      | [mｍobv](?!\p{{Latin}}) )?
  | ¯\\_\(.\)_/¯ | (?<![!-~])[:;]-?[()DP](?!\S)
"""
# Words and figures in which no syntax can start. Passing over them spares trying each pattern at each letter.
_PROSE = r"""(?<!\\)(?: [A-Za-z]++,?[ ](?=[A-Za-z]) | [A-Za-z]{2,}+(?=[,<);?!"']|[ ](?!\+)|[.:]?$|[.:][ "])
    | (?<=[!-~])(?<!\\[Nn])(?:[,.:;]?[ ](?=[!-~])|[.:]$|(?<=[A-Za-z])[A-Za-z]++|(?<=\d)\d++(?![\ufe0f\u20e3]))
    | (?<=[ ("])\d++(?:[.,]\d++)*+(?=[,;)"%]|\.?$|\.?[ ][A-Za-z"]) | ["',=]++ | \.(?=\d) )++"""
_SYNTAX = regex.compile(
    rf"""
    (?P<prose> {_PROSE} )
  | (?P<line_start> (?:^|(?<=\n|\\[Nn])) [^\S\n]{{0,200}}+ (?:
        (?: \#{{1,6}} | >++ | [-*+] | \d{{1,3}}[.)] | [a-z]\) | \[[ xX]\]
          | \.\.[ ][\w\-]{{1,30}}:: )[ \t]++
      | (?: [・･•※●○■□◆◇▶►①-⑳] | [－‐](?!\d) | \d{{1,3}}[.)．）](?={_KANA}) ) [^\S\n]*+
      | \.\.[ ]_[^:\n]{{1,100}}+:[^\n]*+
      | :(?:[a-z]{{3,12}}+(?:[ ][\w.*]{{1,60}}+){{1,2}}+|returns?|rtype):[ ]
      | \[[^\[\]\n]{{1,100}}+\]:[ ]++(?=https?:|[./\#<])\S++ )++ )
  | (?P<template> {TEMPLATE} )
  | (?P<face> {_FACE} )
  | (?P<word> `[^`'\s]{{1,100}}+'(?![^`\s]*+`) | &lt;[^\w\s&]{{1,3}}&gt; )
  | (?P<link> (?P<opening> (?::[\w:+.\-]{{1,40}}:)?` ) [^`<>]{{1,300}}? (?P<closing>
        [ ]?<[^`<>]{{1,500}}+>` (?: __? | (?<=:`[^`]{{1,810}}`) ) ) )
  | (?P<opening> \\(?:text(?:bf|it)|emph|underline|(?:sub){{0,2}}section|caption|footnote)\{{ )
        [^{{}}]{{1,1000}}+ (?P<closing> \}} )
  | (?P<spaced>
        (?::[A-Za-z][A-Za-z0-9:+._\-]{{0,40}}:)?
            (?: ``(?:[^`]|`(?!`)){{1,500}}+`` | `[^`]{{1,500}}+` ) _{{0,2}}
      | ^https?://[^\s、。]++(?<!ください|です|ます)$
      | (?<![A-Za-z0-9])(?:[A-Za-z][A-Za-z0-9+]{{1,15}}+://|www\.|mailto:)
            (?:[.,:;!?*']{{0,3}}+(?:{_URL_PART})){{1,2000}}+
      | <[a-z]{{2,10}}:(?://|[^\s<>@]{{1,100}}+@)[^\s<>]{{1,1000}}+>
      | (?<![A-Za-z0-9|])\|[A-Za-z_][A-Za-z0-9_\-]{{0,40}}+\|(?![A-Za-z0-9|])
      | (?<![A-Za-z0-9_])@(?:[\w--\p{{ASCII}}]\w{{0,20}}+(?!\S)|[\p{{Han}}\p{{Katakana}}]{_NAME}*+) )
  | (?P<style> \{{\\(?P<name>[ibus])(?:1|(?P<closes>0))\}}
      | \\(?P<name>[Cc])\[(?:(?P<closes>0)|\d{{1,2}})\]
      | (?:\x1b|\\(?:033|e|x1[bB]))(?P<name>\[)(?:(?P<closes>0{{0,2}})|[\d;]{{1,20}}+)m )
  | (?P<social>
        (?<![A-Za-z0-9&/%$])[\#＃](?: [\p{{L}}--\p{{ASCII}}][\wー]*+ | [A-Za-z]{_NAME}*+(?![@(.]\w) )
      | (?<![A-Za-z0-9:]):(?:[A-Za-z0-9_+\-]{{2,40}}+(?<!:\d++)|\+1):(?![A-Za-z0-9]) )
  | (?P<word>
        \$\$[^$]{{1,1000}}+\$\$ | \\\((?:[^\\]|\\[^()]){{1,1000}}+\\\)
      | \\\[(?:[^\\]|\\[^\[\]]){{1,1000}}+\\\]
      | \$(?!\d[^$\\^_=]{{0,300}}?[ ][a-z]{{3}})(?=[^$\n]{{0,300}}[\\^_=]|\S)
            (?:[^$\n{{\p{{L}}]|[\p{{Latin}}\p{{Greek}}]
            |\{{[^{{}}$]{{0,100}}+\}}|\{{){{1,300}}+ (?<=\S|\$[ ][^$]{{1,300}})\$(?![A-Za-z0-9({{])
      | (?<![\p{{Latin}}\d_.,%$'’]){_OPERAND}
            (?:[ ](?:[+*=<>≤≥≠×÷±≈]=?|[\-/](?=[ ]\w++[ ][=+]))[ ]{_OPERAND})++
      | (?<!\p{{Latin}})(?:{KEYS})
            (?:[ ]?\+[ ]?(?:[A-Za-z0-9]++|[!-~](?!\w))|-[A-Z][A-Za-z0-9]*+)++
      | (?<!\d)%(?:\([^()\n]{{1,60}}+\)|<\w{{1,60}}+>|\[\d{{1,2}}\])[\-+\#0-9.]{{0,8}}+[A-Za-z]
      | (?<![\d%])%[\w--[\p{{Hiragana}}\p{{ASCII}}]]{{1,40}}+%
      | \$[\p{{Han}}\p{{Katakana}}]{_NAME}{{0,40}}+\$?
      | [$\\](?:[A-Za-z_][A-Za-z0-9_.]{{0,40}}+)?(?:\((?:[^()\n]|\([^()\n]*+\)){{0,200}}+\)|\[\w{{1,20}}+\])
      | (?<![A-Za-z0-9_.])[A-Za-z_][A-Za-z0-9_.]{{0,80}}+(?<!\.)
            (?:\((?!(?:i?es|s|e?n|e)\))[ -'*-~]{{0,100}}+\)
            |\[(?:[a-z_"':]{{0,40}}+|(?<=\b\w\[)\d++)\](?!\())
      | (?<![A-Za-z0-9_])__[a-z][A-Za-z0-9]{{0,40}}+__ | \[\^\w{{1,40}}+\]
      | \[[\w\#*]{{1,40}}+\]_(?![A-Za-z0-9])
      | \[\[[^\[\]\n]{{1,200}}+\]\]
      | (?<![A-Za-z0-9])[A-Z]:(?:[\\¥](?:\w{{1,60}}+(?:[ .]{_NAME}++)*+(?=\\)|\w{{1,60}}+\.[a-z]{{2,4}}+
            |(?:[.$]?{_NAME})*+))++
      | (?<![\w/.~\\--\p{{Hiragana}}])[~.]{{0,2}}(?:/(?:\.?{_NAME})++){{2,}}+/?
      | (?<!{_NAME})(?=[A-Za-z0-9_\-]{{0,60}}+{_KANA}){_NAME}{{1,60}}+\.[a-z][a-z0-9]{{1,3}}+(?![A-Za-z0-9])
      | <(?P<literal>code|tt|samp|var|pre|script|style)(?:\s[^<>]{{0,1000}}+)?>
            [^<]{{0,2000}}+</(?P=literal)> )
  | (?P<anchor> \{{\\[^{{}}]{{0,500}}+\}} | \\[ ] | <!--(?:[^<\-]|<(?!!--)|-(?!->))*+--> )
  | (?P<braces> \{{(?:[^{{}}]|\{{(?:[^{{}}]|\{{(?:[^{{}}]|\{{[^{{}}]*+\}})*+\}})*+\}})*+\}} )
  | (?P<tag> <(?P<closes>/)?(?P<name>[A-Za-z][\w:.\-]{{0,40}}+|\d{{1,2}})(?:[\s=][^<>]{{0,1000}}+|/)?>
      | &lt;(?P<closes>/)?(?P<name>[A-Za-z][\w:.\-]{{0,40}}+)(?:\s(?:[^&<>]|&(?![lg]t;)){{0,1000}}+|/)?&gt; )
  | (?P<bbcode> \[(?P<closes>/)?(?P<name>[A-Za-z]{{1,10}}+)(?:=[^\[\]]{{0,500}}+)?\](?!\() )
  | (?P<opens> &lt;(?=[\p{{L}}--\p{{ASCII}}][^&]{{0,60}}+&gt;) ) | (?P<shuts> &gt;(?<=&lt;[^&]{{1,61}}&gt;) )
  | (?P<mark> \\h(?!at\b|bar|line|ref|space) | &(?:[A-Za-z][A-Za-z0-9]{{1,30}}+|\#x?[0-9A-Fa-f]{{1,7}}+);
      | (?: [0-9\#*]\ufe0f?\u20e3 | [\p{{Extended_Pictographic}}\p{{Regional_Indicator}}--[‼⁉]]
            [\p{{Emoji_Modifier}}\u200d\ufe0e\ufe0f\U000e0020-\U000e007f]*+ )++
      | (?<=\p{{M}}{{8}})\p{{M}}++ | [.!?。、！？…]{{7,}}+ )
  | (?P<boundary> \}}(?!\S) | [\n\r\t\v\f\x85\u2028\u2029]++ | (?<=\S)[ \u3000]{{3,}}+ | (?<!\|)[|｜](?!\|)
      | ::(?=\s*+$) | (?<=[.!?][ ]|[。！？][ \u3000]?)[\-－][ ]?(?=\p{{L}})(?!\p{{Ll}})
      | \\N | \\(?!(?:nabla|neq?|nu|not|tau|theta|times|text\w*|to|ref|rho|right\w*)\b)[nrt] )
  | (?P<address> \](?: \((?:<[^<>\n]{{0,500}}+>|(?:[^()\s]++|\([^()\s]*+\))*+)
            (?:[ ](?:"[^"\n]{{0,200}}+"|'[^'\n]{{0,200}}+'))?\)
      | \[[\w .\-]{{0,100}}+\] ) )
  | (?P<plural> (?<=\p{{Latin}})\((?:i?es|s|e?n|e)\) )
  | (?P<opens> !?\[ | [(（［【〔〈《〖｛] | [<＜](?=[\p{{L}}--\p{{ASCII}}]) )
  | (?P<shuts> [\])）］】〕〉》〗｝>＞] )
  | (?P<emphasis> (?<![\\%])(?:\*++|_++|~~++) )
    """,
    regex.VERBOSE | regex.V1,
)
_GROUPS = [name for name in _SYNTAX.groupindex if name not in ("name", "closes", "literal")]
_BARE_TAG = re.compile(f"<(/?)({TAG_NAME})>")
# Most of a line is these two, which `re` takes in a fraction of the time.
_PROSE_AND_TAG = re.compile(f"(?:{_PROSE})?(?P<tag>{_BARE_TAG.pattern})?", re.VERBOSE)
# Words, figures and common punctuation hold none of the above, and are far quicker to recognise.
_NO_SYNTAX = re.compile(
    r"""(?!\d{1,3}\.|[①-⑳])["「]?(?:[^\W_ℹ]++"""
    r"""(?: - |: |:$|[ '] ?|-(?=[a-z\d])|[,?!"、。「」・]{1,3}+ ?"?|\.(?![^\W\d])"? ?"?)?)++"""
)
_BRACKETS = dict(zip([*")]】〕〉》〗｝>", "&gt;"], [*"([【〔〈《〖｛<", "&lt;"], strict=True))
_NARROW = str.maketrans("（）［］＜＞", "()[]<>")
_BLOCK_TAGS = {"p", "div", "li", "ul", "ol", "dt", "dd", "tr", "td", "th", *(f"h{n}" for n in range(1, 7))}
_TRAILING = regex.compile(r"\s*+(?:$|[\#＃:])")
_BBCODE_CLOSING = regex.compile(r"\[/([A-Za-z]{1,10})\]")
_EMPHASISED = regex.compile(r"[^\s.,/^;=>\-]")
_WORD_EDGE = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]")


@dataclass
class _Unclosed:
    """The openers within one pair of the file format's, which a pair in the text cannot cross."""

    stack: list[tuple[str, Found]] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=lambda: defaultdict(int))

    def push(self, key: str, found: Found) -> None:
        self.stack.append((key, found))
        self.counts[key] += 1

    def pop(self, key: str) -> Found | None:
        while self.counts[key]:
            top, found = self.stack.pop()
            self.counts[top] -= 1
            if top == key:
                return found
        return None


class _Scanner:
    def __init__(self, text: str) -> None:
        self.found: dict[int, Found] = {}  # by start. A half of a pair is revised once its partner shows
        self._text, self._levels = text, [_Unclosed()]
        self._has_blocks = has_blocks(text)
        self._bbcodes = set(_BBCODE_CLOSING.findall(text)) if "[/" in text else ()

    def pass_code(self, kind: Kind) -> None:
        if kind is Kind.OPENING:
            self._levels.append(_Unclosed())
        elif kind is Kind.CLOSING:
            self._levels[-1:] = [] if self._levels[1:] else [_Unclosed()]

    def copy(self, start: int, stop: int) -> None:
        if start < stop:
            self._add(start, stop, Kind.WORD)

    def scan(self, start: int, stop: int) -> None:
        text = self._text[start:stop]
        if "www." not in text and _NO_SYNTAX.fullmatch(_BARE_TAG.sub("", text)):
            for tag in _BARE_TAG.finditer(self._text, start, stop):
                self._tag(*tag.span(), tag[2], bool(tag[1]))
            return
        at = 0
        while at < len(text):
            passed = _PROSE_AND_TAG.match(text, at)
            assert passed
            at = passed.end()
            if passed["tag"]:
                self._tag(start + passed.start("tag"), start + at, passed[3], bool(passed[2]))
            elif at < len(text) and (match := _SYNTAX.search(text, at)):
                at = match.end()
                self._take(match, start)
            else:
                return

    def _add(self, start: int, end: int, kind: Kind, **flags: Any) -> Found:
        self.found[start] = start, end, Code(self._text[start:end], kind, **flags)
        return self.found[start]

    def _take(self, match: Any, offset: int) -> None:
        start, end, written = offset + match.start(), offset + match.end(), match[0]
        if match["opening"]:
            for group, kind in ("opening", Kind.OPENING), ("closing", Kind.CLOSING):
                first, last = match.span(group)
                self._add(offset + first, offset + last, kind, spaced=bool(match["link"]))
            return
        match next(filter(match.group, _GROUPS)):
            case "line_start":
                if start == 0 or self._text[start - 1] in ("\n", "N", "n", Kind.BOUNDARY):
                    self._add(start, end, Kind.BOUNDARY)
            case "template":
                self._add(start, end, Kind.BOUNDARY if is_logic(written, self._has_blocks) else Kind.WORD)
            case "word" | "braces" | "spaced":
                self._add(start, end, Kind.WORD, spaced=bool(match["spaced"]))
            case "social":
                self._add(
                    start, end, Kind.MARK if _TRAILING.match(self._text, end) else Kind.WORD, spaced=True
                )
            case "face" | "mark":
                self._add(start, end, Kind.MARK)
            case "anchor":
                self._add(start, end, Kind.ANCHOR)
            case "boundary":
                self._add(start, end, Kind.BOUNDARY)
            case "style":
                half = self._add(start, end, Kind.ANCHOR, keeps_order=True)
                self._pair(f"style {match['name']}", half, match["closes"] is not None)
            case "bbcode" if match["name"] not in self._bbcodes:
                self._bracket(start, start + 1, opens=True)
                self._bracket(end - 1, end, opens=False)
            case "tag" | "bbcode":
                self._tag(start, end, match["name"].lower(), bool(match["closes"]))
            case "opens" | "shuts":
                self._bracket(start, end, bool(match["opens"]))
            case "address":
                if opener := self._levels[-1].pop("["):
                    self._add(*opener[:2], Kind.OPENING)
                    self._add(start, end, Kind.CLOSING)
            case "emphasis":
                self._emphasis(start, end)

    def _pair(self, key: str, half: Found, closes: bool, as_boundaries: bool = False) -> None:
        if not closes:
            self._levels[-1].push(key, half)
        elif opener := self._levels[-1].pop(key):
            for (start, end, code), kind in (opener, Kind.OPENING), (half, Kind.CLOSING):
                kind = Kind.BOUNDARY if as_boundaries else kind
                self.found[start] = start, end, Code(code.text, kind, spaced=code.spaced)

    def _tag(self, start: int, end: int, name: str, closes: bool) -> None:
        """A tag with no partner is spoken of, and so a word."""
        if name in ("br", "hr"):
            self._add(start, end, Kind.BOUNDARY)
        elif name == "img" or self._text.endswith(("/>", "/&gt;"), start, end):
            self._add(start, end, Kind.MARK)
        else:
            key = f"{self._text[start]} {name}"
            self._pair(key, self._add(start, end, Kind.WORD), closes, name in _BLOCK_TAGS)

    def _bracket(self, start: int, end: int, opens: bool) -> None:
        written = self._text[start:end].translate(_NARROW)
        if opens:
            self._levels[-1].push(written.removeprefix("!"), (start, end, Code(written)))
        elif opener := self._levels[-1].pop(_BRACKETS[written]):
            sign = opener[2].text.removeprefix("!")
            for at, text, kind in (opener[1] - len(sign), sign, Kind.OPENING), (start, written, Kind.CLOSING):
                self.found[at] = at, at + len(text), Code(text, kind, bracket=True)
        elif written == "&gt;":  # no bracket after all, but still an entity
            self._add(start, end, Kind.MARK)

    def _emphasis(self, start: int, end: int) -> None:
        """Markdown's and reStructuredText's. `2*3`, `a_b` and `*.txt` are none."""
        signs, before, after = self._text[start:end], self._text[start - 1 : start], self._text[end : end + 2]
        half = start, end, Code(signs, spaced=True)
        closes = before.strip() and not _WORD_EDGE.match(after.removeprefix("."))
        if closes and self._levels[-1].counts[signs]:
            self._pair(signs, half, closes=True)
        elif len(signs) <= 3 and _EMPHASISED.match(after) and not _WORD_EDGE.match(before):
            self._pair(signs, half, closes=False)


def _icu_messages(text: str) -> Iterator[tuple[int, int]]:
    done = 0
    while found := ARGUMENT.search(text, done):
        depth, done = 0, len(text)
        for brace in re.compile("[{}]").finditer(text, found.start()):
            if not (depth := depth + (1 if brace[0] == "{" else -1)):
                done = brace.end()
                break
        yield found.start(), done


def find_syntax(text: str, given: list[Found]) -> list[Found]:
    """In order. `text` has a stand-in for each of the codes that the file format has `given`."""
    scanner, done, copied_until = _Scanner(text), 0, 0
    # An ICU message that could not be parsed is copied whole, though codes may cut it into pieces.
    messages = [(start, end, None) for start, end in _icu_messages(text)] if "{" in text else []
    for start, end, code in sorted([*given, *messages, (len(text), len(text), None)], key=lambda at: at[0]):
        if done < copied_until:
            scanner.copy(done, done := min(start, copied_until))
        scanner.scan(done, start)
        if code:
            scanner.pass_code(code.kind)
        done, copied_until = (end, copied_until) if code else (start, end)
    return sorted(scanner.found.values())


def tagged_parts(line: str) -> Tagged:
    """The text just before each pair of tags, inside it and just after it, by the pair's spelling."""
    found, held = find_syntax(line, []), defaultdict(list)
    for first, last in sorted(partners([code for _, _, code in found]).items()):
        (outside, start, opening), (stop, end, closing) = found[first], found[last]
        if not opening.bracket:
            parts = line[max(outside - _BESIDE, 0) : outside], line[start:stop], line[end : end + _BESIDE]
            held[opening.text + closing.text].append(parts)
    return held
