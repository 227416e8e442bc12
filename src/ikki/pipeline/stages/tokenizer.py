"""One SentencePiece model for both languages: learnt from the run's text, or taken from an earlier run."""

import hashlib
import math
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

from ikki.errors import IkkiError
from ikki.files import replacing
from ikki.japanese.analysis import Analysis, edges
from ikki.nn.pretrained import read_pretrained
from ikki.pipeline.stage import TOKENIZER_FILE, Input, OptionalInput, Stage, Summary
from ikki.pipeline.stages.bunsetsu import read_analysed
from ikki.text.pieces import BLANK, control_pieces
from ikki.text.subwords import PIECE_BREAK, Tokenizer, train_tokenizer

_MAX_LINES = 500_000  # of each language: SentencePiece holds all its text in memory


class Given(Stage):
    name, quick = "tokenizer", True

    def settings(self) -> Summary:
        return {"given": hashlib.sha256(self._model()).hexdigest()}

    def build(self, folder: Path) -> Summary:
        return _save(folder, self._model())

    def _model(self) -> bytes:
        if self.recipe.starting_model:
            return read_pretrained(self.recipe.starting_model).tokenizer
        given, reserved = Path(str(self.recipe.tokenizer.model)), control_pieces(self.recipe.languages)
        if Tokenizer(given).pieces[BLANK : BLANK + len(reserved)] != reserved:
            languages = " and ".join(self.recipe.languages)
            raise IkkiError(f"{given} is not a tokenizer that ikki made for {languages}")
        return given.read_bytes()


class FromPairs(Stage):
    name = "tokenizer"
    text = Input("text", "train.")

    def settings(self) -> Summary:
        return self.recipe.tokenizer.model_dump() | {"languages": sorted(self.recipe.languages)}

    def build(self, folder: Path) -> Summary:
        size = self.recipe.tokenizer.vocabulary_size
        return _save(folder, train_tokenizer(self.lines(), size, self.recipe.languages))

    def lines(self) -> Iterator[str]:
        for side in "source", "target":
            yield from _sample(self.text.lines(f"train.{side}"), self.text.summary["lines"]["train"]["kept"])


class FromGathered(FromPairs):
    text, analysed = Input("gather"), OptionalInput("bunsetsu")

    def lines(self) -> Iterator[str]:
        """Japanese is cut at its bunsetsu first, or many pieces would straddle two."""
        for language, counts in self.text.summary["lines"].items():
            lines = self.text.lines(language)
            if language == "ja" and self.analysed:
                lines = map(_cut, read_analysed(self.text, self.analysed))
            yield from _sample(lines, counts["kept"])


def _cut(sentence: Analysis) -> str:
    places = [0, *edges(sentence.marks), len(sentence.text)]
    return PIECE_BREAK.join(sentence.text[start:stop] for start, stop in pairwise(places))


def _sample(lines: Iterator[str], total: int) -> Iterator[str]:
    return islice(lines, 0, None, math.ceil(total / _MAX_LINES))


def _save(folder: Path, model: bytes) -> Summary:
    with replacing(folder / TOKENIZER_FILE) as temporary:
        temporary.write_bytes(model)
    return {"vocabulary_size": len(Tokenizer(folder / TOKENIZER_FILE).pieces)}
