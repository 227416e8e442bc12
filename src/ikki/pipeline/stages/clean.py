"""Raw corpora to tidy UTF-8 text, one file for each split and side."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

from ikki.corpus.cleaning import Cleaner, Pair, hold_out, tidy_pair
from ikki.corpus.sources import ParallelEntry
from ikki.errors import IkkiError
from ikki.files import replacing
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.store import Output, Store, Summary
from ikki.text.languages import script_share
from ikki.text.lines import read_lines
from ikki.text.subwords import normalise_source

_HELD_OUT_PAIRS = 1_000

logger = logging.getLogger(__name__)


def run(recipe: Recipe, store: Store) -> Output:
    data = recipe.data
    for entry in filter(None, [*data.train, data.dev, data.test]):
        _warn_if_swapped(recipe, entry)
    entries: dict[str, Sequence[ParallelEntry | None]] = {
        "train": data.train,
        "dev": [data.dev],
        "test": [data.test],
    }
    identity = {
        "languages": recipe.languages,
        "encoding": data.encoding,
        **{split: [entry.fingerprint() for entry in listed if entry] for split, listed in entries.items()},
        "mono_source": [entry.fingerprint() for entry in data.mono_source],
    }
    return store.obtain("clean", identity, lambda folder: _clean(recipe, folder))


def _read(recipe: Recipe, entries: Iterable[ParallelEntry]) -> Iterator[Pair]:
    return chain.from_iterable(entry.read(recipe.languages, recipe.data.encoding) for entry in entries)


def _warn_if_swapped(recipe: Recipe, entry: ParallelEntry) -> None:
    sample = list(islice(_read(recipe, [entry]), 200))
    sources, targets = [pair[0] for pair in sample], [pair[1] for pair in sample]
    as_given = script_share(sources, recipe.source) + script_share(targets, recipe.target)
    swapped = script_share(sources, recipe.target) + script_share(targets, recipe.source)
    if swapped > as_given + 0.5:
        logger.warning(
            "source and target look swapped in %s: the source is in the script of %s, "
            "and the target in that of %s",
            entry.name,
            recipe.target,
            recipe.source,
        )


def _evaluation_pairs(recipe: Recipe, entry: ParallelEntry, counts: Counter[str]) -> list[Pair]:
    pairs = list(map(tidy_pair, _read(recipe, [entry])))
    kept = list(filter(all, pairs))
    if not kept:
        raise IkkiError(f"no line of {entry.name} has text on both sides")
    counts.update(kept=len(kept), empty=len(pairs) - len(kept))
    return kept


def _write(folder: Path, names: list[str], rows: Iterable[tuple[str, ...]]) -> int:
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


def _clean(recipe: Recipe, folder: Path) -> Summary:
    data = recipe.data
    counts: dict[str, Counter[str]] = {name: Counter() for name in ("train", "dev", "test", "mono_source")}
    test = _evaluation_pairs(recipe, data.test, counts["test"]) if data.test else []
    if data.dev:
        dev = _evaluation_pairs(recipe, data.dev, counts["dev"])
    else:
        dev = hold_out(Cleaner(test).pairs(_read(recipe, data.train), Counter()), _HELD_OUT_PAIRS)
        counts["dev"]["kept"] = len(dev)
        logger.info("clean: the recipe has no data.dev, so %d training pairs are held out", len(dev))
    _write(folder, ["dev.source", "dev.target"], dev)
    _write(folder, ["test.source", "test.target"], test)

    cleaner = Cleaner(dev + test)
    train = cleaner.pairs(_read(recipe, data.train), counts["train"])
    characters = _write(folder, ["train.source", "train.target"], train)
    if not counts["train"]["kept"]:
        raise IkkiError(f"no training pairs are left after cleaning: {describe(counts['train'])}")
    mono = (normalise_source(line) for entry in data.mono_source for line in entry.read(data.encoding))
    _write(folder, ["mono_source"], zip(cleaner.lines(mono, counts["mono_source"])))
    return {"lines": {name: dict(+counted) for name, counted in counts.items()}, "characters": characters}


def read_split(cleaned: Output, split: str) -> tuple[list[str], list[str]]:
    """The sources and the references of dev or test."""
    sources, references = (
        read_lines(cleaned.folder / f"{split}.{side}.txt") for side in ("source", "target")
    )
    return list(sources), list(references)


def describe(counts: dict[str, int]) -> str:
    """As in `980 kept, 20 too long`."""
    return ", ".join(
        f"{count:,} {reason.replace('_', ' ')}" for reason, count in Counter(counts).most_common() if count
    )
