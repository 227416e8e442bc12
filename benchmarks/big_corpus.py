"""Time and memory to prepare generated pairs, and to draw one shuffled epoch of batches from them.

python benchmarks/big_corpus.py 500000 5000000
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import takewhile
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from ikki.corpus.batches import Pairs, Position
from ikki.corpus.synthetic import generate_pairs

_RECIPE = 'source = "en"\ntarget = "de"\npreset = "base"\ndata.train = { source = "en", target = "de" }\n'
_SENTENCES = 10_000


def write_corpus(folder: Path, count: int) -> None:
    """Each pair joins two sentences, so that none repeats and all are of like length."""
    sentences = generate_pairs(_SENTENCES, seed=1)
    for side, language in enumerate(["en", "de"]):
        with (folder / language).open("w", encoding="utf-8") as file:
            for number in range(count):
                turn, first = divmod(number, _SENTENCES)
                print(sentences[first][side], sentences[(first + turn) % _SENTENCES][side], file=file)
    (folder / "recipe.toml").write_text(_RECIPE)


def measure(folder: Path) -> tuple[int, float, float]:
    """Pairs batched, seconds, and peak megabytes on Linux."""
    from ikki.pipeline.run import train
    from ikki.recipe.reading import load_recipe

    started = time.perf_counter()
    prepared = train(load_recipe(folder / "recipe.toml"), folder / "run", until="prepare")["prepare"]
    stream = Pairs.open(prepared.folder, "train").stream(4_000, 1, Position())
    batched = sum(len(batch.source) for batch, _ in takewhile(lambda drawn: not drawn[1].epoch, stream))
    seconds = time.perf_counter() - started
    return batched, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def main(*counts: int) -> None:
    for count in counts:
        # A process for each size, since a peak never falls.
        with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as process:
            write_corpus(Path(folder), count)
            batched, seconds, megabytes = process.submit(measure, Path(folder)).result()
        print(f"{count:,} pairs, {batched:,} batched: {seconds:.0f} s, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
