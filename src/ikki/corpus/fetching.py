"""Corpus files that lie at a URL or in an archive. Each is fetched or unpacked once, into a cache."""

import hashlib
import logging
import os
import re
import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import unquote, urlsplit

import pooch
from filelock import FileLock

from ikki.errors import IkkiError
from ikki.files import replacing

# A dry run's temporary folder. While it is set, nothing is downloaded, and the cache is only read.
DRY_RUN: ContextVar[Path | None] = ContextVar("dry_run", default=None)

logger = logging.getLogger(__name__)


class NotDownloaded(IkkiError):
    """A dry run needs something that is not on this machine."""


def _cached(key: str, name: str) -> Path:
    """Under the file's own name, whose ending says how to read it."""
    name = re.sub(r"[^\w.-]", "", PurePosixPath(name).name).strip(".") or "file"
    place = Path(hashlib.sha256(key.encode()).hexdigest()[:16], name)
    path = Path(os.environ.get("IKKI_CACHE") or pooch.os_cache("ikki")) / place
    if not path.exists():
        path = scratch / place if (scratch := DRY_RUN.get()) else path
        path.parent.mkdir(parents=True, exist_ok=True)
    return path


def download(url: str, sha256: str) -> Path:
    path = _cached(sha256.lower(), unquote(urlsplit(url).path))
    if DRY_RUN.get():
        if not path.exists():
            raise NotDownloaded(f"{url} must be downloaded first")
        return path
    with FileLock(path.parent / ".lock"):
        try:
            pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent, progressbar=True)
        except (OSError, ValueError) as error:
            raise IkkiError(f"cannot download {url}: {error}") from None
    return path


def extract(archive: Path, member: str) -> Path:
    """That member alone: `shutil.unpack_archive` would unpack all of a corpus of gigabytes."""
    status = archive.stat()
    path = _cached(f"{archive.resolve()} {status.st_size} {status.st_mtime_ns} {member}", member)
    if not path.exists():
        logger.info("unpacking %s from %s", member, archive)
        try:
            with _opened(archive, member) as packed, replacing(path) as new, new.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        except KeyError:
            raise IkkiError(f"{archive} holds no file {member}") from None
        except (tarfile.TarError, zipfile.BadZipFile, EOFError):
            raise IkkiError(f"{archive} is damaged, or is neither a zip nor a tar archive") from None
    return path


@contextmanager
def _opened(archive: Path, member: str) -> Iterator[IO[bytes]]:
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            yield zipped.open(member)
        return
    with tarfile.open(archive) as tar:
        name = str(PurePosixPath(member))  # `tar -c .` puts "./" before every name
        if not (packed := tar.extractfile(name if name in tar.getnames() else f"./{name}")):
            raise KeyError(member)
        yield packed
