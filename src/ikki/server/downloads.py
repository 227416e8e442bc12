"""Translated files, kept in memory until they expire. No name is ever a path."""

import asyncio
import re
import secrets
from pathlib import PurePosixPath

from starlette.exceptions import HTTPException

from ikki.server import limits
from ikki.text.languages import is_language, posix_locale

_STEM_CHARACTERS = 100
_ENTRY_BYTES = 1_000  # about what keeping even an empty file takes
_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f"%*:<>?|#\u202a-\u202e\u2066-\u2069]+')
_CODES = re.compile(r"(?:^|(?<=[._-]))(?=([A-Za-z]{2,3}(?:[_-](?:[A-Z][a-z]{3}|[A-Za-z]{2})){0,2})$)")


def own_name(uploaded: str) -> str:
    """With no folder, and nothing that a file system refuses."""
    path = PurePosixPath(_UNSAFE.sub("_", uploaded).replace("\\", "/"))
    return path.stem[:_STEM_CHARACTERS] + path.suffix[:_STEM_CHARACTERS].lower()


def translated_name(name: str, source: str, target: str) -> str:
    """`film.ja.srt` and `film.srt` give `film.en.srt`, and `app_ja.arb` gives `app_en.arb`."""
    stem, suffix = (path := PurePosixPath(name)).stem, path.suffix
    for found in _CODES.finditer(stem):
        if is_language(found[1], source):
            before = stem[: found.start()]
            return before + (posix_locale(target) if before.endswith("_") else target) + suffix
    return f"{stem}.{target}{suffix}"


class Downloads:
    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}
        self._bytes = 0

    def keep(self, name: str, content: bytes) -> str:
        """Returns the name to ask for, which nobody can guess."""
        if self._bytes + len(content) > limits.MAX_KEPT_BYTES:
            raise HTTPException(429, "too many translated files are waiting; try again in a few minutes")
        kept = f"{secrets.token_hex(16)}.{name}"
        self._files[kept] = content
        self._bytes += len(content) + _ENTRY_BYTES
        asyncio.get_running_loop().call_later(limits.KEPT_SECONDS, self._forget, kept)
        return kept

    def _forget(self, kept: str) -> None:
        self._bytes -= len(self._files.pop(kept)) + _ENTRY_BYTES

    def fetch(self, kept: str) -> tuple[str, bytes]:
        """The name to save it under, and the content."""
        if kept not in self._files:
            minutes = limits.KEPT_SECONDS // 60
            raise HTTPException(404, f"this link has expired: a translation is kept for {minutes} minutes")
        return kept.partition(".")[2], self._files[kept]
