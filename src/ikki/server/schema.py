"""The answers' shapes, and the OpenAPI schema."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from pydantic.alias_generators import to_camel
from starlette.routing import Route

from ikki.server.fields import Keyed, Upload
from ikki.server.tasks import MAX_LISTED
from ikki.text.languages import base_language
from ikki.text.segments import Author

_EXAMPLES = {
    "en": "The dog sees the cat.",
    "de": "Der Hund sieht die Katze.",
    "ja": "今日はとても暑いですね。",
}
_ERRORS = {
    400: "A bad request",
    403: "A bad key, or an origin that is not allowed",
    429: "Too much is waiting",
}


class _Answer(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", defer_build=True)


class Error(_Answer):
    error: str


class Detection(_Answer):
    confidence: int = Field(ge=0, le=100)
    language: str


class NearMatch(_Answer):
    source: str
    target: str
    score: int = Field(description="From 70 to 99")


class Details(_Answer):
    source: str
    text: str
    origin: Author
    confidence: float = Field(description="From 0 to 1")
    unsure: bool = Field(description="Whether it is as unsure as the least sure fifth of the dev sentences")
    reasons: list[str] = Field(description="Why a person should review it")
    near_match: NearMatch | None = Field(description="The memory's closest unit")


class Translated(_Answer):
    translated_text: str | list[str]
    detected_language: Detection | list[Detection] | None = Field(None, description="Only for auto")
    alternatives: list[Any] | None = Field(None, description="Only if asked for")
    details: list[Details] | list[list[Details]] | None = Field(
        None, description="Only if asked for: one for each line, or HTML segment, that is not blank"
    )


class Summary(_Answer):
    segments: int
    from_memory: int
    marked: int
    review: list[Details] = Field(description=f"The first {MAX_LISTED} of the marked segments")


class TranslatedFile(_Answer):
    translated_file_url: str
    details: Summary | None = Field(None, description="Only if asked for")


class Progress(_Answer):
    sentences: int


class Named(_Answer):
    code: str
    name: str


class Language(Named):
    targets: list[str]


class Settings(_Answer):
    api_keys: bool
    key_required: bool
    char_limit: int
    byte_limit: int
    files_translation: bool
    supported_files_format: list[str]
    frontend_timeout: int
    suggestions: bool
    language: dict[Literal["source", "target"], Named]


class Health(_Answer):
    status: Literal["ok"]


class Operation(NamedTuple):
    route: Route
    answer: Any  # a type, the media type of an answer that is not JSON, or None if it always refuses
    fields: type[Keyed] | None = None


def _json(kind: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    schema = TypeAdapter(kind).json_schema(ref_template="#/components/schemas/{model}")
    definitions |= schema.pop("$defs", {})
    return {"application/json": {"schema": schema}}


def _body(fields: type[Keyed], example: dict[str, str]) -> dict[str, Any]:
    schema = fields.model_json_schema()
    own = {name: value for name, value in example.items() if name in schema["properties"]}
    for name, property_ in schema["properties"].items():  # or a viewer fills a form's fields with "string"
        property_["examples"] = [own.get(name, property_.get("default", ""))]
    if fields is Upload:
        return {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
    forms = "application/json", "application/x-www-form-urlencoded"
    return {"required": True, "content": {form: {"schema": schema, "example": own} for form in forms}}


def openapi(operations: Sequence[Operation], source: str, target: str) -> dict[str, Any]:
    """Its examples are in the languages that are given, so that they run."""
    example = {"q": _EXAMPLES.get(base_language(source), "Hello"), "source": source, "target": target}
    paths: dict[str, Any] = {}
    definitions: dict[str, Any] = {}
    for route, answer, fields in operations:
        methods = route.methods or set()
        errors = _ERRORS if fields else {} if answer else {403: "Always"}
        errors = errors | ({404: "It has expired"} if "name" in route.param_convertors else {})
        responses = {
            str(status): {"description": why, "content": _json(Error, definitions)}
            for status, why in errors.items()
        }
        if answer:
            content = {answer: {}} if isinstance(answer, str) else _json(answer, definitions)
            responses = {"200": {"description": "The answer", "content": content}} | responses
        described: dict[str, Any] = {"operationId": route.name, "summary": route.endpoint.__doc__}
        described["responses"] = responses
        described["parameters"] = [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in route.param_convertors
        ]
        if fields:
            described["requestBody"] = _body(fields, example)
        paths[route.path] = {"get" if "GET" in methods else "post": described}
    summary = "LibreTranslate's API. Fields may come as JSON, as a form or in the query string."
    return {
        "openapi": "3.1.0",
        "info": {"title": "ikki", "summary": summary, "version": version("ikki")},
        "servers": [{"url": "."}],
        "paths": paths,
        "components": {"schemas": definitions},
    }
