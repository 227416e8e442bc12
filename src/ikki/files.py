"""Writing files so that a crash never leaves half of one, and fingerprinting them."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

PARTIAL_SUFFIX = ".partial"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` only if the block succeeds.

    A file that is there keeps its permissions, its owner, and the links that lead to it.
    """
    path = path.resolve() if path.is_symlink() else path
    temporary = path.with_name(f".{path.name[:60]}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        if path.is_file():
            temporary.touch(0o600)  # so that a private file's text is never open to others
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if not path.is_file():
            temporary.replace(path)
        elif path.stat().st_nlink > 1:
            _write_in_place(temporary, path)
        else:
            _inherit(temporary, path)
            temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _inherit(new: Path, old: Path) -> None:
    status = old.stat()
    for owner in (-1, status.st_uid) if hasattr(os, "chown") else ():
        with suppress(OSError):  # only root may give a file away
            os.chown(new, owner, status.st_gid)
    shutil.copystat(old, new)  # with its access control list
    os.utime(new)


def _write_in_place(new: Path, old: Path) -> None:
    """Renaming would leave the other hard links with the old text. A signal must not stop this half way."""
    try:
        shutil.copyfile(new, old)
    except (KeyboardInterrupt, SystemExit):
        shutil.copyfile(new, old)
        raise


def copy_file(source: Path, target: Path) -> None:
    with replacing(target) as temporary:
        shutil.copyfile(source, temporary)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_under(folder: Path) -> list[str]:
    """Every file's path relative to `folder`, spelt the same on every system."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
