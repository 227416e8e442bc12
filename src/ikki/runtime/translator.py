"""The public translator: text in, text out."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ikki.runtime.manifest import STARTER
from ikki.runtime.passages import PassageTranslator, Sentences
from ikki.text.spans import Passage, as_text

_LINE_BREAK = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


class Translator:
    """Translates with one mode of a model folder, or of the starter model, which is from Japanese to English.

    `mode` is "student", "teacher" or "cascade", which sends about `teacher_share` of the sentences on to the
    teacher. `threads` defaults to every core. A one-pass student takes no `beam`. With `raw`, each line goes
    to the model as it is. `glossary` names a CSV or TSV file of terms. `device` is "cpu", "cuda" or "cuda:N".
    The attributes `source` and `target` hold the language codes. It is safe to call from several threads.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        mode: str = "student",
        threads: int | None = None,
        *,
        beam: int = 1,
        teacher_share: float | None = None,
        raw: bool = False,
        glossary: str | os.PathLike[str] | None = None,
        device: str = "cpu",
    ) -> None:
        terms = None if glossary is None else Path(glossary)
        folder = STARTER if model is None else Path(model)
        self._passages = PassageTranslator(
            folder, mode, threads, beam, teacher_share, raw, terms, device=device
        )
        self.source, self.target = self._passages.source, self._passages.target

    def translate(self, lines: Iterable[str]) -> list[str]:
        """One translation for each line, in order. A blank line stays blank."""
        return [text for text, _ in translate_lines(self._passages, lines, rate=False)]

    def translate_with_confidence(self, lines: Iterable[str]) -> list[tuple[str, float]]:
        """The same translations, each with the confidence of its least sure sentence, from 0 to 1."""
        return translate_lines(self._passages, lines, rate=True)


def translate_lines(
    translator: PassageTranslator, lines: Iterable[str], rate: bool
) -> list[tuple[str, float]]:
    if isinstance(lines, str):
        raise TypeError("translate takes a list of strings; put a single one in a list")
    return [_line(translator, sentences) for sentences in translator.sentences(_passages(lines), rate)]


def _passages(lines: Iterable[str]) -> Iterator[Passage]:
    """Breaks go first, or one inside a span would come through."""
    return ([_LINE_BREAK.sub(" ", line)] for line in lines)


def _line(translator: PassageTranslator, sentences: Sentences) -> tuple[str, float]:
    return as_text(translator.join(sentences)), min([confidence for _, confidence in sentences], default=1.0)
