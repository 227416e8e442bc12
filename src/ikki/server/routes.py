"""The routes. Their docstrings go into the schema."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ikki.formats.recognising import FORMATS, content_format
from ikki.server import limits, metrics, tasks
from ikki.server.directions import DETECTED_CHARACTERS, Directions
from ikki.server.downloads import Downloads, own_name, translated_name
from ikki.server.fields import FieldError, Text, Translation, Typed, Upload, read_fields
from ikki.server.messages import Cause, Failure
from ikki.server.pool import Pool
from ikki.text.lines import marked_encoding

_ENDINGS = [".txt", *FORMATS, ".xml"]
_TYPING_PAUSE_MILLISECONDS = 100  # how long LibreTranslate's front ends wait after a key


def json_response(content: object, status: int = 200, headers: Any = None) -> Response:
    return Response(to_json(content), status, headers, "application/json")


def _answer(result: Any) -> Any:
    if isinstance(result, Failure):
        raise HTTPException(500 if result.cause is Cause.SERVER else 400, result.message)
    return result


def _format(name: str, content: bytes) -> str:
    if (ending := Path(name).suffix) not in _ENDINGS:
        raise FieldError(400, "file", f"the file's name must end in one of {', '.join(_ENDINGS)}")
    if not content:
        raise FieldError(400, "file", f"{name} is empty")
    if not (form := "plain" if ending == ".txt" else content_format(name, content)):
        raise FieldError(400, "file", f"{name} is XML of a kind that ikki does not know")
    return form


@dataclass
class Routes:
    pool: Pool
    directions: Directions
    key: str | None
    _downloads: Downloads = field(default_factory=Downloads)
    _progress: dict[str, int] = field(default_factory=dict)

    async def _run(self, task: tasks.Task, texts: list[str]) -> Any:
        characters = sum(map(len, texts))
        is_short = characters + len(texts) - 1 <= limits.SHORT_CHARACTERS
        answer = _answer(await (self.pool.short(task) if is_short else self.pool.bulk(task)))
        metrics.characters(*self.directions.pairs[task.model]).inc(characters)
        return answer

    async def translate(self, request: Request) -> Response:
        """Translate a text, or a list of them. The answer's values are then lists too."""
        fields = await read_fields(request, Translation, self.key)
        texts = fields.texts
        model, detected = self.directions.choose(fields.source, fields.target, " ".join(texts))
        if fields.format == "text" and not fields.details:
            answer = {"translatedText": await self._run(tasks.Lines(model, texts), texts)}
        else:
            done = await self._run(tasks.Texts(model, texts, fields.format, fields.details), texts)
            answer = {"translatedText": [text for text, _ in done]}
            if fields.details:
                answer["details"] = [details for _, details in done]
        if detected:
            answer["detectedLanguage"] = [detected] * len(texts)
        if fields.alternatives > 0:
            answer["alternatives"] = [[]] * len(texts)
        is_list = isinstance(fields.q, list)
        return json_response(answer if is_list else {name: values[0] for name, values in answer.items()})

    async def sentences(self, request: Request) -> Response:
        """For the web page alone: each sentence with its translation and its details."""
        fields = await read_fields(request, Typed, self.key)
        text = "\n".join(fields.texts)
        model, _ = self.directions.choose(fields.source, fields.target, text)
        return json_response(await self._run(tasks.Sentences(model, text, fields.unwrap), [text]))

    async def detect(self, request: Request) -> Response:
        """The likeliest of the served languages. The confidence is low for text in any other."""
        fields = await read_fields(request, Text, self.key)
        return json_response([self.directions.detect(" ".join(fields.texts))])

    async def translate_file(self, request: Request) -> Response:
        """Translate a document, and say where to download the result."""
        fields = await read_fields(request, Upload, self.key)
        name, content = own_name(fields.file.filename or ""), await fields.file.read()
        await fields.file.close()
        form = _format(name, content)
        encoding = marked_encoding(content) or fields.encoding or "utf-8"
        start = content[: 4 * DETECTED_CHARACTERS].decode(encoding, errors="ignore")
        is_binary, is_auto = "\0" in start, fields.source.lower() == "auto"
        if is_binary and is_auto and len(self.directions.able(fields.source, fields.target)) > 1:
            raise FieldError(400, "source", f"source: the language of {name} cannot be detected; name it")
        model, _ = self.directions.choose(fields.source, fields.target, start)

        def progress(sentences: int) -> None:
            self._progress[fields.ticket] = sentences

        task = tasks.File(model, form, name, content, fields.encoding, fields.details)
        try:
            done = await self.pool.bulk(task, len(content), progress)
        finally:
            self._progress.pop(fields.ticket, None)
        if isinstance(done, Failure) and done.cause is Cause.ENCODING:
            tried = fields.encoding or "UTF-8, nor in an encoding that it declares"
            raise FieldError(400, "encoding", f"{name} is not in {tried}; choose its encoding")
        translated, summary = _answer(done)
        kept = self._downloads.keep(translated_name(name, *self.directions.pairs[model]), translated)
        answer = {"translatedFileUrl": str(request.url_for("download", name=quote(kept)))}
        return json_response(answer | ({"details": summary} if fields.details else {}))

    async def progress(self, request: Request) -> Response:
        """How many sentences are done of the file that was sent with this ticket, while it is at work."""
        return json_response({"sentences": self._progress.get(request.path_params["ticket"], 0)})

    async def download(self, request: Request) -> Response:
        """A translated file."""
        saved_as, content = self._downloads.fetch(request.path_params["name"])
        # Never shown as a page: an uploaded script must not run as this server's own.
        headers = {
            "Content-Disposition": f"attachment; filename*=utf-8''{quote(saved_as)}",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        return Response(content, 200, headers, "application/octet-stream")

    async def languages(self, _: Request) -> Response:
        """Each language, and those that it can be translated into."""
        return json_response(self.directions.languages())

    async def settings(self, _: Request) -> Response:
        """What a front end needs to know."""
        first = zip(("source", "target"), self.directions.pairs[0], strict=True)
        settings = {
            "apiKeys": bool(self.key),
            "keyRequired": bool(self.key),
            "charLimit": limits.MAX_CHARACTERS,
            "byteLimit": limits.MAX_REQUEST_BYTES,
            "filesTranslation": True,
            "supportedFilesFormat": _ENDINGS,
            "frontendTimeout": _TYPING_PAUSE_MILLISECONDS,
            "suggestions": False,
            "language": {side: {"code": code, "name": self.directions.names[code]} for side, code in first},
        }
        return json_response(settings)

    async def suggest(self, _: Request) -> Response:
        """Always refused: ikki takes no suggestions."""
        raise HTTPException(403, "suggestions are off on this server")

    async def health(self, _: Request) -> Response:
        """Whether the server is up."""
        return json_response({"status": "ok"})

    async def metrics(self, _: Request) -> Response:
        """Counts and times, in Prometheus's format."""
        return Response(generate_latest(metrics.registry), headers={"Content-Type": CONTENT_TYPE_LATEST})
