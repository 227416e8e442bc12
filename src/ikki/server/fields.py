"""The fields of each request, which may come as JSON, as a form or in the query string."""

import asyncio
import codecs
import secrets
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import parse_qsl

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    InstanceOf,
    ValidationError,
    WithJsonSchema,
    field_validator,
)
from pydantic_core import from_json
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from ikki.server.limits import MAX_CHARACTERS, MAX_FIELDS_BYTES, MAX_REQUEST_BYTES
from ikki.text.lines import check_encoding

_MAX_FIELDS = 100
_QUICK_FORM_BYTES = 10_000
_NOT_FOR_FILES = "idna", "punycode", "unicode-escape", "raw-unicode-escape"


class FieldError(HTTPException):
    """A refusal that another value of `field` may mend."""

    def __init__(self, status: int, field: str, message: str) -> None:
        super().__init__(status, message)
        self.field = field


class Keyed(BaseModel):
    api_key: str = Field(default="", description="Needed only if the server was started with a key")


class Text(Keyed):
    q: str | list[str] = Field(description=f"{MAX_CHARACTERS:,} characters at most")

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q

    @field_validator("q")
    @classmethod
    def _within_limit(cls, q: str | list[str]) -> str | list[str]:
        if not q:
            raise ValueError("it is empty")
        if (len(q) if isinstance(q, str) else sum(len(text) or 1 for text in q)) > MAX_CHARACTERS:
            raise ValueError(f"it is over the limit of {MAX_CHARACTERS:,} characters")
        return q


class Direction(Keyed):
    source: str = Field(description="A language code, or auto")
    target: str = Field(description="A language code")
    details: bool = Field(default=False, description="ikki's own: say where each translation came from")


class Translation(Text, Direction):
    format: Annotated[Literal["text", "html"], BeforeValidator(lambda name: str(name).lower() or "text")] = (
        "text"
    )
    alternatives: int = Field(default=0, description="ikki has none, so their list is empty")


class Typed(Text, Direction):
    unwrap: bool = True


class Upload(Direction):
    file: Annotated[InstanceOf[UploadFile], WithJsonSchema({"type": "string", "format": "binary"})]
    encoding: str = Field(default="", description="ikki's own. By default the one it declares, or UTF-8")
    ticket: str = Field(default="", max_length=64, description="ikki's own: a random name for /progress")

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str) -> str:
        if encoding and codecs.lookup(check_encoding(encoding[:40])).name in _NOT_FOR_FILES:
            raise ValueError("no file is in that encoding")
        return encoding[:40]


Fields = TypeVar("Fields", bound=Keyed)


async def read_fields(request: Request, model: type[Fields], key: str | None) -> Fields:
    given = await _body(request)
    if query := request.scope["query_string"]:
        given = await _form(query) | given
    given = {name: value for name, value in given.items() if value is not None}
    if key and not secrets.compare_digest(str(given.get("api_key", "")).encode(), key.encode()):
        raise FieldError(403, "api_key", "the API key is missing or wrong")
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        name, message = str(first["loc"][0]), first["msg"].removeprefix("Value error, ")
        raise FieldError(400, name, f"{name}: {message}") from None


async def _body(request: Request) -> dict[str, Any]:
    kind = request.headers.get("content-type", "").lower()
    if kind.startswith("multipart/form-data"):
        parser = MultiPartParser(
            request.headers,
            request.stream(),
            max_files=1,
            max_fields=_MAX_FIELDS,
            max_part_size=MAX_FIELDS_BYTES,
        )
        parser.spool_max_size = MAX_REQUEST_BYTES  # so that no upload touches the disk
        try:
            return dict(await parser.parse())
        except MultiPartException as error:
            raise HTTPException(400, f"the form cannot be read: {error.message}") from None
    body = await request.body()
    if len(body) > MAX_FIELDS_BYTES:
        raise FieldError(400, "q", f"q: it is over the limit of {MAX_CHARACTERS:,} characters")
    if "json" in kind:
        return _json(body)
    return await _form(body) if "x-www-form-urlencoded" in kind else {}


def _json(body: bytes) -> dict[str, Any]:
    try:
        fields = from_json(body.removeprefix(codecs.BOM_UTF8) or b"{}")
    except ValueError as error:
        raise HTTPException(400, f"the body is not JSON: {error}") from None
    if not isinstance(fields, dict):
        raise HTTPException(400, "the body must be a JSON object")
    return fields


async def _form(encoded: bytes) -> dict[str, Any]:
    def read() -> dict[str, Any]:
        text = encoded.decode()  # curl's `-d` sends UTF-8 as it is, with no percent signs
        return dict(parse_qsl(text, keep_blank_values=True, errors="strict", max_num_fields=_MAX_FIELDS))

    try:
        return read() if len(encoded) < _QUICK_FORM_BYTES else await asyncio.to_thread(read)
    except ValueError:
        raise HTTPException(400, f"the fields must be UTF-8, and at most {_MAX_FIELDS}") from None
