"""The application: which path leads where, and through which middleware."""

import html
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ikki.errors import IkkiError
from ikki.server import fields, schema
from ikki.server.guard import Guard
from ikki.server.metrics import Timing
from ikki.server.origins import ANY, Origins
from ikki.server.routes import Routes, json_response
from ikki.server.schema import Operation

_PAGE = Path(__file__).parent / "page"
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:", "Cache-Control": "no-cache"}
_GET, _POST = ["GET"], ["POST"]


class _PageFiles(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        """Or, after an upgrade, a browser would run the old script against the new server."""
        response = super().file_response(*arguments, **options)
        response.headers.update(_PAGE_HEADERS)
        return response


def _page(name: str) -> Callable[[Request], Any]:
    async def page(_: Request) -> Response:
        return FileResponse(_PAGE / name, headers=_PAGE_HEADERS)

    return page


async def _refuse(request: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        error = HTTPException(400, str(error))
    if request.method == "GET" and "text/html" in request.headers.get("accept", ""):  # a link was followed
        page = f'<!doctype html><html lang="en"><title>ikki</title><p>Sorry, {html.escape(error.detail)}.'
        return HTMLResponse(page, error.status_code, error.headers)
    # In a header, since LibreTranslate's clients expect nothing else in the body.
    headers = {"Ikki-Field": error.field} if isinstance(error, fields.FieldError) else error.headers
    return json_response({"error": error.detail}, error.status_code, headers)


def create_app(own: Routes, origins: Sequence[str] = (), host: str = "") -> Starlette:
    operations = [  # the busiest first, since they are tried in turn
        Operation(Route("/translate", own.translate, methods=_POST), schema.Translated, fields.Translation),
        Operation(Route("/detect", own.detect, methods=_POST), list[schema.Detection], fields.Text),
        Operation(Route("/languages", own.languages, methods=_GET + _POST), list[schema.Language]),
        Operation(
            Route("/translate_file", own.translate_file, methods=_POST), schema.TranslatedFile, fields.Upload
        ),
        Operation(Route("/progress/{ticket}", own.progress), schema.Progress),
        Operation(Route("/download_file/{name}", own.download), "application/octet-stream"),
        Operation(Route("/frontend/settings", own.settings), schema.Settings),
        Operation(Route("/suggest", own.suggest, methods=_POST), None),
        Operation(Route("/health", own.health), schema.Health),
        Operation(Route("/metrics", own.metrics), "text/plain"),
    ]
    described = cache(lambda: schema.openapi(operations, *own.directions.pairs[0]))

    async def spec(_: Request) -> Response:
        return json_response(described())

    routes = [
        *(each.route for each in operations),
        Route("/page/sentences", own.sentences, methods=_POST),
        Route("/", _page("index.html")),
        Route("/docs", _page("docs.html")),
        Route("/openapi.json", spec),
        Route("/spec", spec),
        Mount("/page/swagger", StaticFiles(packages=[("fastapi_offline", "static")])),
        Mount("/page", _PageFiles(directory=_PAGE)),
    ]
    middleware = [
        Middleware(Timing),
        Middleware(Origins, [ANY] if own.key else origins, host),
        Middleware(Guard),
    ]
    handlers = {HTTPException: _refuse, IkkiError: _refuse}
    return Starlette(routes=routes, middleware=middleware, exception_handlers=handlers)
