"""Both languages' monolingual text as piece ids, sentence by sentence, for back-translation."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from ikki.corpus.cleaning import Cleaner
from ikki.corpus.segmenting import Segmenter
from ikki.corpus.sentences import writing_sentences
from ikki.pipeline.stage import Input, Stage, Summary
from ikki.pipeline.stages.clean import describe
from ikki.text.normalising import tidy_spaces
from ikki.text.slots import TYPED, SlotTokenizer


class Monolingual(Stage):
    name = "monolingual"
    cleaned, pieces = Input("clean", "dev.", "test.", "mono_source"), Input("tokenizer")

    def settings(self) -> Summary:
        data = self.recipe.data
        files = [entry.fingerprint() for entry in data.mono_target]
        keys = data.model_dump(include={"encoding", "max_pieces", "raw"})
        return keys | {"languages": self.recipe.tags, "mono_target": files, "seed": self.recipe.seed}

    def build(self, folder: Path) -> Summary:
        recipe, dropped = self.recipe, Counter[str]()
        evaluation = [pair for at in ("dev", "test") for pair in zip(*self.cleaned.split(at), strict=True)]
        read = (entry.read(recipe.target, recipe.data.encoding, False) for entry in recipe.data.mono_target)
        lines = Cleaner(evaluation).lines((tidy_spaces(each.text) for each in chain(*read)), dropped)
        source = self._write(folder / "source", self.cleaned.lines("mono_source"), recipe.tags)
        target = self._write(folder / "target", lines, (recipe.target, recipe.source))
        return {"lines": dict(dropped), "pieces": {"source": source, "target": target}}

    def _write(self, stem: Path, lines: Iterable[str], tags: tuple[str, str]) -> int:
        """Returns the number of pieces."""
        encode, pieces = self.pieces.tokenizer().encode, 0
        if not self.recipe.data.raw:
            encode = SlotTokenizer(self.pieces.tokenizer()).encode
            examples = chain.from_iterable(map(Segmenter(tags, TYPED, self.recipe.seed), lines))
            lines = (sentence for (sentence,) in examples)
        with writing_sentences(stem) as write:
            for ids in map(encode, lines):
                if 0 < len(ids) <= self.recipe.data.max_pieces:
                    write(ids)
                    pieces += len(ids)
        return pieces

    def facts(self, summary: Summary) -> Summary:
        nothing_to_translate = {} if summary["pieces"]["target"] else {"rounds": 0}
        return {"monolingual": sum(summary["pieces"].values())} | nothing_to_translate

    def messages(self, summary: Summary) -> Iterator[str]:
        yield f"mono_target: {describe(summary['lines']) or 'no lines'}"
