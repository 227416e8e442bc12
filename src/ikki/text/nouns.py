"""Capitals in a language that gives its nouns one. The tokenizer shows which form of a word is the usual."""

import re
from collections.abc import Callable

Encode = Callable[[str], list[int]]

# A one-pass student may take the hyphen of `Bitmap-Modus` and the last piece of `Bitmapmodus`.
_AFTER_HYPHEN = re.compile(r"-(?<=\w-)([a-zäöü][a-zäöüß]{3,}+)(?![\w-])")


def _rarity(word: str, encode: Encode) -> tuple[int, int]:
    """BPE numbers its pieces from the commonest."""
    pieces = encode(word)
    return len(pieces), pieces[0] if len(pieces) == 1 else 0


def with_nouns_capitalised(written: str, source: str, encode: Encode) -> str:
    """Those that end a hyphenated compound. A source that has the word so may mean it."""

    def mended(found: re.Match[str]) -> str:
        word, noun = found[1], found[1].capitalize()
        is_noun = found[0] not in source and _rarity(noun, encode) < _rarity(word, encode)
        return f"-{noun}" if is_noun else found[0]

    return _AFTER_HYPHEN.sub(mended, written)
