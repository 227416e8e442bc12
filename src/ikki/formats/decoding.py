"""A document's bytes, and its text."""

from pathlib import Path
from typing import IO

from ikki.errors import IkkiError
from ikki.text.lines import BYTE_ORDER_MARK, decode_text, marked_encoding, open_input, read_chunks

MAX_DOCUMENT_BYTES = 100_000_000


def read_document(path: Path) -> bytes:
    return read_whole(open_input(path), str(path))


def read_whole(stream: IO[bytes], name: str) -> bytes:
    content = bytearray()
    for chunk in read_chunks(stream, name, 1 << 20):
        content += chunk
        if len(content) > MAX_DOCUMENT_BYTES:
            raise IkkiError(f"{name} is over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB for a document")
    return bytes(content)


def decode_document(content: bytes, name: str, encoding: str | None) -> str:
    """A byte-order mark overrules `encoding`, and is left out."""
    return decode_text(content, name, marked_encoding(content) or encoding or "utf-8").removeprefix(
        BYTE_ORDER_MARK
    )


def ends_lines_with_cr(text: str) -> bool:
    return "\r" in text and "\n" not in text


def with_line_feeds(text: str) -> str:
    """Readers take LF and CRLF."""
    return text.replace("\r", "\n") if ends_lines_with_cr(text) else text
