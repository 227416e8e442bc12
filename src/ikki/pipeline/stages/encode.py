"""The gathered text as piece ids, encoded as it will be when translating, with bunsetsu moved to fit."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ikki.corpus.sentences import writing_sentences
from ikki.errors import IkkiError
from ikki.japanese.analysis import Analysis, edges, snap
from ikki.pipeline.stage import Input, OptionalInput, Stage, Summary
from ikki.pipeline.stages.bunsetsu import read_analysed
from ikki.pipeline.stages.clean import describe


class Encode(Stage):
    name, quick = "encode", True
    gathered, analysed, pieces = Input("gather"), OptionalInput("bunsetsu"), Input("tokenizer")

    def settings(self) -> Summary:
        return {"max_pieces": self.recipe.data.max_pieces}

    def build(self, folder: Path) -> Summary:
        gathered, analysed, tokenizer = self.gathered, self.analysed, self.pieces.tokenizer()
        lines, totals = {}, Counter(pieces=0, boundaries=0, moved_boundaries=0)
        for language in gathered.summary["lines"]:
            plain = (Analysis(line, []) for line in gathered.lines(language))
            counts = Counter(kept=0, too_long=0)
            with (
                writing_sentences(folder / language) as write,
                writing_sentences(folder / f"{language}.marks") as write_marks,
            ):
                for sentence in read_analysed(gathered, analysed) if language == "ja" and analysed else plain:
                    ids = tokenizer.encode(sentence.text)
                    if not 0 < len(ids) <= self.recipe.data.max_pieces:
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

    def facts(self, summary: Summary) -> Summary:
        return {"pretraining": summary["pieces"]}

    def messages(self, summary: Summary) -> Iterator[str]:
        yield from (f"{language}: {describe(counts)}" for language, counts in summary["lines"].items())
        if total := summary["boundaries"]:
            yield f"{summary['moved_boundaries']:,} of {total:,} bunsetsu boundaries moved to a piece's edge"
