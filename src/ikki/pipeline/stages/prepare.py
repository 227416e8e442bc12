"""Tidy text to memory-mapped piece ids, less the lines whose length in pieces rules them out."""

import logging
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from ikki.corpus.batches import Pairs
from ikki.corpus.cleaning import piece_fault
from ikki.corpus.sentences import writing_sentences
from ikki.errors import IkkiError
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.stages.clean import describe
from ikki.pipeline.store import Output, Store, Summary
from ikki.text.lines import read_lines

_FILES = {
    "train": ["train.source", "train.target"],
    "dev": ["dev.source", "dev.target"],
    "mono_source": ["mono_source"],
    "distilled": ["distilled.source", "distilled.target"],
}

logger = logging.getLogger(__name__)


def run(recipe: Recipe, store: Store, cleaned: Output, tokenizer_output: Output) -> Output:
    data = recipe.data

    def build(folder: Path) -> Summary:
        tokenizer = tokenizer_stage.load(tokenizer_output)
        lines = {}
        for split, names in _FILES.items():
            counts = Counter(cleaned.summary["lines"][split] | {"kept": 0})
            # Dev pairs are not judged on their match: dropping the hard ones would flatter the score.
            max_ratio = data.max_pieces if split == "dev" else data.max_length_ratio
            with ExitStack() as stack:
                writers = [stack.enter_context(writing_sentences(folder / name)) for name in names]
                for row in zip(*(read_lines(cleaned.folder / f"{name}.txt") for name in names), strict=True):
                    sides = list(map(tokenizer.encode, row))
                    fault = piece_fault(len(sides[0]), len(sides[-1]), data.max_pieces, max_ratio)
                    if not all(sides):
                        fault = "empty"
                    counts[fault or "kept"] += 1
                    if fault is None:
                        for write, ids in zip(writers, sides, strict=True):
                            write(ids)
            if split in ("train", "dev") and not counts["kept"]:
                raise IkkiError(
                    f"no {split} pairs are left: {describe(counts)}. "
                    "See data.max_pieces and data.max_length_ratio"
                )
            lines[split] = dict(counts)
        return {"lines": lines, "train_pieces": Pairs.open(folder, "train").pieces()}

    identity = {
        "text": cleaned.fingerprint("train.", "dev.", "mono_", "distilled."),
        "dropped": cleaned.summary["lines"],
        "tokenizer": tokenizer_output.fingerprint(),
        **data.model_dump(include={"max_pieces", "max_length_ratio"}),
    }
    output = store.obtain("prepare", identity, build)
    for split, counts in output.summary["lines"].items():
        if any(counts.values()):
            logger.info("prepare: %s: %s", split, describe(counts))
    return output
