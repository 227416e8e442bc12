"""The stage store: each stage's output, in a folder named by a hash of its version, settings and inputs."""

import hashlib
import json
import logging
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ikki.errors import IkkiError
from ikki.files import PARTIAL_SUFFIX, files_under, read_json, sha256, write_json
from ikki.installation import versions
from ikki.pipeline.folders import claim_folder
from ikki.pipeline.migration import earlier_identities
from ikki.pipeline.stage import LOGS, RECORD, WORK, Output, Stage, Summary
from ikki.runtime.translator import Translator
from ikki.training.ranks import ALONE, Ranks

logger = logging.getLogger(__name__)


class Store:
    def __init__(self, folder: Path, ranks: Ranks = ALONE) -> None:
        self.folder, self._ranks = folder, ranks

    def locate(self, stage: Stage) -> Path:
        """Its folder: the one that an earlier release began, if there is one."""
        folders = [self._named(stage, each) for each in (stage.identity, *earlier_identities(stage))]
        return next(filter(Path.is_dir, folders), folders[0])

    def _named(self, stage: Stage, identity: dict[str, Any]) -> Path:
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        return self.folder / f"{stage.name}-{digest[:16]}"

    def obtain(self, stage: Stage, announce: Callable[[Path], None] = lambda _: None) -> Output:
        """Build it if need be. Even if all ranks build it together, only the first one's summary counts."""
        folder, ranks = self.locate(stage), self._ranks
        if ranks.leads:
            claim_folder(self.folder, "store")
        with _locked(stage.name, folder) if ranks.leads else nullcontext():
            if missing := ranks.leads and not is_whole(folder):
                announce(folder)
                _begin(stage, folder)
            elif ranks.leads:
                logger.info("%s: unchanged, reused", stage.name)
            if ranks.anyone(missing)[0]:
                started = time.monotonic()
                with _without_reviews():
                    summary = stage.build(folder) if ranks.leads or stage.together else {}
                ranks.wait()
                if ranks.leads:
                    _seal(stage, folder, summary, round(time.monotonic() - started, 1))
                ranks.wait()
        if not (folder / RECORD).exists():
            raise IkkiError(f"rank {ranks.rank} cannot see {folder}; all ranks must share one file system")
        return read_output(folder)


def read_output(folder: Path) -> Output:
    record = read_json(folder / RECORD)
    return Output(folder, record["summary"], record["hashes"], record["seconds"])


@contextmanager
def _without_reviews() -> Iterator[None]:
    """Stages translate dev many times over to score it, and nobody reviews those lines."""
    reviews = logging.getLogger(Translator.__module__)
    reviews.disabled, before = True, reviews.disabled
    try:
        yield
    finally:
        reviews.disabled = before


def _locked(stage: str, folder: Path) -> AbstractContextManager[object]:
    lock = FileLock(folder.with_name(f".{folder.name}.lock"))
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        logger.info("%s: waiting for another run that shares this stage", stage)
        return lock.acquire()


def _hashes(folder: Path) -> dict[str, str]:
    names = [name for name in files_under(folder) if name.split("/")[0] not in (WORK, LOGS, RECORD)]
    return {name: sha256(folder / name) for name in names}


def is_whole(folder: Path) -> bool:
    try:
        return all(sha256(folder / name) == digest for name, digest in read_output(folder).hashes.items())
    except (FileNotFoundError, ValueError, KeyError):
        return False


def _begin(stage: Stage, folder: Path) -> None:
    if (folder / RECORD).exists():
        logger.warning("%s: files in %s are damaged or missing, so the stage runs again", stage.name, folder)
        (folder / RECORD).unlink()
    (folder / WORK).mkdir(parents=True, exist_ok=True)
    for leftover in folder.rglob(f"*{PARTIAL_SUFFIX}"):
        leftover.unlink()
    write_json(folder / WORK / RECORD, {"identity": stage.identity})


def _seal(stage: Stage, folder: Path, summary: Summary, seconds: float) -> None:
    record = {"identity": stage.identity, "summary": summary, "hashes": _hashes(folder), "seconds": seconds}
    write_json(folder / RECORD, record | {"written_by": versions()})
    shutil.rmtree(folder / WORK)
