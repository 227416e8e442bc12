"""The `distil` stage of a run that trains no teacher.

It works in text, since the student's pieces are learnt from the result, and lays that out as `clean` does.
"""

import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, compress
from pathlib import Path

import numpy as np

from ikki.corpus.cleaning import Pair, translation_fault
from ikki.pipeline.presets import distil_beam
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages.clean import write_columns
from ikki.pipeline.stages.distil import check_kept, chosen_lines, faultless
from ikki.pipeline.stages.shards import teacher_on, translate_in_shards
from ikki.pipeline.store import WORK, Output, Store, Summary
from ikki.runtime.autoregressive import open_autoregressive
from ikki.runtime.manifest import System
from ikki.text.lines import read_lines
from ikki.text.normalising import tidy_spaces
from ikki.text.pieces import output_limit
from ikki.training.hardware import Hardware

Judged = tuple[Pair, str | None]  # with its fault


def run(
    recipe: Recipe, store: Store, hardware: Hardware, cleaned: Output, converted: Output | None
) -> Output:
    counts, beam = cleaned.summary["lines"], distil_beam(recipe)

    def read(name: str) -> Iterator[str]:
        return read_lines(cleaned.folder / f"{name}.txt")

    def build(folder: Path) -> Summary:
        mono_lines = counts["mono_source"].get("kept", 0)
        chosen = np.isin(np.arange(mono_lines), chosen_lines(recipe, mono_lines))
        supplied = zip(read("distilled.source"), read("distilled.target"), strict=True)
        train: Iterable[Judged] = ((pair, translation_fault(*pair)) for pair in supplied)
        dev: Iterable[Pair] = zip(read("dev.source"), read("dev.target"), strict=True)
        if converted:
            translate = _teacher(converted, hardware, beam)
            total = counts["train"].get("kept", 0) + int(chosen.sum())
            sources = lambda: chain(read("train.source"), compress(read("mono_source"), chosen))  # noqa: E731
            train = chain(translate(sources, total, folder / WORK / "train"), train)
            if not cleaned.summary["dev_has_references"]:
                judged = translate(partial(read, "dev.source"), counts["dev"]["kept"], folder / WORK / "dev")
                dev = (pair for pair, fault in judged if not fault)
        if not hardware.ranks.leads:
            return {}
        lines = Counter[str]()
        characters = write_columns(folder, ["train.source", "train.target"], faultless(train, lines))
        check_kept(lines)
        write_columns(folder, ["dev.source", "dev.target"], dev)
        write_columns(folder, ["mono_source", "distilled.source", "distilled.target"], [])
        for name in "test.source.txt", "test.target.txt":
            shutil.copyfile(cleaned.folder / name, folder / name)
        kept = {"train": dict(lines), "dev": counts["dev"], "mono_source": {}, "distilled": {}}
        return {"lines": kept, "characters": characters}

    identity = {
        "text": cleaned.fingerprint(),
        "teacher": converted and [converted.fingerprint(), converted.summary["system"]],
        "mono_share": recipe.distil.mono_share,
        "seed": recipe.seed,
    }
    if beam > 1:  # so that greedy text in earlier stores keeps its name
        identity["beam"] = beam
    return store.obtain("distil", identity, build, together=True)


def _teacher(
    converted: Output, hardware: Hardware, beam: int
) -> Callable[[Callable[[], Iterator[str]], int, Path], Iterator[Judged]]:
    system = System(**converted.summary["system"])
    source_pieces, target_pieces = system.open_tokenizers(converted.folder)
    work_on = teacher_on(hardware, partial(open_autoregressive, converted.folder, system, beam=beam))

    def judge(line: str, ids: list[int]) -> Judged:
        length, text = len(source_pieces.encode(line)), tidy_spaces(target_pieces.decode(ids))
        fault = "too_long" if length > system.max_source_pieces else "unknown_piece" if "⁇" in text else None
        return (line, text), fault or translation_fault(line, text, len(ids) < output_limit(length))

    def translate(lines: Callable[[], Iterator[str]], total: int, work: Path) -> Iterator[Judged]:
        work.mkdir(exist_ok=True)
        sources = (source_pieces.encode(line)[: system.max_source_pieces] for line in lines())
        return map(judge, lines(), translate_in_shards(sources, total, work_on, work, hardware.ranks))

    return translate
