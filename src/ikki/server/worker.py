"""A process that translates for the server. It reads standard input and writes standard output.

After the opening, a message either way is a list of numbers, each with its task or its answer. None in
place of a task drops the bulk task of that number.
"""

import gc
import logging
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from typing import IO, Any

from ikki.errors import IkkiError
from ikki.runtime.manifest import read_manifest
from ikki.runtime.translator import Translator
from ikki.server.messages import LENGTH, Cause, Failure, Opening, Progress, framed
from ikki.server.tasks import Desk, Lines, Task
from ikki.text.lines import EncodingError

_BULK_NICENESS = 15  # on a busy core, each of its threads gets a thirtieth of what a short request does
_SWITCH_SECONDS = 0.001  # how long one bulk task can keep Python's lock from the others
_PROGRESS_SECONDS = 0.25

Numbered = list[tuple[int, Any]]
Send = Callable[[object], None]


class _Dropped(BaseException):
    """No `except Exception` on the way out may keep the task alive."""


def _messages(stream: IO[bytes]) -> Iterator[Any]:
    while len(head := stream.read(LENGTH.size)) == LENGTH.size:
        yield pickle.loads(stream.read(*LENGTH.unpack(head)))


def _memories(opening: Opening) -> list[list[Path]]:
    """For each model, those of the paths that hold its languages. Each must serve some model."""
    if len(opening.models) == 1 or not opening.memory:
        return [opening.memory] * len(opening.models)
    from ikki.localise.memory import Memory, OtherLanguages

    fitting: list[list[Path]] = []
    for manifest in map(read_manifest, opening.models):
        fitting.append([])
        for path in opening.memory:
            with suppress(OtherLanguages):
                Memory([path], (manifest.source, manifest.target))
                fitting[-1].append(path)
    for path in opening.memory:
        if not any(path in paths for paths in fitting):
            raise IkkiError(f"{path} has no finished translation in the languages of any of the models")
    return fitting


def _attempt(task: Task, desk: Desk) -> Any:
    try:
        return task.run(desk)
    except IkkiError as error:
        return Failure(Cause.ENCODING if isinstance(error, EncodingError) else Cause.REQUEST, str(error))
    except Exception as error:
        # Not its message, which may quote the request.
        frames = "".join(traceback.format_tb(error.__traceback__))
        print(f"error: {type(error).__name__} in a request, at\n{frames}", end="", file=sys.stderr)
        return Failure(Cause.SERVER, f"the server failed with {type(error).__name__}")


def answer_together(tasks: Numbered, desks: list[Desk]) -> Numbered:
    """Plain requests for one model share a batch. If that fails, each is tried alone."""
    answers: Numbered = []

    def batch_of(numbered: tuple[int, Task]) -> tuple[int, bool]:
        return numbered[1].model, isinstance(numbered[1], Lines)

    for (model, are_plain), grouped in groupby(sorted(tasks, key=batch_of), batch_of):
        group = list(grouped)
        if are_plain and len(group) > 1:
            done = _attempt(Lines(model, [text for _, task in group for text in task.texts]), desks[model])
            if not isinstance(done, Failure):
                unread = iter(done)
                answers += [(number, list(islice(unread, len(task.texts)))) for number, task in group]
                continue
        answers += [(number, _attempt(task, desks[model])) for number, task in group]
    return answers


class _Bulk:
    """Each task has a thread, so that none waits for another to end."""

    def __init__(self, desks: list[Desk], send: Send) -> None:
        self._desks, self._send = desks, send
        self._wanted: set[int] = set()

    def take(self, tasks: Numbered) -> None:
        for number, task in tasks:
            if task is None:
                self._wanted.discard(number)
            else:
                self._wanted.add(number)
                threading.Thread(target=self._run, args=(number, task), daemon=True).start()

    def _run(self, number: int, task: Task) -> None:
        begun, told_at = 0, 0.0

        def before_slice(sentences: int) -> None:
            nonlocal begun, told_at
            if number not in self._wanted:
                raise _Dropped
            if time.monotonic() > told_at + _PROGRESS_SECONDS:
                told_at = time.monotonic()
                self._send([(number, Progress(begun))])
            begun += sentences

        answer = None
        with suppress(_Dropped):
            answer = _attempt(task, self._desks[task.model]._replace(before_slice=before_slice))
        self._wanted.discard(number)
        self._send([(number, answer)])


def main() -> None:
    for number in signal.SIGINT, signal.SIGTERM:  # they reach a whole group, and the server ends its workers
        signal.signal(number, signal.SIG_IGN)
    output, turn = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # so that nothing a library prints is taken for a message

    def send(message: object) -> None:
        with turn, suppress(OSError):  # if the server has gone, the input ends too
            output.writelines(framed(message))
            output.flush()

    messages = _messages(sys.stdin.buffer)
    opening: Opening = next(messages)
    if opening.is_bulk and hasattr(os, "nice"):
        os.nice(_BULK_NICENESS)  # first, since on Linux only later threads inherit it
    logging.addLevelName(logging.INFO, "")  # as the command writes them
    logging.addLevelName(logging.WARNING, "warning: ")
    logging.basicConfig(format="%(levelname)s%(message)s")
    logging.getLogger("ikki").setLevel(logging.INFO if opening.warns else logging.CRITICAL)
    try:
        models = zip(opening.models, _memories(opening), strict=True)
        desks = [Desk(Translator(model, memory=memory, **opening.options)) for model, memory in models]
    except (IkkiError, OSError) as error:
        return send(Failure(Cause.REQUEST, str(error)))
    logging.disable()  # from here on, messages would quote users' text and names
    gc.freeze()
    send([])
    if opening.is_bulk:
        sys.setswitchinterval(_SWITCH_SECONDS)
        bulk = _Bulk(desks, send)
        while (tasks := next(messages, None)) is not None:
            bulk.take(tasks)
            del tasks  # or an idle worker would keep the last upload
    else:
        for tasks in messages:
            send(answer_together(tasks, desks))
    return None


if __name__ == "__main__":
    main()
    os._exit(0)  # whatever its threads are doing
