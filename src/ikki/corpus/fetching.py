"""Corpus files that lie at a URL or in an archive. Each is fetched or unpacked once, into a cache."""

import hashlib
import logging
import os
import shutil
import tarfile
import zipfile
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

import pooch
from filelock import FileLock

from ikki.errors import IkkiError
from ikki.files import replacing

logger = logging.getLogger(__name__)


def _cached(key: str, name: str) -> Path:
    """Under the file's own name, whose ending says how to read it."""
    cache = Path(os.environ.get("IKKI_CACHE") or pooch.os_cache("ikki"))
    folder = cache / hashlib.sha256(key.encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    return folder / ("".join(filter(_is_safe, PurePosixPath(name).name)).strip(".") or "file")


def _is_safe(character: str) -> bool:
    return character.isalnum() or character in "._-"


def download(url: str, sha256: str) -> Path:
    path = _cached(sha256.lower(), unquote(urlsplit(url).path))
    with FileLock(path.parent / ".lock"):
        try:
            pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent, progressbar=True)
        except (OSError, ValueError) as error:
            raise IkkiError(f"cannot download {url}: {error}") from None
    return path


def extract(archive: Path, member: str) -> Path:
    status = archive.stat()
    path = _cached(f"{archive.resolve()} {status.st_size} {status.st_mtime_ns} {member}", member)
    if path.exists():
        return path
    logger.info("unpacking %s from %s", member, archive)
    try:
        with ExitStack() as stack:
            if zipfile.is_zipfile(archive):
                packed = stack.enter_context(zipfile.ZipFile(archive)).open(member)
            else:
                tar = stack.enter_context(tarfile.open(archive))
                found = next(
                    (each for each in tar if PurePosixPath(each.name) == PurePosixPath(member)), None
                )
                if not (found and (opened := tar.extractfile(found))):
                    raise KeyError(member)
                packed = opened
            with replacing(path) as temporary, temporary.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
    except KeyError:
        raise IkkiError(f"{archive} holds no file {member}") from None
    except (tarfile.TarError, zipfile.BadZipFile, EOFError):
        raise IkkiError(f"{archive} is damaged, or is neither a zip nor a tar archive") from None
    return path
