"""A set of words that lists none of them, since a rare one may be someone's name."""

from binascii import a2b_base64, b2a_base64, crc32
from collections.abc import Collection

_BYTES_A_WORD = 4  # so one other word in 32 seems to be among them


def _bit(word: str, size: int) -> tuple[int, int]:
    return divmod(crc32(word.lower().encode()) % (8 * size), 8)


def word_filter(words: Collection[str]) -> str:
    """A Bloom filter with one hash, as it is stored."""
    bits = bytearray(_BYTES_A_WORD * len(words) + 1)
    for word in words:
        byte, bit = _bit(word, len(bits))
        bits[byte] |= 1 << bit
    return b2a_base64(bits, newline=False).decode()


class WordFilter:
    def __init__(self, stored: str) -> None:
        self._bits = a2b_base64(stored, strict_mode=True)
        if not self._bits:
            raise ValueError

    def __contains__(self, word: str) -> bool:
        byte, bit = _bit(word, len(self._bits))
        return bool(self._bits[byte] >> bit & 1)
