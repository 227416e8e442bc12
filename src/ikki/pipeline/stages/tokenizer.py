"""One SentencePiece model for both languages: learnt from the run's text, or taken from an earlier run."""

import hashlib
import math
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from pathlib import Path

from ikki.errors import IkkiError
from ikki.files import replacing
from ikki.japanese.analysis import Analysis, edges
from ikki.pipeline.presets import tokenizer_settings
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages.bunsetsu import read_analysed
from ikki.pipeline.store import Output, Store, Summary
from ikki.text.lines import read_lines
from ikki.text.pieces import BLANK, control_pieces
from ikki.text.subwords import PIECE_BREAK, Tokenizer, train_tokenizer

FILE = "tokenizer.model"
_MAX_LINES = 500_000  # of each language: SentencePiece holds all its text in memory


def from_file(recipe: Recipe, store: Store, given: Path) -> Output:
    reserved = control_pieces(recipe.languages)
    if Tokenizer(given).pieces[BLANK : BLANK + len(reserved)] != reserved:
        raise IkkiError(f"{given} is not a tokenizer that ikki made for {recipe.source} and {recipe.target}")
    return from_bytes(store, given.read_bytes())


def from_bytes(store: Store, model: bytes) -> Output:
    identity = {"given": hashlib.sha256(model).hexdigest()}
    return store.obtain("tokenizer", identity, lambda folder: _save(folder, model))


def from_pairs(recipe: Recipe, store: Store, cleaned: Output) -> Output:
    pairs = cleaned.summary["lines"]["train"]["kept"]
    size = tokenizer_settings(recipe, pairs, cleaned.summary["characters"]).vocabulary_size

    def build(folder: Path) -> Summary:
        sides = (read_lines(cleaned.folder / f"train.{side}.txt") for side in ("source", "target"))
        lines = chain.from_iterable(_sample(side, pairs) for side in sides)
        return _save(folder, train_tokenizer(lines, size, recipe.languages))

    identity = {"text": cleaned.fingerprint("train."), "vocabulary_size": size, "languages": recipe.languages}
    return store.obtain("tokenizer", identity, build)


def from_gathered(recipe: Recipe, store: Store, gathered: Output, analysed: Output | None) -> Output:
    """Japanese is cut at its bunsetsu first, or many pieces would straddle two."""
    size = tokenizer_settings(recipe, None, gathered.summary["characters"]).vocabulary_size

    def lines() -> Iterator[str]:
        for language, counts in gathered.summary["lines"].items():
            if language == "ja" and analysed:
                yield from _sample(map(_cut, read_analysed(gathered, analysed)), counts["kept"])
            else:
                yield from _sample(read_lines(gathered.folder / f"{language}.txt"), counts["kept"])

    identity = {
        "text": gathered.fingerprint(),
        "bunsetsu": analysed and analysed.fingerprint(),
        "vocabulary_size": size,
    }
    return store.obtain(
        "tokenizer", identity, lambda folder: _save(folder, train_tokenizer(lines(), size, recipe.languages))
    )


def _cut(sentence: Analysis) -> str:
    places = [0, *edges(sentence.marks), len(sentence.text)]
    return PIECE_BREAK.join(sentence.text[start:stop] for start, stop in pairwise(places))


def _sample(lines: Iterator[str], total: int) -> Iterator[str]:
    return islice(lines, 0, None, math.ceil(total / _MAX_LINES))


def _save(folder: Path, model: bytes) -> Summary:
    with replacing(folder / FILE) as temporary:
        temporary.write_bytes(model)
    return {"vocabulary_size": len(Tokenizer(folder / FILE).pieces)}


def load(output: Output) -> Tokenizer:
    return Tokenizer(output.folder / FILE)
