"""Capitals in a language that gives its nouns one. The tokenizer shows which form of a word is the usual."""

import re
from collections.abc import Callable

Encode = Callable[[str], list[int]]

# A one-pass student may mix `Bitmap-Modus` and `Bitmapmodus`, into `Bitmap-modus` or `BitmapModus`.
_AFTER_HYPHEN = re.compile(r"-(?<=\w-)([a-zäöü][a-zäöüß]{3,}+)(?![\w-])")
# Names such as PowerPoint have shorter parts, and LehrerInnen is meant.
_INNER_CAPITAL = re.compile(r"[A-ZÄÖÜ](?<=[a-zäöüß]{5}.)(?!nnen)(?=[a-zäöüß]{3})")
_WORD = re.compile(r"\w++")


def _rarity(word: str, encode: Encode) -> tuple[int, int]:
    """BPE numbers its pieces from the commonest."""
    pieces = encode(word)
    return len(pieces), pieces[0] if len(pieces) == 1 else 0


def with_compounds_cased(written: str, source: str, encode: Encode) -> str:
    """A noun has its capital after a hyphen, and none inside a word. The source's own spelling stays."""

    def capitalised(found: re.Match[str]) -> str:
        word, noun = found[1], found[1].capitalize()
        is_noun = found[0] not in source and _rarity(noun, encode) < _rarity(word, encode)
        return f"-{noun}" if is_noun else found[0]

    def lowered(found: re.Match[str]) -> str:
        word, mended = found[0], _INNER_CAPITAL.sub(lambda capital: capital[0].lower(), found[0])
        return word if word == mended or word in source or len(encode(word)) == 1 else mended

    written = _WORD.sub(lowered, written) if _INNER_CAPITAL.search(written) else written
    return _AFTER_HYPHEN.sub(capitalised, written) if "-" in written else written
