"""The bunsetsu of the gathered Japanese, found on all cores in shards that survive an interruption."""

import multiprocessing
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

from ikki.corpus.sentences import Sentences, writing_sentences
from ikki.japanese.analysis import OPENS, Analysis
from ikki.japanese.sources import analyse, check_installed
from ikki.pipeline.stage import WORK, Input, Output, Stage, Summary
from ikki.progress import progress_bar
from ikki.runtime.engine import available_cores

SHARD_SENTENCES = 2_000


class Bunsetsu(Stage):
    name = "bunsetsu"
    gathered = Input("gather", "ja.")

    def settings(self) -> Summary:
        return {"analyser": self.recipe.pretrain.analyser}

    def build(self, folder: Path) -> Summary:
        analyser, total = self.recipe.pretrain.analyser, self.gathered.summary["lines"]["ja"]["kept"]
        check_installed(analyser)
        stems = [folder / WORK / f"from-{start}" for start in range(0, total, SHARD_SENTENCES)]
        cores = min(self.recipe.hardware.threads or available_cores(), len(stems))
        sentences = read_analysed(self.gathered, self.gathered)
        ignore_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)  # the parent answers it
        with (
            ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), ignore_ctrl_c) as pool,
            progress_bar("bunsetsu", len(stems)) as show,
        ):
            for first in range(0, len(stems), cores):  # a round at a time, so that little text is in memory
                batch = stems[first : first + cores]
                shards = [list(islice(sentences, SHARD_SENTENCES)) for _ in batch]
                list(pool.map(partial(_analyse_shard, analyser), batch, shards))
                show(first + len(batch))
        found = 0
        with writing_sentences(folder / "ja.marks") as write:
            for stem in stems:
                for marks in Sentences(stem):
                    write(marks)
                    found += sum(mark & OPENS for mark in marks)
        return {"analyser": analyser, "sentences": total, "bunsetsu": found}


def _analyse_shard(analyser: str, stem: Path, sentences: list[Analysis]) -> None:
    if not Sentences.exist(stem):
        found = analyse((sentence.text for sentence in sentences if not sentence.marks), analyser)
        with writing_sentences(stem) as write:
            for sentence in sentences:
                write(sentence.marks or next(found).marks)


def read_analysed(gathered: Output, marked: Output) -> Iterator[Analysis]:
    """The gathered Japanese, with the marks that the `marked` stage holds."""
    return map(Analysis, gathered.lines("ja"), Sentences(marked.folder / "ja.marks"))
