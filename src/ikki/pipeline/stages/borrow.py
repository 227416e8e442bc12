"""The `convert` stage of a run whose teacher is given."""

import logging
import shutil
from dataclasses import asdict
from pathlib import Path

from ikki.export import borrowing
from ikki.files import files_under, sha256
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages.convert import FOLDER
from ikki.pipeline.store import Output, Store, Summary
from ikki.runtime.manifest import System

_MAX_SOURCE_PIECES = 160  # so that the longest output fits the 512 positions of OPUS-MT

logger = logging.getLogger(__name__)


def run(recipe: Recipe, store: Store) -> Output:
    teacher = recipe.teacher
    if isinstance(teacher.model, Path):
        given, name, revision = teacher.model, teacher.model.resolve().name, teacher.revision
    else:
        given, name = borrowing.download(str(teacher.model), teacher.revision), str(teacher.model)
        revision = given.name
    tokenizers = dict(zip(("source", "target"), borrowing.tokenizer_files(given), strict=True))
    origin = {"name": name, "revision": revision, "licence": borrowing.licence(given)}
    codes = [teacher.source_code, teacher.target_code]

    def build(folder: Path) -> Summary:
        model = folder / FOLDER
        shutil.rmtree(model, ignore_errors=True)
        borrowing.convert(given, model)
        options = borrowing.framing(given, model, recipe.tags, teacher.prefix, codes)
        for path in set(tokenizers.values()):
            shutil.copyfile(path, model / path.name)
        system = System(
            kind="autoregressive",
            engine="ctranslate2",
            path=FOLDER,
            files=[f"{FOLDER}/{name}" for name in files_under(model)],
            tokenizers={side: f"{FOLDER}/{path.name}" for side, path in tokenizers.items()},
            abilities=["translate", "beam"],
            max_source_pieces=_MAX_SOURCE_PIECES,
            options=options,
        )
        return {"system": asdict(system), "origin": origin}

    files = sorted({*filter(Path.is_file, given.iterdir()), *tokenizers.values()})
    identity = {
        "files": {path.name: sha256(path) for path in files},
        "origin": origin,
        "version": 2,
        "task": [recipe.tags, teacher.prefix, codes],
    }
    output = store.obtain("convert", identity, build)
    logger.info("convert: the teacher is %s, with the licence %s", name, origin["licence"] or "not stated")
    return output
