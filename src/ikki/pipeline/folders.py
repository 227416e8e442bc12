"""Making sure that ikki writes only in folders of its own, and that one process writes in each run."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ikki.errors import IkkiError
from ikki.files import PARTIAL_SUFFIX, files_under, read_json, replacing, sha256, write_json
from ikki.runtime.manifest import MANIFEST, listed_files

FORMAT_VERSION = 1


def claim_folder(folder: Path, role: str) -> None:
    """Mark a new or empty folder as ikki's, or accept one that is marked already."""
    if not check_folder(folder, role):
        folder.mkdir(parents=True, exist_ok=True)
        write_json(folder / f"ikki-{role}.json", {"format_version": FORMAT_VERSION})


def check_folder(folder: Path, role: str) -> bool:
    """Whether it is marked already. One that ikki must not write in is refused."""
    marker = folder / f"ikki-{role}.json"
    if marker.is_file():
        try:
            version = int(read_json(marker)["format_version"])
        except (ValueError, KeyError, TypeError):
            raise IkkiError(f"{marker} is damaged") from None
        if version > FORMAT_VERSION:
            raise IkkiError(f"{folder} was made by a newer ikki ({role} format {version}); upgrade to use it")
    elif folder.is_file() or any(path.suffix != PARTIAL_SUFFIX for path in folder.glob("*")):
        if marker.is_file():  # another run has just claimed it
            return True
        raise IkkiError(f"{folder} already exists and is not an ikki {role} folder; name a new or empty one")
    return marker.is_file()


@contextmanager
def exclusive(folder: Path, role: str) -> Iterator[None]:
    """The system drops the lock with the process, so a killed run never leaves a stale one."""
    claim_folder(folder, role)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise IkkiError(f"{folder} is in use by another ikki command; wait, or name another --out") from None
    with lock:
        yield


def check_replaceable(model: Path) -> None:
    if not (model / MANIFEST).is_file() and _holds_anything(model):
        raise IkkiError(f"{model} is not a model folder that ikki wrote; move it away first")


def publish_model(built: Path, model: Path) -> None:
    """Update `model` in place, so that its permissions, links and added files stay.

    Every file is copied before the first is replaced. If that is cut short, the next call completes it.
    """
    check_replaceable(model)
    model, names = model.resolve(), files_under(built)
    owned = listed_files(model) if (model / MANIFEST).exists() else set()
    changed = [name for name in names if not _same(built / name, model / name)]
    for name in set(changed) - owned - {MANIFEST} if owned else ():
        if (model / name).exists():
            raise IkkiError(f"the new model needs the name of {model / name}, which was added; move it away")
    with ExitStack() as stack:
        for name in sorted(changed, key=MANIFEST.__eq__):  # entered last, the manifest is replaced first
            (model / name).resolve().parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(built / name, stack.enter_context(replacing(model / name)))
        for path in (model / name for name in owned - set(names)):
            if path.parent.resolve().is_relative_to(model):  # what lies behind a link may serve others
                path.unlink(missing_ok=True)
                with suppress(OSError):
                    path.parent.rmdir()


def _same(new: Path, old: Path) -> bool:
    return old.is_file() and sha256(old) == sha256(new)


def _holds_anything(folder: Path) -> bool:
    return folder.is_file() or any(not name.endswith(PARTIAL_SUFFIX) for name in files_under(folder))
