"""Batching a stream of lines without ever waiting for a batch to fill."""

from collections.abc import Iterator
from queue import Queue
from threading import Thread
from typing import TypeVar

Item = TypeVar("Item")


def read_ahead(items: Iterator[Item], most: int) -> Iterator[list[Item]]:
    """Yield whatever has arrived, up to about `most`: thousands of lines from a file, one from a keyboard."""
    waiting: Queue[Item | Exception | None] = Queue(most)

    def read() -> None:
        try:
            for item in items:
                waiting.put(item)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    Thread(target=read, daemon=True).start()  # a thread, because Windows cannot poll a pipe
    while True:
        arrived = [waiting.get()]
        arrived += [waiting.get() for _ in range(waiting.qsize())]
        if chunk := [item for item in arrived if item is not None and not isinstance(item, Exception)]:
            yield chunk
        if isinstance(arrived[-1], Exception):
            raise arrived[-1]
        if arrived[-1] is None:
            return
