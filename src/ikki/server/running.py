"""Starting the workers and the HTTP server, and stopping them."""

import asyncio
import gc
import logging
import signal
import socket
import sys
from contextlib import suppress
from typing import NamedTuple

import uvicorn

from ikki.errors import IkkiError
from ikki.runtime.manifest import read_manifest
from ikki.server.app import create_app
from ikki.server.directions import Directions
from ikki.server.limits import MAX_FIELDS_BYTES
from ikki.server.messages import Opening
from ikki.server.pool import Pool
from ikki.server.protocol import Protocol
from ikki.server.routes import Routes

_SWITCH_SECONDS = 0.001  # how long the thread that reads a large form can keep the server waiting

logger = logging.getLogger(__name__)


class Listening(NamedTuple):
    host: str
    port: int
    key: str | None
    origins: list[str]
    grace_seconds: int


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise IkkiError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
    return listener


def _server(routes: Routes, listening: Listening) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(routes, listening.origins, listening.host),
        http=Protocol,
        h11_max_incomplete_event_size=MAX_FIELDS_BYTES,
        ws="none",
        lifespan="off",
        log_level="error",
        access_log=False,  # a query string can hold the text and the key
        timeout_graceful_shutdown=listening.grace_seconds,
    )
    return uvicorn.Server(config)


async def _serve(opening: Opening, listening: Listening, listener: socket.socket) -> None:
    pool = Pool(opening)
    pairs = [(each.source, each.target) for each in map(read_manifest, opening.models)]
    try:
        directions = asyncio.get_running_loop().run_in_executor(None, Directions, pairs)
        for started in await asyncio.gather(directions, pool.start(), return_exceptions=True):
            if isinstance(started, BaseException):
                raise started
        server = _server(Routes(pool, directions.result(), listening.key), listening)
        for number in signal.SIGINT, signal.SIGTERM:  # uvicorn raises its signal again once it is done
            signal.signal(number, server.handle_exit)
        working = asyncio.create_task(pool.work())
        working.add_done_callback(lambda _: server.handle_exit(signal.SIGTERM, None))
        gc.freeze()
        host = f"[{listening.host}]" if ":" in listening.host else listening.host
        logger.info("Serving on http://%s:%d", host, listener.getsockname()[1])
        await server.serve([listener])
        working.cancel()
        with suppress(asyncio.CancelledError):
            await working  # this raises the reason, if a worker could not be replaced
    finally:
        await pool.stop()


def serve(opening: Opening, listening: Listening) -> None:
    """Until Ctrl-C or SIGTERM."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.setswitchinterval(_SWITCH_SECONDS)
    runner = asyncio.Runner(loop_factory=uvicorn.Config("").get_loop_factory())  # uvloop's
    with _listen(listening.host, listening.port) as listener, suppress(KeyboardInterrupt), runner:
        runner.run(_serve(opening, listening, listener))
