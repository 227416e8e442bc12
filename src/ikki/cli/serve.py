"""`ikki serve`."""

import contextlib
import logging
import signal
import socket
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ikki.cli.options import (
    STARTER_HELP,
    Beam,
    Device,
    GlossaryEncoding,
    GlossaryFile,
    Mode,
    Raw,
    TeacherShare,
    Threads,
)
from ikki.errors import IkkiError
from ikki.installation import need_extra
from ikki.runtime.manifest import STARTER
from ikki.runtime.translator import Translator

_SHUTDOWN_SECONDS = 30

logger = logging.getLogger(__name__)


def serve(
    model: Annotated[
        list[Path] | None,
        typer.Option(help="A model folder, such as RUN/model. Repeatable.", show_default=STARTER_HELP),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes any free port.")] = 5000,
    key: Annotated[str | None, typer.Option(envvar="IKKI_API_KEY", help="A key that requests need.")] = None,
    mode: Mode = "student",
    beam: Beam = 1,
    teacher_share: TeacherShare = None,
    glossary: GlossaryFile = None,
    glossary_encoding: GlossaryEncoding = "utf-8",
    raw: Raw = False,
    threads: Threads = None,
    device: Device = "cpu",
) -> None:
    """Serve LibreTranslate's HTTP API, and a web page."""
    need_extra("serve", "serving", "fastapi", "uvicorn", "python_multipart", "py3langid")
    import uvicorn

    from ikki.server.app import create_app

    open_model = partial(
        Translator,
        mode=mode,
        threads=threads,
        beam=beam,
        teacher_share=teacher_share,
        raw=raw,
        glossary=glossary,
        glossary_encoding=glossary_encoding,
        device=device,
    )
    app = create_app(list(map(open_model, model or [STARTER])), key)
    for package in "ikki.runtime", "ikki.formats":  # their messages quote users' text and names
        logging.getLogger(package).setLevel(logging.ERROR)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise IkkiError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
    # No access log: a query string can hold the text and the key.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, timeout_graceful_shutdown=_SHUTDOWN_SECONDS
    )
    # uvicorn raises the signal again once it is done.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listener, contextlib.suppress(KeyboardInterrupt):
        logger.info(
            "Serving on http://%s:%d", f"[{host}]" if ":" in host else host, listener.getsockname()[1]
        )
        uvicorn.Server(config).run([listener])
