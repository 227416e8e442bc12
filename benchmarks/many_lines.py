"""Time and peak memory of `ikki translate` on a file's lines, repeated up to each count. Linux only.

python benchmarks/many_lines.py runs/multi30k/model $IKKI_DATA/multi30k/test.en.gz 100000 1000000
"""

import os
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from ikki.text.lines import read_lines


def main(model: Path, source: Path, counts: list[int]) -> None:
    sentences = list(read_lines(source))
    for count in counts:
        with TemporaryDirectory() as folder:
            given, written = Path(folder, "in.txt"), Path(folder, "out.txt")
            with given.open("w", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for line in islice(cycle(sentences), count))
            command = [sys.executable, "-m", "ikki", "translate", given, "--model", model, "-o", written]
            started = time.perf_counter()
            _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
            seconds = time.perf_counter() - started
            if status or sum(1 for _ in read_lines(written)) != count:
                sys.exit("ikki translate failed, or lost lines")
        print(f"{count:,} lines: {seconds:.0f} s, {usage.ru_maxrss * 1024 / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    typer.run(main)
