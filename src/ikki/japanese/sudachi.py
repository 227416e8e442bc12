"""The default analyser: rules over SudachiPy's parts of speech.

A bunsetsu is a content word with the function words after it. As in the UniDic long-unit-word convention,
a compound is one content word, and a fixed expression such as について is one function word.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import sudachipy

from ikki.japanese.analysis import Analysis, Word

# Sudachi refuses 49,149 bytes, or 65,535 once normalised, and one character can normalise to 33 bytes.
_MAX_CHARACTERS = 1_900
_LAST_BREAKS = re.compile(r".*[。！？]", re.DOTALL), re.compile(r".*[、\s]", re.DOTALL)

_FUNCTION_CLASSES = {"助詞", "助動詞", "接尾辞", "補助記号", "空白"}
_NOUN_CLASSES = {"名詞", "記号", "形状詞", "接尾辞"}
_JOINERS = set("・･-‐−－/／=＝&＆.．〜～~×+＋_'’:：")
_LIGHT_VERBS = {"為る", "出来る", "致す", "為さる", "頂く", "下さる", "申し上げる"}

# Matched from the start of a word; no word inside a match opens a bunsetsu.
_FIXED_EXPRESSIONS = re.compile(
    r"に(ついて|つきまして|よ(って|り|る|れば)|お(いて|ける)|(対|関|際)(して?|する)|とって|わた(って|り|る)"
    r"|あた(って|り)|(違|ちが)いな|(過|す)ぎな)"
    r"|と(して|しまして|い(う|った)|は(いえ|言え)|ともに)|って(いう)|を(もって|はじめ|通じて)"
    r"|かも(しれ|知れ)"
    r"|(なければ|なくては|なくちゃ|なきゃ|ねば|ないと|[てで]は)(なら|なりま|いけ)"
    r"|[てで]も(いい|よい|良い)|ざるを(得|え)"
    r"|こと(が|も|は)(でき|出来|あ[るりっ]|な[いくか])|こと[にと](な[るりっ]|する|し[てたま])"
    r"|わけ(では|には|じゃ)|つもり"
)


class _Token(NamedTuple):
    text: str
    lemma: str
    tags: tuple[str, ...]  # UniDic's four levels, then the conjugation's type and form


def chunks(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _MAX_CHARACTERS:
        limit = start + _MAX_CHARACTERS
        stop = next((found.end() for end in _LAST_BREAKS if (found := end.match(text, start, limit))), limit)
        yield text[start:stop]
        start = stop
    yield text[start:]


def _continues_noun(before: _Token, token: _Token) -> bool:
    """Two nouns in a row are a compound, unless the first works as an adverb, as 今日 in 今日学校へ."""
    if before.text in _JOINERS:
        return True
    if before.tags[0] not in _NOUN_CLASSES or before.tags[1] in ("形容詞的", "動詞的", "助動詞語幹"):
        return False
    return before.tags[2] != "副詞可能" or token.tags[2] == "副詞可能"


def _continues_predicate(earlier: _Token, before: _Token, token: _Token) -> bool:
    """Light verbs (勉強する), auxiliary verbs (読んでいる, 読み始める) and the copula's ある and ない."""
    if token.lemma in _LIGHT_VERBS and before.tags[0] in ("名詞", "接尾辞", "形状詞"):
        return True
    if token.lemma == "為る" and before.tags[0] == "副詞":
        return before.lemma not in ("そう", "こう", "どう", "ああ")
    if before.tags[0] == "動詞" and before.tags[5].startswith("連用形"):
        return token.tags[1] == "非自立可能" or token.tags[0] == "動詞"
    if token.tags[1] != "非自立可能":
        return False
    if before.tags[1] == "接続助詞":
        return before.text in ("て", "で", "つつ")
    link = earlier if before.tags[1] == "係助詞" else before
    copula = link.text in ("で", "じゃ") and (link.tags[0] == "助動詞" or link is before)
    adjective = link.tags[0] in ("形容詞", "助動詞") and link.tags[5].startswith("連用形")
    return token.lemma in ("有る", "無い", "御座る") and (copula or adjective)


def _opens(earlier: _Token, before: _Token, token: _Token) -> bool:
    if before.tags[0] == "接頭辞" or before.tags[1] == "括弧開":
        return False
    if token.tags[1] == "括弧開":
        return True
    if token.tags[0] in _FUNCTION_CLASSES or token.tags[1] == "助動詞語幹":
        return False
    if token.tags[0] in ("名詞", "記号", "形状詞", "接頭辞"):
        return not _continues_noun(before, token)
    if token.tags[0] in ("動詞", "形容詞"):
        return not _continues_predicate(earlier, before, token)
    return True


class SudachiAnalyser:
    def __init__(self) -> None:
        dictionary = sudachipy.Dictionary(dict="core")
        # GiNZA holds SudachiPy below 0.7, where this method has its older name.
        create = getattr(dictionary, "tokenizer", None) or dictionary.create
        self._tokenizer = create(fields={"pos", "normalized_form"})

    def __call__(self, text: str) -> Analysis:
        return Analysis.of(word for chunk in chunks(text) for word in self._words(chunk))

    def _words(self, text: str) -> Iterator[Word]:
        earlier = before = _Token("", "", ("",) * 6)
        fixed_until = 0
        for morpheme in self._tokenizer.tokenize(text):
            start = morpheme.begin()
            token = _Token(morpheme.surface(), morpheme.normalized_form(), morpheme.part_of_speech())
            if before.text and (fixed := _FIXED_EXPRESSIONS.match(text, start)):
                fixed_until = max(fixed_until, fixed.end())
            opens = start >= fixed_until and _opens(earlier, before, token)
            yield Word(token.text, opens, token.tags[0] == "助詞")
            if token.tags[0] != "空白":
                earlier, before = before, token
