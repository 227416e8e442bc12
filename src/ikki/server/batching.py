"""Translating concurrent requests together."""

import asyncio
from dataclasses import dataclass

from ikki.runtime.passages import PassageTranslator, Sentences
from ikki.text.spans import Passage, as_text

_BATCH_CHARACTERS = 20_000


@dataclass(frozen=True)
class _Request:
    passages: list[Passage]
    rate: bool
    answer: asyncio.Future[list[Sentences]]


class Batcher:
    """Never waits for a batch to fill: each is whatever arrived while the last was at work."""

    def __init__(self, translator: PassageTranslator) -> None:
        self.translator = translator
        self._waiting: asyncio.Queue[_Request] = asyncio.Queue()

    async def sentences(self, passages: list[Passage], rate: bool = False) -> list[Sentences]:
        """A long job queues a share at a time, so that short ones pass it."""
        results: list[Sentences] = []
        start = size = 0
        for stop, passage in enumerate(passages, 1):
            size += len(as_text(passage)) + 1
            if size >= _BATCH_CHARACTERS or stop == len(passages):
                answer = asyncio.get_running_loop().create_future()
                self._waiting.put_nowait(_Request(passages[start:stop], rate, answer))
                results += await answer
                start, size = stop, 0
        return results

    async def translate(self, passages: list[Passage]) -> list[Passage]:
        return list(map(self.translator.join, await self.sentences(passages)))

    async def work(self) -> None:
        while True:
            batch = [await self._waiting.get()]
            batch += [self._waiting.get_nowait() for _ in range(self._waiting.qsize())]
            await self._answer(batch)

    async def _answer(self, batch: list[_Request]) -> None:
        passages = [passage for request in batch for passage in request.passages]
        try:
            rate = any(request.rate for request in batch)
            results = iter(await asyncio.to_thread(self.translator.sentences, passages, rate))
        except Exception as error:
            for request in batch:  # one request's fault must not fail the others
                if len(batch) > 1:
                    await self._answer([request])
                elif not request.answer.done():
                    request.answer.set_exception(error)
            return
        for request in batch:
            own = [next(results) for _ in request.passages]
            if not request.answer.done():  # it is, if its client has left
                request.answer.set_result(own)
