"""The text to pre-train on: for each language, its monolingual lines and its side of the parallel text.

Files are named by language and hold the same bytes in either direction, so both share the later stages.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from ikki.corpus.cleaning import Cleaner, tidy_either_way
from ikki.corpus.sentences import writing_sentences
from ikki.corpus.sources import MonolingualEntry, ParallelEntry
from ikki.errors import IkkiError
from ikki.files import replacing
from ikki.japanese.analysis import Analysis
from ikki.pipeline.stage import Input, Stage, Summary
from ikki.pipeline.stages.clean import BYTES_IN_A_PIECE, describe
from ikki.recipe.schema import Recipe


class Gather(Stage):
    name = "gather"
    version, quick = 3, True
    cleaned = Input("clean", "dev.", "test.")

    def settings(self) -> Summary:
        texts = _parallel(self.recipe), *_monolingual(self.recipe)
        files = [[entry.fingerprint() for entry in entries] for entries in texts]
        return {"languages": self.recipe.tags, "encoding": self.recipe.data.encoding, "files": files}

    def build(self, folder: Path) -> Summary:
        evaluation = [pair for at in ("dev", "test") for pair in zip(*self.cleaned.split(at), strict=True)]
        lines, characters = {}, set[str]()
        for language in sorted(set(self.recipe.languages)):
            cleaner, counts = Cleaner(evaluation), Counter[str]()
            with (
                replacing(folder / f"{language}.txt") as temporary,
                temporary.open("w", encoding="utf-8", newline="\n") as text,
                writing_sentences(folder / f"{language}.marks") as write_marks,  # empty unless annotated
            ):
                for sentence in _sentences(self.recipe, language):
                    if cleaner.keeps((sentence.text,), counts):
                        text.write(sentence.text + "\n")
                        write_marks(sentence.marks)
                        characters.update(sentence.text)
            if not counts["kept"]:
                raise IkkiError(f"there is no {language} text to pre-train on; see the recipe's [data]")
            lines[language] = dict(counts)
        size = sum(path.stat().st_size for path in folder.glob("*.txt"))
        return {"lines": lines, "characters": len(characters), "bytes": size}

    def facts(self, summary: Summary) -> Summary:
        return {"characters": summary["characters"], "pretraining": summary["bytes"] // BYTES_IN_A_PIECE + 1}

    def messages(self, summary: Summary) -> Iterator[str]:
        return (f"{name}: {describe(lines)}" for name, lines in summary["lines"].items() if describe(lines))


def _parallel(recipe: Recipe) -> list[ParallelEntry]:
    return recipe.data.train if recipe.pretrain.pairs is None else recipe.pretrain.pairs


def _monolingual(recipe: Recipe) -> tuple[list[MonolingualEntry], list[MonolingualEntry]]:
    return recipe.data.mono_source, recipe.data.mono_target


def _sentences(recipe: Recipe, language: str) -> Iterator[Analysis]:
    encoding = recipe.data.encoding
    for side, entries in enumerate(_monolingual(recipe)):
        if recipe.languages[side] == language:
            mono = chain.from_iterable(
                entry.read(recipe.tags[side], encoding, side == 0) for entry in entries
            )
            pairs = (pair for entry in _parallel(recipe) for pair in entry.read(recipe.tags, encoding))
            for sentence in chain(mono, (Analysis(pair[side], []) for pair in pairs)):
                # Normalising could change the number of characters, which the marks must match.
                yield sentence.tidied() if sentence.marks else Analysis(tidy_either_way(sentence.text), [])
