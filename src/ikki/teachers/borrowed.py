"""A teacher that ikki did not train: a Hugging Face model, or a CTranslate2 folder."""

import re
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, ValidationInfo

from ikki.corpus.locations import locate
from ikki.files import files_under, sha256
from ikki.runtime.manifest import System
from ikki.teachers import converting
from ikki.teachers.kind import FOLDER, Teacher
from ikki.text import extended

_MAX_SOURCE_PIECES = 160  # so that the longest output fits the 512 positions of OPUS-MT


def _folder_or_hub_id(written: str, info: ValidationInfo) -> Path | str:
    path = locate(Path(written), info)
    if not path.is_dir() and not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", written):
        raise ValueError(f"there is no folder {path}")
    return path if path.is_dir() else written


class Borrowed(Teacher):
    model: Annotated[str, AfterValidator(_folder_or_hub_id)]
    fine_tune: bool = False
    revision: str | None = None
    prefix: str | None = None
    source_code: str | None = None
    target_code: str | None = None

    @property
    def _found(self) -> tuple[Path, dict[str, str | None]]:
        """Its folder, and its origin."""
        if isinstance(self.model, Path):
            given, name, revision = self.model, self.model.resolve().name, self.revision
        else:
            given = converting.download(self.model, self.revision)
            name, revision = self.model, given.name
        return given, {"name": name, "revision": revision, "licence": converting.licence(given)}

    @property
    def folder(self) -> Path:
        return self._found[0]

    def framing(self, folder: Path, tags: tuple[str, str]) -> dict[str, list[str]]:
        """`folder` holds the vocabulary."""
        codes = [self.source_code, self.target_code]
        return converting.framing(self.folder, folder, tags, self.prefix, codes)

    def identity(self) -> dict[str, Any]:
        given, origin = self._found
        files = sorted({*filter(Path.is_file, given.iterdir()), *converting.tokenizer_files(given)})
        task = [self.prefix, self.source_code, self.target_code]
        return {"files": {path.name: sha256(path) for path in files}, "origin": origin, "task": task}

    def convert(
        self, folder: Path, tags: tuple[str, str], tuned: converting.Tuned | None = None
    ) -> dict[str, Any]:
        (given, origin), model = self._found, folder / FOLDER
        tokenizers = dict(zip(("source", "target"), converting.tokenizer_files(given), strict=True))
        shutil.rmtree(model, ignore_errors=True)
        converting.convert(given, model, tuned)
        for path in set(tokenizers.values()):
            shutil.copyfile(tuned.tokenizers / path.name if tuned else path, model / path.name)
        system = System(
            kind="autoregressive",
            engine="ctranslate2",
            path=FOLDER,
            files=[f"{FOLDER}/{name}" for name in files_under(model)],
            tokenizers={side: f"{FOLDER}/{path.name}" for side, path in tokenizers.items()},
            abilities=["translate", "beam", *([extended.ABILITY] if tuned else [])],
            max_source_pieces=_MAX_SOURCE_PIECES,
            options=self.framing(model, tags),
        )
        return {"system": asdict(system), "origin": origin} | ({"languages": tags} if tuned else {})
