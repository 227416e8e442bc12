"""The text to pre-train on: for each language, its monolingual lines and its side of the parallel text.

Files are named by language and hold the same bytes in either direction, so both share the later stages.
"""

import logging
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
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages.clean import describe, read_split
from ikki.pipeline.store import Output, Store, Summary

logger = logging.getLogger(__name__)


def run(recipe: Recipe, store: Store, cleaned: Output) -> Output:
    def build(folder: Path) -> Summary:
        evaluation = [
            pair for split in ("dev", "test") for pair in zip(*read_split(cleaned, split), strict=True)
        ]
        lines = {}
        characters: set[str] = set()
        for language in sorted(set(recipe.languages)):
            cleaner, counts = Cleaner(evaluation), Counter[str]()
            with (
                replacing(folder / f"{language}.txt") as temporary,
                temporary.open("w", encoding="utf-8", newline="\n") as text,
                writing_sentences(folder / f"{language}.marks") as write_marks,  # empty unless annotated
            ):
                for sentence in _sentences(recipe, language):
                    if cleaner.keeps((sentence.text,), counts):
                        text.write(sentence.text + "\n")
                        write_marks(sentence.marks)
                        characters.update(sentence.text)
            if not counts["kept"]:
                raise IkkiError(
                    f"there is no {language} text to pre-train on; see data.mono_source and mono_target"
                )
            lines[language] = dict(counts)
        return {"lines": lines, "characters": len(characters)}

    identity = {
        "languages": recipe.languages,
        "encoding": recipe.data.encoding,
        "pairs": [entry.fingerprint() for entry in _parallel(recipe)],
        "mono": [[entry.fingerprint() for entry in entries] for entries in _monolingual(recipe)],
        "evaluation": cleaned.fingerprint("dev.", "test."),
    }
    output = store.obtain("gather", identity, build)
    for language, counts in output.summary["lines"].items():
        logger.info("gather: %s: %s", language, describe(counts))
    return output


def _parallel(recipe: Recipe) -> list[ParallelEntry]:
    return recipe.data.train if recipe.pretrain.pairs is None else recipe.pretrain.pairs


def _monolingual(recipe: Recipe) -> tuple[list[MonolingualEntry], list[MonolingualEntry]]:
    return recipe.data.mono_source, recipe.data.mono_target


def _sentences(recipe: Recipe, language: str) -> Iterator[Analysis]:
    encoding = recipe.data.encoding
    for side, entries in enumerate(_monolingual(recipe)):
        if recipe.languages[side] == language:
            mono = (sentence for entry in entries for sentence in entry.read_annotated(encoding))
            pairs = (pair for entry in _parallel(recipe) for pair in entry.read(recipe.languages, encoding))
            for sentence in chain(mono, (Analysis(pair[side], []) for pair in pairs)):
                # Normalising could change the number of characters, which the marks must match.
                yield sentence.tidied() if sentence.marks else Analysis(tidy_either_way(sentence.text), [])
