"""A model's phrase table: people's translations of the labels and titles in its training pairs.

The file must not list those pairs. So each entry is filed under a hash of its source, and masked with more of
that hash: as with the model itself, only someone who has a source can read its translation.
"""

import re
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping
from hashlib import shake_128
from pathlib import Path

from ikki.errors import IkkiError
from ikki.files import read_json

FILE = "phrases.json"
LONGEST = 60  # characters of a source

NAME = re.compile("[a-z]{1,40}")  # a word that may be a parameter's name
COPIED, TRANSLATED = "=", "-"

_KEY_BYTES = 8
_LONGEST_NEIGHBOUR = 20
_LONGEST_KEY = LONGEST + _LONGEST_NEIGHBOUR + 2
_WORD_BEFORE = re.compile(rf"\b([^\W\d_]{{1,{_LONGEST_NEIGHBOUR}}}) (?:<\w+>)*$")
_WORD_AFTER = re.compile(rf"(?:</\w+>)* \(?([^\W\d_]{{1,{_LONGEST_NEIGHBOUR}}})\b")


def in_context(before: str, held: str, after: str) -> str:
    """What a pair of tags holds, with the word before it or else the next, since that decides its form."""
    near = before[-2 * _LONGEST_NEIGHBOUR :]
    if word := _WORD_BEFORE.search(near, near.rfind(" ", 0, near.rfind(" ")) + 1):
        return f"{word[1].lower()}\t{held}\t"  # no label holds a tab
    word = _WORD_AFTER.match(after)
    return f"\t{held}\t{word[1].lower()}" if word else ""


def name_key(tags: str, word: str = "") -> str:
    """Its entry is `COPIED` or `TRANSLATED`. With no word, only tags whose words are copied have one."""
    return f"{tags}\t{word}\t"


def _key(source: str) -> str:
    return shake_128(source.encode()).hexdigest(_KEY_BYTES)


def _masked(text: bytes, source: str) -> bytes:
    """Masking twice gives the text back."""
    mask = shake_128(source.encode()).digest(_KEY_BYTES + len(text))[_KEY_BYTES:]
    return (int.from_bytes(text) ^ int.from_bytes(mask)).to_bytes(len(text))


def sealed(phrases: Mapping[str, str]) -> dict[str, str]:
    """What the file holds."""
    entries = ((_key(source), _masked(target.encode(), source)) for source, target in phrases.items())
    return {key: b2a_base64(text, newline=False).decode() for key, text in sorted(entries)}


class PhraseTable:
    def __init__(self, entries: Mapping[str, str], origin: object = FILE) -> None:
        self._entries, self._origin = entries, origin

    def get(self, text: str) -> str | None:
        """The colon or the dots that end a label are copied. No label ends in a full stop."""
        source = text.removesuffix("...").rstrip(":… ")
        try:
            if (
                not 0 < len(source) <= _LONGEST_KEY
                or source.endswith(".")
                or not (entry := self._entries.get(_key(source)))
            ):
                return None
            return _masked(a2b_base64(entry), source).decode() + text[len(source) :]
        except (ValueError, TypeError, AttributeError):
            raise IkkiError(f"{self._origin} is damaged; export the model again") from None


def read_phrases(path: Path) -> PhraseTable:
    try:
        return PhraseTable(read_json(path), path)
    except ValueError:
        raise IkkiError(f"{path} is damaged; export the model again") from None
