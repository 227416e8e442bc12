"""GiNZA's bunsetsu: from a neural parser, so closer to the treebank and far slower than the rules."""

from collections.abc import Iterator

import ginza
import spacy

from ikki.japanese.analysis import Analysis, Word
from ikki.japanese.sudachi import chunks


class GinzaAnalyser:
    def __init__(self) -> None:
        self._parse = spacy.load("ja_ginza")

    def __call__(self, text: str) -> Analysis:
        return Analysis.of(word for chunk in chunks(text) for word in self._words(chunk))

    def _words(self, text: str) -> Iterator[Word]:
        if not text.strip():
            yield Word(text, False, False)
            return
        for token in self._parse(text):
            yield Word(token.text, ginza.bunsetu_bi_label(token) == "B", token.tag_.startswith("助詞"))
            yield Word(token.whitespace_, False, False)
