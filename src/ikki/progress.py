"""Progress on standard error: a bar on a terminal, an occasional line in a log."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_LOG_INTERVAL_SECONDS = 60

logger = logging.getLogger(__name__)


@contextmanager
def progress_bar(label: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the amount done so far."""
    console = Console(stderr=True)
    columns = TextColumn(label), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("left")
    started = logged = time.monotonic()
    drawn = console.is_terminal and logger.isEnabledFor(logging.INFO)  # by one rank alone
    with Progress(*columns, console=console, transient=True, disable=not drawn) as bar:
        task = bar.add_task(label, total=total, completed=done)

        def update(completed: int) -> None:
            nonlocal logged
            bar.update(task, completed=completed)
            if not console.is_terminal and time.monotonic() - logged > _LOG_INTERVAL_SECONDS:
                logged = time.monotonic()
                left = timedelta(seconds=round((logged - started) * (total - completed) / (completed - done)))
                logger.info("%s: %d of %d, %s left", label, completed, total, left)

        yield update
