"""Tidy text to memory-mapped piece ids, less the lines whose length in pieces rules them out."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from ikki.corpus.batches import Pairs
from ikki.corpus.cleaning import piece_fault
from ikki.corpus.sentences import writing_sentences
from ikki.errors import IkkiError
from ikki.pipeline.stage import Input, Stage, Summary
from ikki.pipeline.stages.clean import describe

_FILES = {
    "train": ["train.source", "train.target"],
    "dev": ["dev.source", "dev.target"],
    "mono_source": ["mono_source"],
    "distilled": ["distilled.source", "distilled.target"],
}


class Prepare(Stage):
    name, provides = "prepare", ("parallel", "taught")
    quick = True
    text, pieces = Input("text", "train.", "dev.", "mono_", "distilled."), Input("tokenizer")

    def settings(self) -> Summary:
        limits = self.recipe.data.model_dump(include={"max_pieces", "max_length_ratio"})
        return limits | {"dropped": self.text.summary["lines"]}

    def build(self, folder: Path) -> Summary:
        data, tokenizer, lines = self.recipe.data, self.pieces.tokenizer(), {}
        for split, names in _FILES.items():
            counts = Counter(self.text.summary["lines"][split] | {"kept": 0})
            # Dev pairs are not judged on their match: dropping the hard ones would flatter the score.
            max_ratio = data.max_pieces if split == "dev" else data.max_length_ratio
            with ExitStack() as stack:
                writers = [stack.enter_context(writing_sentences(folder / name)) for name in names]
                for row in zip(*map(self.text.lines, names), strict=True):
                    sides = list(map(tokenizer.encode, row))
                    fault = piece_fault(len(sides[0]), len(sides[-1]), data.max_pieces, max_ratio)
                    if not all(sides):
                        fault = "empty"
                    counts[fault or "kept"] += 1
                    if fault is None:
                        for write, ids in zip(writers, sides, strict=True):
                            write(ids)
            if split in ("train", "dev") and not counts["kept"]:
                advice = "See data.max_pieces and data.max_length_ratio"
                raise IkkiError(f"no {split} pairs are left: {describe(counts)}. {advice}")
            lines[split] = dict(counts)
        return {"lines": lines, "train_pieces": Pairs.open(folder, "train").pieces()}

    def facts(self, summary: Summary) -> Summary:
        pieces = summary["train_pieces"]["target"]
        return {"pieces": pieces} if self.recipe.trains_teacher else {"pieces": pieces, "distilled": pieces}

    def messages(self, summary: Summary) -> Iterator[str]:
        return (f"{name}: {describe(lines)}" for name, lines in summary["lines"].items() if describe(lines))
