"""The tokenizer of a fine-tuned teacher, which has been taught tags, and to copy what it cannot spell."""

import re
from functools import cache
from itertools import groupby
from pathlib import Path

from ikki.text.subwords import Tokenizer

ABILITY = "copies"  # in the manifest
UNKNOWN_MARK = "⁇"  # how the unknown piece is decoded
NEVER_KNOWN = "\U0010fffd"  # for private use
TAG = re.compile(r"</?[A-Za-z][\w:-]{0,20}/?>")


class ExtendedTokenizer(Tokenizer):
    """`a <b>word` is encoded as `a<b> word`, so that the word keeps the pieces that the teacher knows."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        tags = [piece for piece in self.pieces if TAG.fullmatch(piece) and self._spells(piece)]
        opening = "|".join(tag for tag in tags if "/" not in tag) or "(?!)"
        self._beside_a_space = re.compile(f"( ?)((?:{opening})+)( ?)")
        self._unit, self._spells_unit = re.compile("|".join([*tags, "."]), re.DOTALL), cache(self._spells)

    def _swapped(self, text: str) -> str:
        """Opening tags change sides with the space beside them."""
        return self._beside_a_space.sub(r"\3\2\1", text).strip()

    def _spells(self, text: str) -> bool:
        """False too if SentencePiece would rewrite it, as it does `10⁶` to `106`."""
        return text == " " or self._model.decode(self._model.encode(text)) == text

    def _runs(self, text: str) -> list[tuple[bool, str]]:
        """The stretches that it can and cannot spell, in turn."""
        runs = groupby(self._unit.findall(self._swapped(f" {text}")), self._spells_unit)
        return [(known, "".join(run)) for known, run in runs]

    def encode(self, text: str) -> list[int]:
        return super().encode("".join(run if known else NEVER_KNOWN for known, run in self._runs(text)))

    def decode(self, ids: list[int]) -> str:
        return self._swapped(super().decode(ids))

    def with_copies(self, translation: str, source: str) -> str:
        """Unknown pieces take the source's unknown characters in order, much as in Luong et al. (2015)."""
        if UNKNOWN_MARK not in translation:
            return translation
        unknown = (run for known, run in self._runs(source) if not known)
        return re.sub(UNKNOWN_MARK, lambda mark: next(unknown, mark[0]), translation)
