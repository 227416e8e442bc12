"""Raw corpora to tidy UTF-8 text, one file for each split and side."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

from ikki.corpus.cleaning import Cleaner, Pair, hold_out, tidy_pair
from ikki.corpus.sources import ParallelEntry
from ikki.errors import IkkiError
from ikki.files import replacing
from ikki.pipeline.stage import Stage, Summary
from ikki.recipe.schema import Recipe, listed
from ikki.text.languages import script_share
from ikki.text.normalising import normalise_source

_SPLITS = "train", "mono_source", "distilled", "dev", "test"
BYTES_IN_A_PIECE = 5  # for guesses, before there is a tokenizer
_HELD_OUT_PAIRS = 1_000

logger = logging.getLogger(__name__)


class Clean(Stage):
    name, provides = "clean", ("text",)
    version, quick = 3, True

    def settings(self) -> Summary:
        data = self.recipe.data
        entries = {name: listed(getattr(data, name) or []) for name in _SPLITS}
        files = {name: [entry.fingerprint() for entry in given] for name, given in entries.items()}
        return {"languages": self.recipe.tags, "encoding": data.encoding, **files}

    def build(self, folder: Path) -> Summary:
        recipe, data = self.recipe, self.recipe.data
        for entry in filter(None, [*data.train, *data.distilled, data.dev, data.test]):
            _warn_if_swapped(recipe, entry)
        counts = {name: Counter[str]() for name in _SPLITS}
        test = _evaluation_pairs(recipe, data.test, counts["test"]) if data.test else []
        dev = _evaluation_pairs(recipe, data.dev, counts["dev"]) if data.dev else _held_out(recipe, test)
        counts["dev"]["kept"] = len(dev)
        write_columns(folder, ["dev.source", "dev.target"], dev)
        write_columns(folder, ["test.source", "test.target"], test)

        cleaner = Cleaner(dev + test)
        train = cleaner.pairs(_read(recipe, data.train), counts["train"])
        characters = write_columns(folder, ["train.source", "train.target"], train)
        supplied = cleaner.pairs(_read(recipe, data.distilled), counts["distilled"])
        write_columns(folder, ["distilled.source", "distilled.target"], supplied)
        write_columns(
            folder, ["mono_source"], zip(cleaner.lines(_monolingual(recipe), counts["mono_source"]))
        )
        main = "train" if data.train else "distilled" if data.distilled else "mono_source"
        if not counts[main]["kept"]:
            raise IkkiError(f"nothing of data.{main} is left after cleaning: {describe(counts[main])}")
        return {
            "lines": {name: dict(+counted) for name, counted in counts.items()},
            "characters": characters,
            "line_bytes": round(sum(len(target.encode()) for _, target in dev) / max(len(dev), 1), 1) or 1,
            "dev_has_references": _dev_has_references(recipe),
        }

    def facts(self, summary: Summary) -> Summary:
        train, mono, supplied = (summary["lines"][name].get("kept", 0) for name in _SPLITS[:3])
        lines = max(train + round(self.recipe.distil.mono_share * mono) + supplied, 1)
        pairs, length = (
            train if self.recipe.trains_teacher else lines,
            summary["line_bytes"] / BYTES_IN_A_PIECE,
        )
        pieces, taught = math.ceil(pairs * length), math.ceil(lines * length)
        sizes = {"pairs": pairs, "pieces": pieces, "distilled": taught, "sources": lines}
        return sizes | {"characters": summary["characters"]}


def _read(recipe: Recipe, entries: Iterable[ParallelEntry]) -> Iterator[Pair]:
    return chain.from_iterable(entry.read(recipe.tags, recipe.data.encoding) for entry in entries)


def _warn_if_swapped(recipe: Recipe, entry: ParallelEntry) -> None:
    sample = list(islice(_read(recipe, [entry]), 200))
    sources, targets = [pair[0] for pair in sample], [pair[1] for pair in sample]
    as_given = script_share(sources, recipe.source) + script_share(targets, recipe.target)
    swapped = script_share(sources, recipe.target) + script_share(targets, recipe.source)
    if swapped > as_given + 0.5:
        scripts = f"the source is in the script of {recipe.target}, and the target in that of {recipe.source}"
        logger.warning("source and target look swapped in %s: %s", entry.name, scripts)


def _evaluation_pairs(recipe: Recipe, entry: ParallelEntry, counts: Counter[str]) -> list[Pair]:
    pairs = list(map(tidy_pair, _read(recipe, [entry])))
    kept = list(filter(all, pairs))
    if not kept:
        raise IkkiError(f"no line of {entry.name} has text on both sides")
    counts.update(kept=len(kept), empty=len(pairs) - len(kept))
    return kept


def write_columns(folder: Path, names: list[str], rows: Iterable[tuple[str, ...]]) -> int:
    """Write each column to its file, and return the number of distinct characters."""
    characters: set[str] = set()
    with ExitStack() as stack:
        paths = [stack.enter_context(replacing(folder / f"{name}.txt")) for name in names]
        files = [stack.enter_context(path.open("w", encoding="utf-8", newline="\n")) for path in paths]
        for row in rows:
            characters.update(*row)
            for file, line in zip(files, row, strict=True):
                file.write(line + "\n")
    return len(characters)


def _dev_has_references(recipe: Recipe) -> bool:
    return bool(recipe.data.dev or recipe.data.train or recipe.data.distilled)


def _monolingual(recipe: Recipe) -> Iterator[str]:
    for entry in recipe.data.mono_source:
        yield from (normalise_source(each.text) for each in entry.read(recipe.source, recipe.data.encoding))


def _held_out(recipe: Recipe, test: list[Pair]) -> list[Pair]:
    """With no pairs at all, lines stand beside themselves until the teacher has translated them."""
    pairs = _read(recipe, recipe.data.train or recipe.data.distilled)
    if not _dev_has_references(recipe):
        pairs = ((line, line) for line in _monolingual(recipe))
    dev = hold_out(Cleaner(test).pairs(pairs, Counter()), _HELD_OUT_PAIRS)
    logger.info("clean: the recipe has no data.dev, so %d training lines are held out", len(dev))
    return dev


def describe(counts: dict[str, int]) -> str:
    """As in `980 kept, 20 too long`."""
    return ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in Counter(counts).most_common() if n)
