"""What `ikki bench` leaves out: start-up, a second core, and each kernel's share of the peak. Linux only.

python benchmarks/deployment.py runs/multi30k/model $IKKI_DATA/multi30k/test.en.gz
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import repeat, timeit

import cpuinfo
import numpy as np
import onnxruntime
from safetensors.numpy import load_file

from ikki import Translator
from ikki.export.graph import Graph
from ikki.runtime.engine import Ids
from ikki.runtime.library import chosen_kernel, kernels
from ikki.runtime.manifest import read_manifest
from ikki.runtime.modes import open_mode
from ikki.text.lines import read_lines

_ROUNDS = 9
_BULK_LINES = 40_000  # enough that launching, which one core does, is a small part


def translate_command(model: Path, *options: object) -> list[str]:
    return [sys.executable, "-m", "ikki", "translate", "--model", str(model), *map(str, options)]


def start(model: Path, sentence: str) -> tuple[float, float]:
    """Seconds from launching `ikki translate` to its first line, and its peak megabytes."""
    started, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(translate_command(model), stdin=pipe, stdout=pipe, bufsize=0) as process:
        process.stdin.write(f"{sentence}\n".encode())
        if not process.stdout.readline():
            sys.exit("ikki translate failed")
        seconds = time.perf_counter() - started
        status = Path(f"/proc/{process.pid}/status").read_text()
    return seconds, int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def by_turns(*jobs: Callable[[], object], rounds: int = _ROUNDS) -> list[float]:
    """Each job's median seconds. Taking turns spreads drift in the machine's speed over all of them."""
    times = [[timeit(job, number=1) for job in jobs] for _ in range(rounds)]
    return [median(seconds) for seconds in zip(*times, strict=True)]


def text_handling_share(model: Path, sentences: list[str]) -> float:
    """The part of one sentence's time that raw mode saves. The two take turns at each sentence."""
    translators = [Translator(model, threads=1, raw=raw) for raw in (False, True)]
    rounds = [by_turns(*(partial(each.translate, [line]) for each in translators)) for line in sentences]
    whole, raw = map(sum, zip(*rounds, strict=True))
    return 1 - raw / whole


def command_seconds(model: Path, sentences: list[str]) -> list[float]:
    """`ikki translate` from launch to exit, on one thread and on two."""
    with TemporaryDirectory() as folder:
        given = Path(folder, "in.txt")
        given.write_text("".join(f"{line}\n" for line in islice(cycle(sentences), _BULK_LINES)), "utf-8")
        run = partial(subprocess.run, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        return by_turns(
            *(partial(run, translate_command(model, given, "--threads", n)) for n in (1, 2)), rounds=3
        )


def peak_operations_a_second() -> float:
    """The best rate of ONNX Runtime's int8 product on one thread, over sizes from cache-bound to large."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Both inputs are constants, which the optimiser would multiply once and for all.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    rates = []
    for rows, width in (256, 256), (256, 512), (512, 1_024), (1_024, 2_048):
        graph = Graph()
        product = graph("MatMulInteger", np.ones((rows, width), np.uint8), np.ones((width, width), np.int8))
        corner = graph("ArgMax", graph("Slice", product, np.array([0, 0]), np.array([1, 1])))
        session = onnxruntime.InferenceSession(graph.serialise(corner, ["rows", "columns"]), options)
        rates.append(2 * rows * width**2 / min(repeat(partial(session.run, None, {}), number=1, repeat=30)))
    return max(rates)


def int8_operations(path: Path, shape: dict[str, int], sources: list[Ids], targets: list[Ids]) -> int:
    """Multiplications and additions in the matrix products, with no padding.

    The tail of an adaptive softmax counts once for each rare piece that is written, which is a lower bound.
    """
    tensors = load_file(path)
    rare = set(tensors["output_pieces"][shape["common_pieces"] :].tolist())
    source_rows = sum(len(ids) + 1 for ids in sources)
    decoder_rows = source_rows * shape["frames_per_piece"] or sum(len(ids) + 1 for ids in targets)

    def rows(name: str) -> int:
        if name.startswith(("encoder", "ordering", "expand")) or "source_key_value" in name:
            return source_rows
        return sum(piece in rare for ids in targets for piece in ids) if "rare" in name else decoder_rows

    matrices = (name for name in tensors if name.endswith(".weight") and name != "embedding.weight")
    return sum(2 * rows(name) * tensors[name].size for name in matrices)


def report_engine(model: Path, sentences: list[str]) -> None:
    manifest, best = read_manifest(model), chosen_kernel()
    system = manifest.systems["student"]
    if system.engine != "native":
        return
    tokenizer = system.open_tokenizers(model)[0]
    sources = list(map(tokenizer.encode, sentences))
    jobs = {}
    for name, threads in (*((name, 1) for name in kernels()), (best, 2)):
        os.environ["IKKI_KERNEL"] = name
        jobs[name, threads] = partial(
            open_mode(model, manifest, tokenizer, "student", threads, 1, None, "cpu").translate, sources
        )
    seconds, targets = dict(zip(jobs, by_turns(*jobs.values()), strict=True)), jobs[best, 1]()
    print(f"the engine alone on two cores: {seconds[best, 1] / seconds[best, 2]:.2f} times one")
    operations = int8_operations(model / system.path, system.options["shape"], sources, targets)
    peak = peak_operations_a_second()
    print(f"int8 operations: {operations / len(sources) / 1e6:.1f} million a sentence")
    print(f"the peak: {peak / 1e9:.0f} billion a second")
    for name in kernels():
        differing = sum(ours != theirs for ours, theirs in zip(jobs[name, 1](), targets, strict=True))
        each, share = seconds[name, 1] / len(sources), operations / seconds[name, 1] / peak
        print(f"{name}: {1e6 * each:.0f} µs a sentence, {share:.0%} of the peak; {differing} lines differ")


def main(model: Path, source: Path) -> None:
    sentences = list(filter(str.strip, read_lines(source)))
    print(cpuinfo.get_cpu_info()["brand_raw"])
    seconds, megabytes = zip(*(start(model, sentences[0]) for _ in range(_ROUNDS)), strict=True)
    print(f"first translation: {median(seconds):.3f} s, {max(megabytes):.0f} MB")
    print(f"text handling: {text_handling_share(model, sentences):.1%} of one sentence's time")
    one, two = command_seconds(model, sentences)
    print(f"ikki translate, {_BULK_LINES:,} lines: {one:.1f} s; on two cores, {one / two:.2f} times as fast")
    report_engine(model, sentences)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
