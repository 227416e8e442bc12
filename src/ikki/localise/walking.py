"""The files that a folder or a glob names."""

import glob
import os
from collections.abc import Container, Iterator
from pathlib import Path

from ikki.errors import IkkiError

_OTHERS_CODE = {"node_modules", "__pycache__", "site-packages", "Pods"}


def walk(folder: Path, but: Container[Path] = ()) -> Iterator[Path]:
    """In order. Hidden files, Word's lock files, links to folders and the folders in `but` are left out."""

    def refuse(error: OSError) -> None:
        raise IkkiError(f"cannot read {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name not in _OTHERS_CODE
            and Path(parent, name).resolve() not in but
        )
        files = (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))
        yield from filter(Path.is_file, files)


def expanded(path: Path) -> list[Path]:
    """A name that exists is no glob, whatever signs it holds."""
    if path.exists():
        return [path]
    if found := sorted(glob.glob(str(path), recursive=True)):  # noqa: PTH207  # Path's takes no absolute pattern
        return list(map(Path, found))
    raise IkkiError(f"no file matches {path}" if glob.has_magic(str(path)) else f"there is no file {path}")
