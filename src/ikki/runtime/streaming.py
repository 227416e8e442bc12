"""Batching a stream of lines without ever waiting for a batch to fill."""

from collections.abc import Iterator
from queue import Queue
from threading import Thread

_MAX_WAITING_LINES = 4_096


def ready_chunks(lines: Iterator[str]) -> Iterator[list[str]]:
    """Yield whatever lines have arrived: thousands from a file, one from a keyboard."""
    waiting: Queue[str | Exception | None] = Queue(_MAX_WAITING_LINES)

    def read() -> None:
        try:
            for line in lines:
                waiting.put(line)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    Thread(target=read, daemon=True).start()  # a thread, because Windows cannot poll a pipe
    while True:
        arrived = [waiting.get()]
        arrived += [waiting.get() for _ in range(waiting.qsize())]
        if chunk := [line for line in arrived if isinstance(line, str)]:
            yield chunk
        if isinstance(arrived[-1], Exception):
            raise arrived[-1]
        if arrived[-1] is None:
            return
