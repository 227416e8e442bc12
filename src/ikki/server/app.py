"""The routes."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from ikki.errors import IkkiError
from ikki.formats.documents import FORMATS
from ikki.runtime.translator import Translator
from ikki.server.downloads import Downloads
from ikki.server.fields import Text, Translation, Upload, described, read_fields
from ikki.server.limits import MAX_CHARACTERS, Limits
from ikki.server.service import Service, translate_file, translate_lines, translate_texts
from ikki.text.segments import as_text

_PAGE = Path(__file__).parent / "page"
_FILE_FORMATS = {".txt": "plain"} | FORMATS

routes = APIRouter()


@routes.post("/translate", openapi_extra=described(Translation))
async def translate(request: Request) -> dict[str, Any]:
    """Translate a text, or a list of them. The answer's values are then lists too."""
    state = request.app.state
    fields = await read_fields(request, Translation, state.key)
    batcher, detected = state.service.choose(fields.source, fields.target, " ".join(fields.texts))
    answer: dict[str, list[Any]] = {
        "translatedText": await translate_texts(batcher, fields.texts, fields.format)
    }
    if detected:
        answer["detectedLanguage"] = [detected] * len(fields.texts)
    if fields.alternatives:
        answer["alternatives"] = [[] for _ in fields.texts]
    return {name: values[0] if isinstance(fields.q, str) else values for name, values in answer.items()}


@routes.post("/detect", openapi_extra=described(Text))
async def detect(request: Request) -> list[dict[str, Any]]:
    """The likeliest of the served languages."""
    fields = await read_fields(request, Text, request.app.state.key)
    return [request.app.state.service.detect(" ".join(fields.texts))]


@routes.get("/languages")
@routes.post("/languages", include_in_schema=False)
async def languages(request: Request) -> list[dict[str, Any]]:
    return request.app.state.service.languages()


@routes.get("/health")
async def health() -> dict[str, str]:
    return {"status": "ok"}


@routes.post("/translate_file", openapi_extra=described(Upload))
async def upload(request: Request) -> dict[str, str]:
    """Translate a document, and say where to download the result."""
    state = request.app.state
    try:
        fields = await read_fields(request, Upload, state.key)
        name, content = fields.file.filename or "", await fields.file.read()
    finally:
        await request.close()
    form = _FILE_FORMATS.get(Path(name).suffix.lower())
    if form is None:
        raise IkkiError(f"the file's name must end in one of {', '.join(_FILE_FORMATS)}")
    batcher, _ = state.service.choose(fields.source, fields.target, content[:4_000].decode(errors="ignore"))
    kept = state.downloads.keep(
        name, batcher.translator.target, await translate_file(batcher, form, name, content)
    )
    return {"translatedFileUrl": str(request.url_for("download", name=quote(kept)))}


@routes.get("/download_file/{name}", response_class=Response)
async def download(request: Request, name: str) -> Response:
    saved_as, content = request.app.state.downloads.fetch(name)
    # Never shown as a page: an uploaded script must not run as this server's own.
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(saved_as)}"}
    return Response(content, 200, headers | {"X-Content-Type-Options": "nosniff"}, "application/octet-stream")


@routes.get("/frontend/settings")
async def settings(request: Request) -> dict[str, Any]:
    service = request.app.state.service
    names = {each["code"]: each["name"] for each in service.languages()}
    first = zip(("source", "target"), next(iter(service.batchers)), strict=True)
    return {
        "charLimit": MAX_CHARACTERS,
        "filesTranslation": True,
        "supportedFilesFormat": list(_FILE_FORMATS),
        "keyRequired": bool(request.app.state.key),
        "language": {side: {"code": code, "name": names[code]} for side, code in first},
    }


@routes.post("/page/sentences", include_in_schema=False)
async def sentences(request: Request) -> dict[str, Any]:
    """For the web page alone: each line's sentences, and whether the model is unsure of them."""
    fields = await read_fields(request, Translation, request.app.state.key)
    batcher, _ = request.app.state.service.choose(
        fields.source, fields.target, text := "\n".join(fields.texts)
    )
    (lines,) = await translate_lines(batcher, [text], rate=True)
    unsure = batcher.translator.unsure_below
    marked = (
        [
            {"text": as_text(said), "unsure": sure < unsure or bool(line.reasons and sure < 1)}
            for said, sure in line.sentences
        ]
        for line in lines
    )
    return {"lines": [[each for each in line if each["text"]] for line in marked]}


@routes.get("/", include_in_schema=False)
async def page() -> FileResponse:
    return FileResponse(
        _PAGE / "index.html", headers={"Content-Security-Policy": "default-src 'self'; img-src data:"}
    )


async def _refuse(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, 400)


def create_app(translators: Sequence[Translator], key: str | None = None) -> FastAPI:
    service = Service(translators)

    @asynccontextmanager
    async def working(_: FastAPI) -> AsyncIterator[None]:
        workers = [asyncio.create_task(batcher.work()) for batcher in service.batchers.values()]
        yield
        for worker in workers:
            worker.cancel()

    app = FastAPI(
        title="ikki",
        summary="LibreTranslate's API. Fields may come as JSON, as a form or in the query string.",
        version=version("ikki"),
        lifespan=working,
        redoc_url=None,
        exception_handlers={HTTPException: _refuse, IkkiError: _refuse},
    )
    app.state.service, app.state.key, app.state.downloads = service, key, Downloads()
    app.add_middleware(Limits)
    app.include_router(routes)
    app.mount("/page", StaticFiles(directory=_PAGE))
    return app
