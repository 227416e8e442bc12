"""Translated files, kept in memory until they expire. No name is ever a path."""

import asyncio
import re
import secrets
from pathlib import PurePosixPath

from fastapi import HTTPException

LIFETIME_SECONDS = 600
MAX_TOTAL_BYTES = 500_000_000


class Downloads:
    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}

    def keep(self, uploaded_name: str, language: str, content: bytes) -> str:
        """Returns the name to ask for, which nobody can guess."""
        if len(content) + sum(map(len, self._files.values())) > MAX_TOTAL_BYTES:
            raise HTTPException(429, "too many translated files are waiting; try again in a few minutes")
        path = PurePosixPath(uploaded_name.replace("\\", "/"))
        stem = re.sub(r"[^\w-]+", "_", path.stem)[:60]
        name = f"{secrets.token_hex(16)}.{stem}.{language}{path.suffix.lower()}"
        self._files[name] = content
        asyncio.get_running_loop().call_later(LIFETIME_SECONDS, self._files.pop, name)
        return name

    def fetch(self, name: str) -> tuple[str, bytes]:
        """The name to save it under, and the content."""
        if name not in self._files:
            raise HTTPException(
                404, f"there is no such file; one is kept for {LIFETIME_SECONDS // 60} minutes"
            )
        return name.partition(".")[2], self._files[name]
