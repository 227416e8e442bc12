"""Translating concurrent requests together."""

import asyncio
from dataclasses import dataclass

from ikki.runtime.translator import Translator
from ikki.text.segments import Segment, Translation, as_text

_BATCH_CHARACTERS = 20_000


@dataclass(frozen=True)
class _Request:
    segments: list[Segment]
    rate: bool
    answer: asyncio.Future[list[Translation]]


class Batcher:
    """Never waits for a batch to fill: each is whatever arrived while the last was at work."""

    def __init__(self, translator: Translator) -> None:
        self.translator = translator
        self._waiting: asyncio.Queue[_Request] = asyncio.Queue()

    async def translate(self, segments: list[Segment], rate: bool = False) -> list[Translation]:
        """A long job queues a share at a time, so that short ones pass it."""
        results: list[Translation] = []
        start = size = 0
        for stop, segment in enumerate(segments, 1):
            size += len(as_text(segment)) + 1
            if size >= _BATCH_CHARACTERS or stop == len(segments):
                answer = asyncio.get_running_loop().create_future()
                self._waiting.put_nowait(_Request(segments[start:stop], rate, answer))
                results += await answer
                start, size = stop, 0
        return results

    async def work(self) -> None:
        while True:
            batch = [await self._waiting.get()]
            batch += [self._waiting.get_nowait() for _ in range(self._waiting.qsize())]
            await self._answer(batch)

    async def _answer(self, batch: list[_Request]) -> None:
        segments = [segment for request in batch for segment in request.segments]
        try:
            rate = any(request.rate for request in batch)
            results = iter(await asyncio.to_thread(self.translator.translate_segments, segments, rate))
        except Exception as error:
            for request in batch:  # one request's fault must not fail the others
                if len(batch) > 1:
                    await self._answer([request])
                elif not request.answer.done():
                    request.answer.set_exception(error)
            return
        for request in batch:
            own = [next(results) for _ in request.segments]
            if not request.answer.done():  # it is, if its client has left
                request.answer.set_result(own)
