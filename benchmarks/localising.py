"""What updating a folder and using a memory cost, beside the model. It takes text in the source language.

    python benchmarks/localising.py folders $IKKI_DATA/tatoeba_ja_en/train.ja.gz 20
    python benchmarks/localising.py folders $IKKI_DATA/tatoeba_ja_en/train.ja.gz 100 1000 --no-model
    python benchmarks/localising.py memory $IKKI_DATA/tatoeba_ja_en/train.ja.gz 1000000

Strings are the file's lines. A fifth have a placeholder, and a memory's units are two lines joined, so that
a million differ. All runs are on one thread.
"""

import argparse
import json
import logging
import os
import random
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from html import escape
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ikki import Translator
from ikki.text.lines import read_lines
from ikki.text.segments import Segment, Translation

STRINGS_IN_A_FILE = 1_000
QUERIES = 2_000
WRITERS: dict[str, Callable[[dict[str, str]], str]] = {
    "json": lambda strings: json.dumps(strings, ensure_ascii=False, indent=2),
    "pot": lambda strings: "".join(
        f'msgctxt "{key}"\nmsgid {json.dumps(text, ensure_ascii=False)}\nmsgstr ""\n\n'
        for key, text in strings.items()
    ),
}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def string(draw: random.Random, lines: list[str]) -> str:
    return "{name}、" * (draw.random() < 0.2) + draw.choice(lines)


def stand_in(segments: list[Segment], **_: Any) -> list[Translation]:
    return [Translation([(["This stands for the translation of a sentence."], 0.5)]) for _ in segments]


def update(folder: Path, model: str | None, no_model: bool) -> None:
    """In a process of its own, for its peak memory."""
    translator, spent = Translator(model, threads=1), []
    translate = stand_in if no_model else translator.translate_segments

    def watched(*arguments: Any, **options: Any) -> Any:
        seconds, result = timed(lambda: translate(*arguments, **options))
        spent.append(seconds)
        return result

    translator.translate_segments = watched
    seconds, report = timed(lambda: translator.translate_files(folder / "source", folder / "target"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{report.translated:,} translated in {seconds:.1f} s: the model {sum(spent):.1f} s, "
        f"reading and writing {seconds - sum(spent):.1f} s. Peak memory {peak:.0f} MB"
    )


def folders(lines: list[str], sizes: list[int], options: list[str], ending: str) -> None:
    for size in sizes:
        draw, keys = random.Random(1), count()
        with TemporaryDirectory() as name:
            (source := Path(name, "source")).mkdir()
            for number in range(size):
                strings = {f"screen.label{next(keys)}": string(draw, lines) for _ in range(STRINGS_IN_A_FILE)}
                (source / f"{number}.{ending}").write_text(WRITERS[ending](strings), "utf-8")
            for run in ("first run", "second run")[: 2 if size == sizes[0] else 1]:
                print(f"{size:,} files, {run}: ", end="", flush=True)
                subprocess.run([sys.executable, __file__, "update", name, *options], check=True)
            record = Path(name, "target/.ikki-record").stat().st_size
            print(f"The record: {record / size / STRINGS_IN_A_FILE:.0f} bytes a string")


def memory(lines: list[str], size: int, model: str | None) -> None:
    draw, plain = random.Random(1), Translator(model, threads=1)
    with TemporaryDirectory() as name:
        os.environ["IKKI_CACHE"], path, known = name, Path(name, "memory.tmx"), []
        with path.open("w", encoding="utf-8") as file:
            file.write('<tmx version="1.4"><header/><body>\n')
            for number in range(size):
                text = string(draw, lines) + draw.choice(lines)
                known += [text] * (number % max(size // QUERIES, 1) == 0)
                target = "{name}, " * text.startswith("{") + "this stands for two translated sentences."
                file.write(
                    f'<tu><tuv xml:lang="{plain.source}"><seg>{escape(text)}</seg></tuv>'
                    f'<tuv xml:lang="{plain.target}"><seg>{target}</seg></tuv></tu>\n'
                )
            file.write("</body></tmx>\n")
        seconds, translator = timed(lambda: Translator(model, threads=1, memory=[path]))
        sizes = (
            sum(each.stat().st_size for each in Path(name).rglob(f"*.{end}")) / 1e6
            for end in ("tmx", "sqlite")
        )
        print(
            "{:,} units, {:.0f} MB. Indexed in {:.0f} s, into {:.0f} MB".format(
                size, next(sizes), seconds, *sizes
            )
        )
        command = [
            sys.executable,
            "-m",
            "ikki",
            "translate",
            "--threads=1",
            *[f"--model={model}"] * bool(model),
        ]
        for label, options in ("without", []), ("with", [f"--memory={path}"]):
            runs = [
                timed(
                    lambda more=options: subprocess.run(
                        [*command, *more], input=known[0].encode(), capture_output=True, check=True
                    )
                )[0]
                for _ in range(3)
            ]
            print(f"`ikki translate` for one line, {label} the memory: {sorted(runs)[1]:.2f} s")
        changed = [text[:-4] + "猫" + text[-3:] for text in known]
        for label, work in {
            "The model alone": lambda: plain.translate(known),
            "An exact match": lambda: translator.translate(known),
            "No match, and then the model": lambda: translator.translate(changed),
        }.items():
            print(f"{label}: {timed(work)[0] / len(known) * 1e6:.0f} µs a line")
        assert all(each.origin == "memory" for each in translator.translate_with_details(known))
        seconds, results = timed(lambda: translator.translate_with_details(changed))
        found = sum(
            bool(each.near_match and each.near_match.source == text)
            for each, text in zip(results, known, strict=True)
        )
        print(f"The same with near matches: {seconds / len(known) * 1e6:.0f} µs a line")
        print(f"With one character changed, {found:,} of {len(known):,} lines find their unit")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["folders", "memory", "update"])
    parser.add_argument("text", type=Path)
    parser.add_argument("sizes", type=int, nargs="*")
    parser.add_argument("--model", help="The starter by default.")
    parser.add_argument("--no-model", action="store_true", help="Time all but the model, to see it grow.")
    parser.add_argument("--format", choices=WRITERS, default="json")
    given = parser.parse_args()
    logging.getLogger("ikki").setLevel(logging.ERROR)
    if given.job == "update":
        update(given.text, given.model or None, given.no_model)
    elif given.job == "folders":
        options = [f"--model={given.model or ''}", *["--no-model"] * given.no_model]
        folders(list(read_lines(given.text)), given.sizes, options, given.format)
    else:
        memory(list(read_lines(given.text)), given.sizes[0], given.model)
