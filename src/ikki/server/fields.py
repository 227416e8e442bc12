"""The fields of each request, which may come as JSON, as a form or in the query string."""

import secrets
from typing import Annotated, Any, Literal, TypeVar

from fastapi import HTTPException, Request, UploadFile
from pydantic import BaseModel, BeforeValidator, Field, NonNegativeInt, ValidationError, field_validator
from pydantic_core import from_json

from ikki.server.limits import MAX_CHARACTERS, MAX_REQUEST_BYTES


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
        if (len(q) if isinstance(q, str) else sum(len(text) or 1 for text in q)) > MAX_CHARACTERS:
            raise ValueError(f"it is over the limit of {MAX_CHARACTERS:,} characters")
        return q


class Direction(Keyed):
    source: str = Field(description="A language code, or auto")
    target: str


class Translation(Text, Direction):
    format: Annotated[Literal["text", "html"], BeforeValidator(lambda name: str(name).lower() or "text")] = (
        "text"
    )
    alternatives: NonNegativeInt = Field(default=0, description="ikki has none, so their list is empty")


class Upload(Direction):
    file: UploadFile


Fields = TypeVar("Fields", bound=Keyed)


async def read_fields(request: Request, model: type[Fields], key: str | None) -> Fields:
    body: Any
    if "json" in request.headers.get("content-type", "").lower():
        try:
            body = from_json((await request.body()).removeprefix(b"\xef\xbb\xbf") or b"{}")
        except ValueError as error:
            raise HTTPException(400, f"the body is not JSON: {error}") from None
        if not isinstance(body, dict):
            raise HTTPException(400, "the body must be a JSON object")
    else:
        body = await request.form(max_files=1, max_part_size=MAX_REQUEST_BYTES)
    given = {name: value for name, value in {**request.query_params, **body}.items() if value is not None}
    if key and not secrets.compare_digest(str(given.get("api_key", "")).encode(), key.encode()):
        raise HTTPException(403, "the API key is missing or wrong")
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise HTTPException(400, f"{first['loc'][0]}: {first['msg'].removeprefix('Value error, ')}") from None


def described(model: type[Keyed]) -> dict[str, Any]:
    """For OpenAPI, since FastAPI itself takes a body in only one of the three ways."""
    forms = (
        ["multipart/form-data"]
        if model is Upload
        else ["application/json", "application/x-www-form-urlencoded"]
    )
    return {"requestBody": {"content": {form: {"schema": model.model_json_schema()} for form in forms}}}
