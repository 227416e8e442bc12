"""Making sure that ikki writes only in folders of its own, and that one process writes in each run."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ikki.errors import IkkiError
from ikki.files import PARTIAL_SUFFIX, files_under, read_json, write_json
from ikki.runtime.manifest import MANIFEST, listed_files

FORMAT_VERSION = 1


def claim_folder(folder: Path, role: str) -> None:
    """Mark a new or empty folder as ikki's, or accept one that is marked already."""
    marker = folder / f"ikki-{role}.json"
    if marker.is_file():
        try:
            version = int(read_json(marker)["format_version"])
        except (ValueError, KeyError, TypeError):
            raise IkkiError(f"{marker} is damaged") from None
        if version > FORMAT_VERSION:
            raise IkkiError(f"{folder} was made by a newer ikki ({role} format {version}); upgrade to use it")
    elif folder.is_file() or any(path.suffix != PARTIAL_SUFFIX for path in folder.glob("*")):
        raise IkkiError(f"{folder} already exists and is not an ikki {role} folder; name a new or empty one")
    else:
        folder.mkdir(parents=True, exist_ok=True)
        write_json(marker, {"format_version": FORMAT_VERSION})


@contextmanager
def exclusive(folder: Path, role: str) -> Iterator[None]:
    """The system drops the lock with the process, so a killed run never leaves a stale one."""
    claim_folder(folder, role)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise IkkiError(
            f"{folder} is in use by another ikki command; wait for it, or name another --out"
        ) from None
    with lock:
        yield


def check_replaceable(model: Path) -> None:
    if model.is_symlink() or (model.exists() and not (model / MANIFEST).is_file()):
        raise IkkiError(f"{model} is not a model folder that ikki wrote; move it away first")


def publish_model(built: Path, model: Path) -> None:
    """Replace `model` with a copy of `built`, keeping any files that the user added."""
    check_replaceable(model)
    new, old = (model.with_name(f".{model.name}.{age}") for age in ("new", "old"))
    if old.exists() and not model.exists():  # killed between the two renames below
        old.rename(model)
    for leftover in new, old:
        shutil.rmtree(leftover, ignore_errors=True)
    shutil.copytree(built, new)
    if model.exists():
        for name in set(files_under(model)) - listed_files(model) - set(files_under(new)):
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(model / name, new / name)
        model.rename(old)
    new.rename(model)
    shutil.rmtree(old, ignore_errors=True)
