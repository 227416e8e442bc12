"""The stage store: each stage's output, in a folder named by a hash of its version, settings and inputs."""

import hashlib
import json
import logging
import shutil
import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ikki.errors import IkkiError
from ikki.files import PARTIAL_SUFFIX, files_under, read_json, sha256, write_json
from ikki.pipeline.folders import claim_folder
from ikki.pipeline.stage import LOGS, WORK, Output, Stage, Summary
from ikki.training.ranks import ALONE, Ranks

_RECORD = "stage.json"

logger = logging.getLogger(__name__)


class Store:
    def __init__(self, folder: Path, ranks: Ranks = ALONE) -> None:
        if ranks.leads:
            claim_folder(folder, "store")
        self._folder, self._ranks = folder, ranks

    def obtain(self, stage: Stage) -> Output:
        """Build it if need be. Even if all ranks build it together, only the first one's summary counts."""
        identity = stage.identity()
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        folder, ranks = self._folder / f"{stage.name}-{digest[:16]}", self._ranks
        with _locked(stage.name, folder) if ranks.leads else nullcontext():
            if missing := ranks.leads and not _is_whole(stage.name, folder):
                _clear(folder)
            if ranks.anyone(missing)[0]:
                started = time.monotonic()
                summary = stage.build(folder) if ranks.leads or stage.together else {}
                ranks.wait()
                if ranks.leads:
                    _seal(folder, identity, summary, round(time.monotonic() - started, 1))
                ranks.wait()
        if not (folder / _RECORD).exists():
            raise IkkiError(f"rank {ranks.rank} cannot see {folder}; all ranks must share one file system")
        record = read_json(folder / _RECORD)
        return Output(folder, record["summary"], record["hashes"], record["seconds"])


def _locked(stage: str, folder: Path) -> AbstractContextManager[object]:
    lock = FileLock(folder.with_name(f".{folder.name}.lock"))
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        logger.info("%s: waiting for another run that shares this stage", stage)
        return lock.acquire()


def _hashes(folder: Path) -> dict[str, str]:
    names = [name for name in files_under(folder) if name.split("/")[0] not in (WORK, LOGS, _RECORD)]
    return {name: sha256(folder / name) for name in names}


def _is_whole(stage: str, folder: Path) -> bool:
    if not (folder / _RECORD).exists():
        return False
    try:
        hashes = read_json(folder / _RECORD)["hashes"]
        whole = all(sha256(folder / name) == digest for name, digest in hashes.items())
    except (FileNotFoundError, ValueError):
        whole = False
    if whole:
        logger.info("%s: unchanged, reused", stage)
    else:
        logger.warning("%s: files in %s are damaged or missing, so the stage runs again", stage, folder)
        (folder / _RECORD).unlink()
    return whole


def _clear(folder: Path) -> None:
    (folder / WORK).mkdir(parents=True, exist_ok=True)
    for leftover in folder.rglob(f"*{PARTIAL_SUFFIX}"):
        leftover.unlink()


def _seal(folder: Path, identity: dict[str, Any], summary: Summary, seconds: float) -> None:
    record = {"identity": identity, "summary": summary, "hashes": _hashes(folder), "seconds": seconds}
    write_json(folder / _RECORD, record)
    shutil.rmtree(folder / WORK)
