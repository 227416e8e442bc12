"""`ikki serve`."""

from pathlib import Path
from typing import Annotated

import typer

from ikki.cli.options import (
    STARTER_HELP,
    Beam,
    Device,
    GlossaryEncoding,
    GlossaryFile,
    MemoryPaths,
    Mode,
    Protect,
    Raw,
    TeacherShare,
    Threads,
)
from ikki.installation import need_extra
from ikki.runtime.manifest import STARTER

_MODULES = "fastapi_offline", "prometheus_client", "py3langid", "python_multipart", "uvicorn", "zttp"


def serve(
    model: Annotated[
        list[Path] | None,
        typer.Option(help="A model folder, such as RUN/model. Repeatable.", show_default=STARTER_HELP),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes any free port.")] = 5000,
    key: Annotated[str | None, typer.Option(envvar="IKKI_API_KEY", help="A key that requests need.")] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(help="A site whose pages may call the server, such as https://example.org. Repeatable."),
    ] = None,
    grace: Annotated[
        int, typer.Option(min=0, help="Seconds that requests get to finish, once the server is told to stop.")
    ] = 30,
    mode: Mode = "student",
    beam: Beam = 1,
    teacher_share: TeacherShare = None,
    memory: MemoryPaths = None,
    glossary: GlossaryFile = None,
    glossary_encoding: GlossaryEncoding = "utf-8",
    protect: Protect = None,
    raw: Raw = False,
    threads: Threads = None,
    device: Device = "cpu",
) -> None:
    """Serve LibreTranslate's HTTP API, and a web page."""
    need_extra("serve", "serving", *_MODULES)
    from ikki.server import running
    from ikki.server.messages import Opening
    from ikki.server.origins import canonical_origin

    options = {
        "mode": mode,
        "threads": threads,
        "beam": beam,
        "teacher_share": teacher_share,
        "raw": raw,
        "glossary": glossary,
        "glossary_encoding": glossary_encoding,
        "protect": protect or (),
        "device": device,
    }
    origins = list(map(canonical_origin, allow_origin or []))
    running.serve(
        Opening(model or [STARTER], memory or [], options), running.Listening(host, port, key, origins, grace)
    )
