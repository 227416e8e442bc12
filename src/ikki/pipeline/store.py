"""The stage store: each stage's output, in a folder named by a hash of its settings and inputs."""

import hashlib
import json
import logging
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ikki.files import PARTIAL_SUFFIX, files_under, read_json, sha256, write_json
from ikki.pipeline.folders import claim_folder

Summary = dict[str, Any]

# Inside a stage's folder, and no part of its output.
WORK = "work"  # survives an interruption; removed when the stage ends
LOGS = "tensorboard"
_RECORD = "stage.json"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Output:
    folder: Path
    summary: Summary
    hashes: dict[str, str]
    seconds: float

    def fingerprint(self, *prefixes: str) -> dict[str, str]:
        """The hashes of the files whose names start with one of the prefixes; with none, of all."""
        return {name: digest for name, digest in self.hashes.items() if name.startswith(prefixes or "")}


class Store:
    def __init__(self, folder: Path) -> None:
        claim_folder(folder, "store")
        self._folder = folder

    def obtain(self, stage: str, identity: dict[str, Any], build: Callable[[Path], Summary]) -> Output:
        """Return the stored output for `identity`, building it first if need be.

        `identity` must hold all that the output depends on. `build` may find its earlier files in `WORK`.
        """
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        folder = self._folder / f"{stage}-{digest[:16]}"
        lock = FileLock(self._folder / f".{folder.name}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            logger.info("%s: waiting for another run that shares this stage", stage)
            lock.acquire()
        try:
            return _reuse(stage, folder) or _build(stage, folder, identity, build)
        finally:
            lock.release()


def _hashes(folder: Path) -> dict[str, str]:
    names = [name for name in files_under(folder) if name.split("/")[0] not in (WORK, LOGS, _RECORD)]
    return {name: sha256(folder / name) for name in names}


def _reuse(stage: str, folder: Path) -> Output | None:
    if not (folder / _RECORD).exists():
        return None
    try:
        record = read_json(folder / _RECORD)
        whole = all(sha256(folder / name) == digest for name, digest in record["hashes"].items())
    except (FileNotFoundError, ValueError):
        whole = False
    if not whole:
        logger.warning("%s: files in %s are damaged or missing, so the stage runs again", stage, folder)
        (folder / _RECORD).unlink()
        return None
    logger.info("%s: unchanged, reused", stage)
    return Output(folder, record["summary"], record["hashes"], record["seconds"])


def _build(stage: str, folder: Path, identity: dict[str, Any], build: Callable[[Path], Summary]) -> Output:
    (folder / WORK).mkdir(parents=True, exist_ok=True)
    for leftover in folder.rglob(f"*{PARTIAL_SUFFIX}"):
        leftover.unlink()
    started = time.monotonic()
    summary = build(folder)
    output = Output(folder, summary, _hashes(folder), round(time.monotonic() - started, 1))
    record = {"identity": identity, "summary": summary, "hashes": output.hashes, "seconds": output.seconds}
    write_json(folder / _RECORD, record)
    shutil.rmtree(folder / WORK)
    return output
