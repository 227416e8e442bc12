"""One SentencePiece model for both languages: learnt from the parallel text, or taken from an earlier run."""

import math
from itertools import chain, islice
from pathlib import Path

from ikki.errors import IkkiError
from ikki.files import replacing, sha256
from ikki.pipeline.presets import tokenizer_settings
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.store import Output, Store, Summary
from ikki.text.lines import read_lines
from ikki.text.pieces import BLANK, control_pieces
from ikki.text.subwords import Tokenizer, train_tokenizer

FILE = "tokenizer.model"
_MAX_PAIRS = 500_000  # SentencePiece holds all its text in memory


def run(recipe: Recipe, store: Store, cleaned: Output) -> Output:
    if recipe.tokenizer.model is not None:
        given = recipe.tokenizer.model
        reserved = control_pieces(recipe.languages)
        if Tokenizer(given).pieces[BLANK : BLANK + len(reserved)] != reserved:
            raise IkkiError(
                f"{given} is not a tokenizer that ikki made for {recipe.source} and {recipe.target}"
            )
        return store.obtain(
            "tokenizer", {"given": sha256(given)}, lambda folder: _save(folder, given.read_bytes())
        )

    pairs = cleaned.summary["lines"]["train"]["kept"]
    size = tokenizer_settings(recipe, pairs, cleaned.summary["characters"]).vocabulary_size

    def build(folder: Path) -> Summary:
        sides = (read_lines(cleaned.folder / f"train.{side}.txt") for side in ("source", "target"))
        lines = chain.from_iterable(islice(side, 0, None, math.ceil(pairs / _MAX_PAIRS)) for side in sides)
        return _save(folder, train_tokenizer(lines, size, recipe.languages))

    identity = {"text": cleaned.fingerprint("train."), "vocabulary_size": size, "languages": recipe.languages}
    return store.obtain("tokenizer", identity, build)


def _save(folder: Path, model: bytes) -> Summary:
    with replacing(folder / FILE) as temporary:
        temporary.write_bytes(model)
    return {"vocabulary_size": len(Tokenizer(folder / FILE).pieces)}


def load(output: Output) -> Tokenizer:
    return Tokenizer(output.folder / FILE)
