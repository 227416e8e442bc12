"""Wall time to a dev BLEU of 30: ikki's teacher, then JoeyNMT with the same text, pieces and model size.

JoeyNMT's pins clash with ikki's, so it has an environment of its own:

python -m venv joey
joey/bin/pip install torch==2.13.0 joeynmt==2.3.0 sentencepiece==0.2.0 importlib-metadata
python benchmarks/training_peer.py recipes/multi30k.toml joey/bin/python
"""

import json
import math
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cpuinfo
import typer

from ikki.recipe.plan import Facts, resolve
from ikki.recipe.reading import load_recipe
from ikki.text.subwords import Tokenizer

_PEER_ALLOWANCE = 4  # times ikki's time


def timed_lines(command: list[str]) -> Iterator[tuple[float, str]]:
    """Each line that the command logs, with the seconds since its launch. Closing this ends the command."""
    started, line = time.monotonic(), ""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            for line in process.stdout:
                yield time.monotonic() - started, line
        finally:
            process.kill()
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed: {line}")


def time_ikki(recipe: Path, run: Path, goal: float) -> float:
    """The clock includes preparing the text, and validation."""
    command = [sys.executable, "-m", "ikki", "train", str(recipe), "--out", str(run), "--until", "teacher"]
    with closing(timed_lines(command)) as lines:
        for seconds, line in lines:
            if found := re.match(r"teacher: step \d+, dev bleu ([\d.]+)", line):
                print(f"ikki: {found[1]} BLEU at {seconds:.0f} s", flush=True)
                if float(found[1]) >= goal:
                    return seconds
    sys.exit(f"ikki did not reach {goal} BLEU")


def peer_data(run: Path, folder: Path) -> dict[str, Any]:
    """ikki's cleaned text and its tokenizer, laid out for JoeyNMT."""
    (cleaned,), (tokenizer,) = run.glob("stages/clean-*"), run.glob("stages/tokenizer-*/tokenizer.model")
    for text in cleaned.glob("*.*.txt"):
        shutil.copyfile(text, folder / text.stem)
    vocabulary = folder / "vocabulary"
    vocabulary.write_text("\n".join(Tokenizer(tokenizer).pieces), encoding="utf-8")
    side = {"level": "bpe", "voc_file": str(vocabulary), "tokenizer_cfg": {"model_file": str(tokenizer)}}
    return {
        "dataset_type": "plain",
        **{split: str(folder / split) for split in ("train", "dev")},
        "src": side | {"lang": "source"},
        "trg": side | {"lang": "target"},
    }


def peer_model(shape: dict[str, int]) -> dict[str, Any]:
    stack = {
        "type": "transformer",
        "num_heads": shape["heads"],
        "embeddings": {"embedding_dim": shape["width"], "scale": True},
        "hidden_size": shape["width"],
        "ff_size": shape["feed_forward_width"],
        "dropout": 0.3,
        "layer_norm": "pre",
    }
    return {
        "initializer": "xavier_uniform",
        "embed_initializer": "xavier_uniform",
        "tied_embeddings": True,
        "tied_softmax": True,
        **{name: stack | {"num_layers": shape[f"{name}_layers"]} for name in ("encoder", "decoder")},
    }


# These and the dropout are those of JoeyNMT's Transformer for IWSLT14, its recipe for a small corpus. That
# lowers the rate only after 5,000 steps without gain, so the rate is constant here.
_PEER_TRAINING = {
    "optimizer": "adam",
    "adam_betas": [0.9, 0.999],
    "learning_rate": 0.0003,
    "learning_rate_min": 0.0001,
    "label_smoothing": 0.1,
    "normalization": "tokens",
    "batch_size": 4_096,
    "batch_type": "token",
    "scheduling": "exponential",
    "decrease_factor": 1.0,
    "epochs": 100,
    "early_stopping_metric": "bleu",
    "validation_freq": 200,
    "logging_freq": 10,
}
_PEER_TESTING = {"eval_metrics": ["bleu"], "batch_size": 64, "batch_type": "sentence"}


def time_peer(python: Path, settings: Path, goal: float, allowed: float) -> float:
    """Infinite if its time runs out. The clock leaves out validation, which is slow in JoeyNMT."""
    validating = 0.0
    with closing(timed_lines([str(python), "-m", "joeynmt", "train", str(settings), "--skip-test"])) as lines:
        for seconds, line in lines:
            if found := re.search(r"Generation took ([\d.]+)", line):
                validating += float(found[1])
            if found := re.search(r"Evaluation result.*bleu: +([\d.]+)", line):
                print(f"JoeyNMT: {found[1]} BLEU at {seconds - validating:.0f} s", flush=True)
                if float(found[1]) >= goal:
                    return seconds - validating
            if "Batch Loss" in line and seconds - validating > allowed:
                break
    return math.inf


def main(recipe: Path, peer_python: Path, goal: float = 30) -> None:
    print(cpuinfo.get_cpu_info()["brand_raw"])
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        ours = time_ikki(recipe, folder / "ikki", goal)
        data = peer_data(folder / "ikki", folder)
        pairs = (folder / "train.source").read_bytes().count(b"\n")
        settings = {
            "name": "peer",
            "model_dir": str(folder / "peer"),
            "use_cuda": False,
            "data": data,
            "model": peer_model(resolve(load_recipe(recipe), Facts(pairs)).recipe.teacher.shape),
            "training": _PEER_TRAINING,
            "testing": _PEER_TESTING,
        }
        (folder / "peer.yaml").write_text(json.dumps(settings))  # JSON is YAML too
        theirs = time_peer(peer_python, folder / "peer.yaml", goal, _PEER_ALLOWANCE * ours)
    if theirs < math.inf:
        print(f"ikki takes {ours / theirs:.2f} of JoeyNMT's time")
    else:
        print(f"JoeyNMT did not reach {goal} BLEU in {_PEER_ALLOWANCE} times ikki's time")


if __name__ == "__main__":
    typer.run(main)
