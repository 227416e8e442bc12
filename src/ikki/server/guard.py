"""The middleware that holds the limits on requests, and stops one whose client has gone."""

import asyncio
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ikki.server import limits

_UNWATCHED_SECONDS = 0.1  # most requests end sooner, and are spared the cost of a watcher
_CLIENT_GONE = 499  # as nginx counts it
_RETRY = {"Retry-After": "1"}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._requests = self._bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            return await self._app(scope, receive, send)
        declared, received = int(dict(scope["headers"]).get(b"content-length", 0)), 0
        watcher: _Watcher | None = None

        async def counted() -> Message:
            nonlocal received, watcher
            message = await receive()
            received += len(body := message.get("body", b""))
            self._bytes += len(body)
            if max(declared, received) > limits.MAX_REQUEST_BYTES:
                raise HTTPException(
                    400, f"the request is over the limit of {limits.MAX_REQUEST_BYTES // 10**6} MB"
                )
            if self._bytes > limits.MAX_HELD_BYTES:
                raise HTTPException(429, "too many large requests are waiting", _RETRY)
            # Only a whole request takes a place, so that stalled uploads shut nobody out.
            if message["type"] == "http.request" and not message.get("more_body"):
                if self._requests >= limits.MAX_REQUESTS:
                    raise HTTPException(429, f"{limits.MAX_REQUESTS} requests are waiting", _RETRY)
                self._requests += 1
                watcher = _Watcher(receive)
            return message

        try:
            await self._app(scope, counted, send)
        except (asyncio.CancelledError, ClientDisconnect) as error:
            gone = isinstance(error, ClientDisconnect) or (watcher and watcher.saw_it_go)
            answer = JSONResponse({"error": "the server is stopping"}, _CLIENT_GONE if gone else 503)
            await answer(scope, receive, send)
        finally:
            self._bytes -= received
            if watcher:
                self._requests -= 1
                watcher.stop()


class _Watcher:
    """Cancels the task that makes it if the connection closes. The request must have been read."""

    def __init__(self, receive: Receive) -> None:
        self.saw_it_go = False
        self._receive, self._request = receive, asyncio.current_task()
        self._waiting: asyncio.TimerHandle | asyncio.Task[Any]
        self._waiting = asyncio.get_running_loop().call_later(_UNWATCHED_SECONDS, self._start)

    def _start(self) -> None:
        self._waiting = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        assert self._request
        self.saw_it_go = True
        self._request.cancel()

    def stop(self) -> None:
        self._waiting.cancel()
