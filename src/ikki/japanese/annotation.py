"""Bunsetsu from files that are annotated already, in KNP or CoNLL-U format."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELDS, parse_line
from rhoknp import BasePhrase, Morpheme, Phrase

from ikki.errors import IkkiError
from ikki.japanese.analysis import Analysis, Word


def read_knp(lines: Iterable[str], name: str) -> Iterator[Analysis]:
    """Line by line, since rhoknp's reader of whole sentences cannot say where a fault lies."""
    words: list[Word] = []
    opens = False
    number = 0
    for number, line in enumerate(lines, 1):
        if line.strip() == "EOS":
            yield Analysis.of(words)
            words, opens = [], False
        elif Phrase.is_phrase_line(line):
            opens = True
        elif _says_nothing_of_bunsetsu(line) or (line.startswith("#") and not words and not opens):
            continue
        elif not Morpheme.is_morpheme_line(line):
            raise IkkiError(f"{name}, line {number}: not a line of KNP output: {line[:40]!r}")
        elif not words and not opens:
            raise IkkiError(f"{name}, line {number}: a morpheme before any bunsetsu line, such as `* 1D`")
        else:
            try:
                morpheme = Morpheme.from_jumanpp(line)
            except (ValueError, AssertionError):
                raise IkkiError(f"{name}, line {number}: a malformed morpheme: {line[:40]!r}") from None
            words.append(Word(morpheme.text, opens, morpheme.pos == "助詞"))
            opens = False
    if words or opens:
        raise IkkiError(f"{name}, line {number}: the file ends without EOS")


def _says_nothing_of_bunsetsu(line: str) -> bool:
    return not line.strip() or BasePhrase.is_base_phrase_line(line) or Morpheme.is_homograph_line(line)


def read_conllu(lines: Iterable[str], name: str) -> Iterator[Analysis]:
    for filled, block in groupby(enumerate(lines, 1), key=lambda numbered: bool(numbered[1].strip())):
        if filled and (words := list(_conllu_words(block, name))):
            yield Analysis.of(words)


def _conllu_words(block: Iterable[tuple[int, str]], name: str) -> Iterator[Word]:
    space, expected = "", 1
    for number, line in block:
        if line.startswith("#"):
            continue
        try:
            token = parse_line(line, DEFAULT_FIELDS)
        except ParseException as error:
            raise IkkiError(f"{name}, line {number}: not a line of CoNLL-U: {error}") from None
        if len(token) != len(DEFAULT_FIELDS):
            raise IkkiError(f"{name}, line {number}: {len(token)} columns, where CoNLL-U has 10")
        if isinstance(token["id"], tuple):  # a range of words, or an empty node
            continue
        if token["id"] != expected:
            raise IkkiError(f"{name}, line {number}: word {expected} should come here; is a line missing?")
        misc = token["misc"] or {}
        if misc.get("BunsetuBILabel") not in ("B", "I"):
            raise IkkiError(f"{name}, line {number}: the last column needs BunsetuBILabel=B or =I")
        yield Word(space, False, False)
        yield Word(token["form"], misc["BunsetuBILabel"] == "B", token["upos"] == "ADP")
        space, expected = "" if misc.get("SpaceAfter") == "No" else " ", expected + 1
