"""Counts and times for Prometheus. Every label comes from a fixed set, so none can hold a user's text."""

import time
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SECONDS = 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600

registry = CollectorRegistry()
ProcessCollector(registry=registry)
_requests = Counter("ikki_requests", "Requests answered.", ["route", "status"], registry=registry)
_seconds = Histogram(
    "ikki_request_seconds", "Time to answer.", ["route"], registry=registry, buckets=_SECONDS
)
_characters = Counter("ikki_characters", "Characters translated.", ["source", "target"], registry=registry)
tasks = Gauge(
    "ikki_tasks", "Requests that are waiting for a worker, or at work.", ["lane"], registry=registry
)
restarts = Counter("ikki_worker_restarts", "Workers that died and were replaced.", registry=registry)

# Looking a label up costs more than counting does.
characters = cache(_characters.labels)
_requests_of, _seconds_of = cache(_requests.labels), cache(_seconds.labels)


class Timing:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            route = scope["route"].path if "route" in scope else "other"  # the pattern, not what was asked
            _requests_of(route, status).inc()
            _seconds_of(route).observe(time.perf_counter() - started)
