"""What `ikki bench` leaves out: start-up, text handling, the gain from a second core, and the use of one.

python benchmarks/deployment.py runs/multi30k/model $IKKI_DATA/multi30k/test.en.gz
"""

import json
import math
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import repeat, timeit
from typing import Any

import cpuinfo
import numpy as np
import onnxruntime

from ikki import Translator
from ikki.export.graph import Graph
from ikki.runtime.engine import translate_ids
from ikki.runtime.manifest import read_manifest
from ikki.runtime.modes import open_mode
from ikki.runtime.onnx_engines import CtcEngine, session_options
from ikki.text.lines import read_lines
from ikki.text.subwords import normalise_source

_ROUNDS = 9


def start(model: Path, sentence: str) -> tuple[float, float]:
    """Seconds from launching `ikki translate` to its first line, and its peak megabytes. Linux only."""
    command = [sys.executable, "-m", "ikki", "translate", "--model", str(model)]
    started = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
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


def second_core_gains(model: Path, sentences: list[str]) -> tuple[float, float]:
    """Text in to text out, and for the engine alone, which shows how much this machine allows."""
    manifest = read_manifest(model)
    tokenizer, _ = manifest.systems["student"].open_tokenizers(model)
    sources = [tokenizer.encode(normalise_source(sentence)) for sentence in sentences]
    jobs = [partial(Translator(model, threads=n).translate, sentences) for n in (1, 2)]
    jobs += [
        partial(open_mode(model, manifest, "student", n, 1, None, "cpu").translate, sources) for n in (1, 2)
    ]
    whole_one, whole_two, engine_one, engine_two = by_turns(*jobs, rounds=5 * _ROUNDS)
    return whole_one / whole_two, engine_one / engine_two


def peak_operations_a_second() -> float:
    """The best rate of ONNX Runtime's int8 product on one thread, over sizes from cache-bound to large."""
    rates = []
    for rows, width in (256, 256), (256, 512), (512, 1_024), (1_024, 2_048):
        graph = Graph()
        states = np.ones((rows, width), np.uint8)
        product = graph("MatMulInteger", states, np.ones((width, width), np.int8))
        options = session_options()
        # Both inputs are constants, which the optimiser would multiply once and for all.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        corner = graph("Slice", product, np.array([0, 0]), np.array([1, 1]))
        session = onnxruntime.InferenceSession(graph.serialise(graph("ArgMax", corner)), options)
        rates.append(2 * rows * width**2 / min(repeat(partial(session.run, None, {}), number=1, repeat=30)))
    return max(rates)


def kernel_calls(graph: Path, sources: list[list[int]]) -> list[dict[str, Any]]:
    """ONNX Runtime's own record of every operator that translating `sources` in bulk runs."""
    with TemporaryDirectory() as folder:
        options = session_options()
        options.enable_profiling, options.profile_file_prefix = True, f"{folder}/profile"
        session = onnxruntime.InferenceSession(str(graph), options)
        translate_ids(CtcEngine(session), sources, threads=1)
        events = json.loads(Path(session.end_profiling()).read_bytes())
    return [event for event in events if event["name"].endswith("_kernel_time")]


def operations(call: dict[str, Any]) -> Counter[str]:
    """Multiplications and additions in a call's matrix products, by number type."""
    details = call["args"]
    if details["op_name"] not in ("MatMulIntegerToFloat", "QAttention"):
        return Counter()
    (states,), (result,) = (details[f"{side}_type_shape"][0].values() for side in ("input", "output"))
    if details["op_name"] == "MatMulIntegerToFloat":
        return Counter(int8=2 * math.prod(states) * result[-1])
    _, positions, width = states
    return Counter(int8=2 * math.prod(states) * 3 * width, float32=2 * math.prod(states) * 2 * positions)


def report_arithmetic(model: Path, sentences: list[str]) -> None:
    system = read_manifest(model).systems["student"]
    if system.kind != "ctc":
        return
    tokenizer, _ = system.open_tokenizers(model)
    calls = kernel_calls(model / system.path, [tokenizer.encode(normalise_source(s)) for s in sentences])
    counted, times = sum(map(operations, calls), Counter()), Counter()
    for call in calls:
        times[call["args"]["op_name"]] += call["dur"]
    (seconds,) = by_turns(partial(Translator(model, threads=1).translate, sentences))
    rate, peak = counted["int8"] / seconds, peak_operations_a_second()
    each = ", ".join(
        f"{count / len(sentences) / 1e6:.1f} million in {kind}" for kind, count in counted.items()
    )
    print(f"operations a sentence: {each}")
    print(
        f"int8 in bulk: {rate / 1e9:.0f} billion a second, {rate / peak:.0%} of the peak of {peak / 1e9:.0f}"
    )
    print("time:", ", ".join(f"{name} {spent / times.total():.0%}" for name, spent in times.most_common(6)))


def main(model: Path, source: Path) -> None:
    sentences = list(filter(str.strip, read_lines(source)))
    print(cpuinfo.get_cpu_info()["brand_raw"])
    seconds, megabytes = zip(*(start(model, sentences[0]) for _ in range(_ROUNDS)), strict=True)
    print(f"first translation: {median(seconds):.2f} s, {max(megabytes):.0f} MB")
    print(f"text handling: {text_handling_share(model, sentences):.1%} of one sentence's time")
    whole, engine = second_core_gains(model, sentences)
    print(f"two cores: {whole:.2f} times one; the engine alone, {engine:.2f}")
    report_arithmetic(model, sentences)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
