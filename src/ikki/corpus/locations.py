"""Where a recipe's files are."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PlainValidator, TypeAdapter, ValidationInfo, model_validator

from ikki.settings import Settings


def locate(written: Path, info: ValidationInfo) -> Path:
    """A recipe's paths are relative to its folder, and may hold `~` and environment variables."""
    folder: Path = (info.context or {}).get("folder", Path())
    if (folder / written).exists():  # a name can hold those signs too
        return folder / written
    expanded = os.path.expandvars(written)
    path = folder / os.path.expanduser(expanded)  # noqa: PTH111  # Path's raises for an unknown user
    if not path.exists() and (unset := re.search(r"\$\{?(\w+)", expanded)):
        raise ValueError(f"the environment variable {unset[1]} is not set")
    return path


def _find_file(written: Path, info: ValidationInfo) -> Path:
    path = locate(written, info)
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path


ExistingFile = Annotated[Path, AfterValidator(_find_file)]


def file_of_run(name: str) -> AfterValidator:
    """For a key that takes a file, or the folder of the run that holds it."""

    def find(written: Path, info: ValidationInfo) -> Path:
        return _find_file(written / name if locate(written, info).is_dir() else written, info)

    return AfterValidator(find)


class Packed(Settings):
    """A corpus file that lies at a URL, in an archive, or both."""

    url: str | None = Field(default=None, pattern="^https?://")
    sha256: str | None = Field(default=None, pattern="^[0-9a-fA-F]{64}$")
    archive: ExistingFile | None = None
    member: str | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.model_fields_set not in (
            {"url", "sha256"},
            {"url", "sha256", "member"},
            {"archive", "member"},
        ):
            raise ValueError(
                "give `url` and `sha256`, with a `member` if it is an archive; or `archive` and `member`"
            )
        return self


def _path_or_packed(written: Any, info: ValidationInfo) -> Path | Packed:
    if isinstance(written, str) and re.match("https?://", written):
        raise ValueError('a URL needs its checksum, as in { url = "...", sha256 = "..." }')
    if isinstance(written, dict):
        return Packed.model_validate(written, context=info.context)
    return TypeAdapter(ExistingFile).validate_python(written, context=info.context)


CorpusFile = Annotated[Path | Packed, PlainValidator(_path_or_packed)]


def fetched(file: Path | Packed) -> Path:
    """Nothing is downloaded or unpacked until a stage asks for it here."""
    if isinstance(file, Path):
        return file
    from ikki.corpus.fetching import download, extract

    path = file.archive or download(str(file.url), str(file.sha256))
    return extract(path, file.member) if file.member else path
