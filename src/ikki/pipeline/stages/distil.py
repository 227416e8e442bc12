"""The teacher's translations of the source text, which are all that the student learns from."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np

from ikki.corpus.batches import write_pairs
from ikki.corpus.cleaning import translation_fault
from ikki.corpus.sentences import Indices, Sentences
from ikki.errors import IkkiError
from ikki.pipeline.presets import distil_beam
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages import convert
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.stages.clean import describe
from ikki.pipeline.stages.shards import teacher_on, translate_in_shards
from ikki.pipeline.store import WORK, Output, Store, Summary
from ikki.runtime.autoregressive import AutoregressiveEngine
from ikki.runtime.engine import Ids
from ikki.text.pieces import output_limit
from ikki.text.subwords import Tokenizer
from ikki.training.hardware import Hardware

Item = TypeVar("Item")

logger = logging.getLogger(__name__)


def chosen_lines(recipe: Recipe, lines: int) -> Indices:
    """Of the monolingual text: a prefix of one permutation, so a larger share holds every smaller one."""
    shuffled = np.random.default_rng(recipe.seed).permutation(lines)
    return np.sort(shuffled[: round(recipe.distil.mono_share * lines)])


def _own_fault(source: Ids, target: Ids) -> str | None:
    return "empty" if not target else "looping" if len(target) >= output_limit(len(source)) else None


def _supplied_fault(tokenizer: Tokenizer, source: Ids, target: Ids) -> str | None:
    return translation_fault(tokenizer.decode(source), tokenizer.decode(target))


def faultless(judged: Iterable[tuple[Item, str | None]], lines: Counter[str]) -> Iterator[Item]:
    for pair, fault in judged:
        lines[fault or "kept"] += 1
        if not fault:
            yield pair


def check_kept(lines: Counter[str]) -> None:
    if not lines["kept"]:
        raise IkkiError(
            f"the teacher finished no translation ({describe(lines)}). "
            "If ikki trained it, give it more data, or raise teacher.max_steps"
        )
    logger.info("distil: %s", describe(lines))


def run(
    recipe: Recipe,
    store: Store,
    hardware: Hardware,
    tokenizer_output: Output,
    prepared: Output,
    converted: Output,
) -> Output:
    beam = distil_beam(recipe)

    def build(folder: Path) -> Summary:
        tokenizer = tokenizer_stage.load(tokenizer_output)
        parallel, mono = (Sentences(prepared.folder / name) for name in ("train.source", "mono_source"))
        chosen, lines = chosen_lines(recipe, len(mono)), Counter[str]()
        logger.info(
            "distil: %d sentences, of which %d are monolingual", len(parallel) + len(chosen), len(chosen)
        )

        def sources() -> Iterator[Ids]:
            return chain(parallel, map(mono.__getitem__, chosen))

        engine = partial(
            AutoregressiveEngine, converted.folder / convert.FOLDER, tokenizer, tokenizer, beam=beam
        )
        translate, total = teacher_on(hardware, engine), len(parallel) + len(chosen)
        targets = translate_in_shards(sources(), total, translate, folder / WORK, hardware.ranks)
        if not hardware.ranks.leads:
            return {}
        given = (Sentences(prepared.folder / f"distilled.{side}") for side in ("source", "target"))
        judged = chain(
            ((pair, _own_fault(*pair)) for pair in zip(sources(), targets, strict=True)),
            ((pair, _supplied_fault(tokenizer, *pair)) for pair in zip(*given, strict=True)),
        )
        written = write_pairs(folder, "train", faultless(judged, lines))
        check_kept(lines)
        return {"lines": dict(lines), "pieces": written.pieces(), "monolingual_lines": len(chosen)}

    identity = {
        "text": prepared.fingerprint("train.source", "mono_source", "distilled."),
        "teacher": converted.fingerprint(),
        "mono_share": recipe.distil.mono_share,
        "seed": recipe.seed,
    }
    if beam > 1:  # so that greedy text in earlier stores keeps its name
        identity["beam"] = beam
    return store.obtain("distil", identity, build, together=True)
