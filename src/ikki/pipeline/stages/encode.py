"""The gathered text as piece ids, encoded as it will be when translating, with bunsetsu moved to fit."""

import logging
from collections import Counter
from pathlib import Path

from ikki.corpus.sentences import writing_sentences
from ikki.errors import IkkiError
from ikki.japanese.analysis import Analysis, edges, snap
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.stages.bunsetsu import read_analysed
from ikki.pipeline.store import Output, Store, Summary
from ikki.text.lines import read_lines

logger = logging.getLogger(__name__)


def run(
    recipe: Recipe, store: Store, gathered: Output, analysed: Output | None, tokenizer_output: Output
) -> Output:
    def build(folder: Path) -> Summary:
        tokenizer = tokenizer_stage.load(tokenizer_output)
        lines, totals = {}, Counter(pieces=0, boundaries=0, moved_boundaries=0)
        for language in gathered.summary["lines"]:
            plain = (Analysis(line, []) for line in read_lines(gathered.folder / f"{language}.txt"))
            counts = Counter(kept=0, too_long=0)
            with (
                writing_sentences(folder / language) as write,
                writing_sentences(folder / f"{language}.marks") as write_marks,
            ):
                for sentence in read_analysed(gathered, analysed) if language == "ja" and analysed else plain:
                    ids = tokenizer.encode(sentence.text)
                    if not 0 < len(ids) <= recipe.data.max_pieces:
                        counts["too_long" if ids else "empty"] += 1
                        continue
                    marks, moved = snap(sentence.marks, tokenizer.starts(ids)) if sentence.marks else ([], 0)
                    write(ids)
                    write_marks(marks)
                    counts["kept"] += 1
                    totals.update(
                        pieces=len(ids), boundaries=len(edges(sentence.marks)), moved_boundaries=moved
                    )
            if not counts["kept"]:
                raise IkkiError(f"every {language} line to pre-train on is longer than data.max_pieces")
            lines[language] = dict(counts)
        return {"lines": lines, **totals}

    identity = {
        "inputs": [output and output.fingerprint() for output in (gathered, analysed, tokenizer_output)],
        "max_pieces": recipe.data.max_pieces,
    }
    output = store.obtain("encode", identity, build)
    for language, counts in output.summary["lines"].items():
        if counts["too_long"]:
            logger.info("encode: %s: %d lines are too long to pre-train on", language, counts["too_long"])
    if boundaries := output.summary["boundaries"]:
        moved = output.summary["moved_boundaries"]
        logger.info(
            "encode: %d of %d bunsetsu boundaries (%.1f%%) moved to the edge of a piece",
            *(moved, boundaries, 100 * moved / boundaries),
        )
    return output
