"""The teacher's greedy translations of the source text, which are all that the student learns from."""

import logging
from collections import Counter
from pathlib import Path

import numpy as np

from ikki.corpus.sentences import Sentences, writing_sentences
from ikki.errors import IkkiError
from ikki.pipeline.recipe import Recipe
from ikki.pipeline.stages import convert
from ikki.pipeline.stages import tokenizer as tokenizer_stage
from ikki.pipeline.stages.clean import describe
from ikki.pipeline.store import WORK, Output, Store, Summary
from ikki.progress import progress_bar
from ikki.runtime.autoregressive import AutoregressiveEngine
from ikki.runtime.engine import Ids, available_cores, translate_ids
from ikki.text.pieces import output_limit

SHARD_SENTENCES = 10_000

logger = logging.getLogger(__name__)


class _Sources:
    """The parallel text's source side, then a seeded share of the monolingual text."""

    def __init__(self, folder: Path, share: float, seed: int) -> None:
        self._parallel, self._mono = Sentences(folder / "train.source"), Sentences(folder / "mono_source")
        # A prefix of one permutation, so that a larger share holds every smaller one.
        shuffled = np.random.default_rng(seed).permutation(len(self._mono))
        self.chosen = np.sort(shuffled[: round(share * len(shuffled))])

    def __len__(self) -> int:
        return len(self._parallel) + len(self.chosen)

    def shard(self, start: int) -> list[Ids]:
        split = len(self._parallel)
        indices = range(start, min(start + SHARD_SENTENCES, len(self)))
        return [
            self._parallel[index] if index < split else self._mono[self.chosen[index - split]]
            for index in indices
        ]


def run(
    recipe: Recipe, store: Store, tokenizer_output: Output, prepared: Output, converted: Output
) -> Output:
    def build(folder: Path) -> Summary:
        tokenizer, threads = (
            tokenizer_stage.load(tokenizer_output),
            recipe.hardware.threads or available_cores(),
        )
        engine = AutoregressiveEngine(converted.folder / convert.FOLDER, tokenizer, tokenizer, threads)
        sources = _Sources(prepared.folder, recipe.distil.mono_share, recipe.seed)
        shards = {start: folder / WORK / f"from-{start}" for start in range(0, len(sources), SHARD_SENTENCES)}
        missing = [start for start, stem in shards.items() if not Sentences.exist(stem)]
        logger.info("distil: %d sentences, of which %d are monolingual", len(sources), len(sources.chosen))
        with progress_bar("distil", len(sources), missing[0] if missing else len(sources)) as show:
            for start in missing:
                translations = translate_ids(engine, sources.shard(start), threads)
                with writing_sentences(shards[start]) as write:
                    for translation in translations:
                        write(translation)
                show(start + len(translations))
        return _merge(sources, shards, folder) | {"monolingual_lines": len(sources.chosen)}

    identity = {
        "text": prepared.fingerprint("train.source", "mono_source"),
        "teacher": converted.fingerprint(),
        "mono_share": recipe.distil.mono_share,
        "seed": recipe.seed,
    }
    return store.obtain("distil", identity, build)


def _merge(sources: _Sources, shards: dict[int, Path], folder: Path) -> Summary:
    lines: Counter[str] = Counter()
    pieces: Counter[str] = Counter()
    with (
        writing_sentences(folder / "train.source") as write_source,
        writing_sentences(folder / "train.target") as write_target,
    ):
        for start, stem in shards.items():
            for source, target in zip(sources.shard(start), Sentences(stem), strict=True):
                verdict = (
                    "kept"
                    if 0 < len(target) < output_limit(len(source))
                    else "looping"
                    if target
                    else "empty"
                )
                lines[verdict] += 1
                if verdict == "kept":
                    write_source(source)
                    write_target(target)
                    pieces.update(source=len(source), target=len(target))
    if not lines["kept"]:
        raise IkkiError(
            f"the teacher finished no translation ({describe(lines)}); "
            "give it more data, or raise teacher.max_steps"
        )
    logger.info("distil: %s", describe(lines))
    return {"lines": dict(lines), "pieces": dict(pieces)}
