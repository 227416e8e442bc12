"""The worker processes, and how tasks are dealt out to them.

Python runs one thread at a time, so only another process leaves the server free to answer. Short requests
have workers of their own. Bulk work goes to one more, with threads for every core and a low priority.
"""

import asyncio
import logging
import math
import os
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections import deque
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from itertools import count
from typing import Any, NamedTuple

from starlette.exceptions import HTTPException

from ikki.errors import IkkiError
from ikki.runtime.engine import available_cores
from ikki.server import limits, metrics
from ikki.server.messages import LENGTH, Failure, Opening, Progress, framed
from ikki.server.tasks import Task

_MAX_SHORT_WORKERS = 8  # each holds the models, and the server's one thread could not feed more
_BATCHES_AHEAD = 2  # one at work, and one in the pipe so that the worker never waits

logger = logging.getLogger(__name__)


class _Ticket(NamedTuple):
    answer: asyncio.Future[Any]
    progress: Callable[[int], None] | None = None


class _Worker:
    """One process at a time: another takes the place of one that dies."""

    def __init__(self, opening: Opening) -> None:
        self.opening, self.is_ready = opening, False
        self.tickets: dict[int, _Ticket] = {}
        self.batches = 0
        self._process: Process | None = None
        self._numbers = count()

    async def start(self) -> None:
        # With this process's path and no other, so that it runs the same ikki.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        self._process = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", "ikki.server.worker", stdin=PIPE, stdout=PIPE, env=environment
        )
        self._send(self.opening)
        opened = await self._receive()
        if opened is None or isinstance(opened, Failure):
            raise IkkiError(opened.message if opened else "a worker died as it opened the models")
        self.is_ready = True

    async def stop(self) -> None:
        self.is_ready, self.batches = False, 0
        while self.tickets:
            if not (answer := self.tickets.popitem()[1].answer).done():
                answer.set_exception(HTTPException(503, "the worker stopped before it was done; try again"))
        if self._process:
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._process.communicate()

    def give(self, batch: list[tuple[Task, _Ticket]]) -> list[int]:
        numbers = [next(self._numbers) for _ in batch]
        self.tickets.update(zip(numbers, [ticket for _, ticket in batch], strict=True))
        self._send(list(zip(numbers, [task for task, _ in batch], strict=True)))
        self.batches += 1
        return numbers

    def drop(self, number: int) -> None:
        if number in self.tickets:
            self._send([(number, None)])

    async def work(self, on_change: Callable[[], None]) -> None:
        """Pass answers on. It ends only if a dead process cannot be replaced."""
        while True:
            while (answers := await self._receive()) is not None:
                self._deliver(answers)
                del answers  # or it would be kept until the next comes
                on_change()
            await self.stop()
            logger.warning("a worker died, and another takes its place")
            metrics.restarts.inc()
            await self.start()
            on_change()

    def _deliver(self, answers: list[tuple[int, Any]]) -> None:
        for number, answer in answers:
            if isinstance(answer, Progress):
                if progress := self.tickets[number].progress:
                    progress(answer.sentences)
                return
            if not (future := self.tickets.pop(number).answer).done():  # it is, if its client has gone
                future.set_result(answer)
        self.batches -= 1

    def _send(self, message: object) -> None:
        assert self._process and self._process.stdin
        if not self._process.stdin.is_closing():
            self._process.stdin.writelines(framed(message))

    async def _receive(self) -> Any:
        """None if the process has ended."""
        assert self._process and self._process.stdout
        read = self._process.stdout.readexactly
        try:
            return pickle.loads(await read(*LENGTH.unpack(await read(LENGTH.size))))
        except (asyncio.IncompleteReadError, ConnectionError):
            return None


class Pool:
    def __init__(self, opening: Opening) -> None:
        options = opening.options
        on_processor, threads = options["device"] == "cpu", options["threads"]
        if threads is None:
            threads = available_cores() if on_processor else 1
        # A teacher may be large, and spends its time outside Python: one copy, with threads, serves.
        copies = min(threads, _MAX_SHORT_WORKERS) if on_processor and options["mode"] == "student" else 1
        short = opening._replace(options=options | {"threads": math.ceil(threads / max(copies, 1))})
        self._short = [_Worker(short._replace(warns=number == 0)) for number in range(max(copies, 1))]
        self._bulk = _Worker(opening._replace(options=options | {"threads": threads}, is_bulk=True))
        self._workers = [*self._short, self._bulk]
        self._waiting: deque[tuple[Task, _Ticket]] = deque()
        self._bulk_is_ready, self._large_files = asyncio.Event(), asyncio.Semaphore(limits.MAX_LARGE_FILES)
        metrics.tasks.labels("short").set_function(self._short_tasks)
        metrics.tasks.labels("bulk").set_function(lambda: len(self._bulk.tickets))

    async def start(self) -> None:
        """The first opens alone, since it may have to index a memory for the others."""
        await self._workers[0].start()
        for started in await asyncio.gather(
            *(each.start() for each in self._workers[1:]), return_exceptions=True
        ):
            if isinstance(started, BaseException):
                raise started
        self._bulk_is_ready.set()

    async def work(self) -> None:
        """Run until cancelled."""
        changes = [*[self._deal] * len(self._short), self._bulk_is_ready.set]
        working = [
            asyncio.create_task(each.work(on)) for each, on in zip(self._workers, changes, strict=True)
        ]
        try:
            await asyncio.gather(*working)
        finally:
            for task in working:
                task.cancel()

    async def stop(self) -> None:
        await asyncio.gather(*(each.stop() for each in self._workers))

    def short(self, task: Task) -> asyncio.Future[Any]:
        """Never waits for a batch to fill: each is what arrived while the workers were busy."""
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._deal)
        self._waiting.append((task, _Ticket(answer := loop.create_future())))
        return answer

    async def bulk(self, task: Task, size: int = 0, progress: Callable[[int], None] | None = None) -> Any:
        """`size` is a file's, and `progress` is told how many sentences are done."""
        async with AsyncExitStack() as held:
            if size >= limits.LARGE_FILE_BYTES:
                await held.enter_async_context(self._large_files)
            while not self._bulk.is_ready:
                self._bulk_is_ready.clear()
                await self._bulk_is_ready.wait()
            answer = asyncio.get_running_loop().create_future()
            held.callback(self._bulk.drop, *self._bulk.give([(task, _Ticket(answer, progress))]))
            return await answer

    def _short_tasks(self) -> int:
        return len(self._waiting) + sum([len(each.tickets) for each in self._short])

    def _deal(self) -> None:
        """In equal shares, so that the workers stay level."""
        ready = [each for each in self._short if each.is_ready] if self._waiting else []
        while self._waiting and ready:
            worker = min(ready, key=lambda each: (each.batches, len(each.tickets)))
            if worker.batches >= _BATCHES_AHEAD:
                return
            share = min(math.ceil(self._short_tasks() / (_BATCHES_AHEAD * len(ready))), len(self._waiting))
            taken = [self._waiting.popleft() for _ in range(share)]
            if batch := [(task, ticket) for task, ticket in taken if not ticket.answer.done()]:
                worker.give(batch)
