"""Distributed training under `torchrun`. Without it there is one rank, and none of this does anything."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as distributed

_PATIENCE = timedelta(days=30)  # ranks wait while the first prepares a corpus or validates

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ranks:
    """Ranks share their folders, and so tell each other nothing but gradients and flags."""

    rank: int = 0
    size: int = 1
    local_rank: int = 0
    local_size: int = 1
    flags: Any = None  # a group on the CPU, so that agreeing never waits for a GPU

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def anyone(self, *flags: bool) -> list[bool]:
        """An all-reduce: whether each flag is true on any rank. Every rank must call it."""
        if self.size == 1:
            return list(flags)
        counts = torch.tensor(flags, dtype=torch.int32)
        distributed.all_reduce(counts, group=self.flags)
        return counts.bool().tolist()

    def wait(self) -> None:
        self.anyone(False)


ALONE = Ranks()


def launched_with_others() -> bool:
    """Slurm and others set WORLD_SIZE too, for jobs that never meet."""
    return int(os.environ.get("WORLD_SIZE", 1)) > 1 and "MASTER_ADDR" in os.environ


@contextmanager
def joining(cuda: bool) -> Iterator[Ranks]:
    if not launched_with_others():
        yield ALONE
        return
    distributed.init_process_group("nccl" if cuda else "gloo", timeout=_PATIENCE)
    flags, lifeline = (distributed.new_group(backend="gloo", timeout=_PATIENCE) for _ in range(2))
    local = int(os.environ.get("LOCAL_RANK", 0)), int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    ranks = Ranks(distributed.get_rank(), distributed.get_world_size(), *local, flags)
    if not ranks.leads:
        logging.getLogger("ikki").setLevel(logging.ERROR)
    watches = [
        threading.Thread(target=_watch, args=(lifeline, peer), daemon=True) for peer in _watched(ranks)
    ]
    for watch in watches:
        watch.start()
    try:
        yield ranks  # an error skips the last message below, which is how the others learn of it
    except RuntimeError:  # if a collective failed because a rank has gone, its watch says so plainly
        time.sleep(1)
        raise
    ranks.wait()
    for peer in _watched(ranks):
        distributed.send(torch.zeros(1), peer, lifeline)
    for watch in watches:
        watch.join()
    distributed.destroy_process_group()


def _watched(ranks: Ranks) -> range:
    return range(1, ranks.size) if ranks.leads else range(1)


def _watch(lifeline: Any, peer: int) -> None:
    """A watchdog: end this process at once if `peer` dies before its last message."""
    try:
        distributed.recv(torch.zeros(1), peer, lifeline)
    except RuntimeError:
        logger.error("rank %d has stopped, so this one stops. The same command resumes the run", peer)
        os._exit(1)
