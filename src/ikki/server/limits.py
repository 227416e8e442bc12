"""The server's limits, and the middleware that holds those on a request's size and on the queue."""

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_CHARACTERS = 100_000  # of `q`
MAX_REQUEST_BYTES = 20_000_000
MAX_REQUESTS = 256  # at work or waiting


class Limits:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._requests = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self._app(scope, receive, send)
        if self._requests >= MAX_REQUESTS:
            busy = JSONResponse({"error": f"{MAX_REQUESTS} requests are waiting"}, 429, {"Retry-After": "1"})
            return await busy(scope, receive, send)
        declared, received = int(dict(scope["headers"]).get(b"content-length", 0)), 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if max(declared, received) > MAX_REQUEST_BYTES:
                raise HTTPException(400, f"the request is over the limit of {MAX_REQUEST_BYTES // 10**6} MB")
            return message

        self._requests += 1
        try:
            await self._app(scope, counted, send)
        finally:
            self._requests -= 1
