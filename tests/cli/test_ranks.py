import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from ikki.files import read_json
from ikki.training.checkpoints import Checkpoints

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")

# Three batches in an update: two ranks take one each, and split the rows of the third.
TRAINING = "batch_tokens=128", "accumulate=3", "dropout=0.0", "optimiser=adam", "learning_rate=0.002"


@pytest.fixture
def arguments(small_corpus):
    settings = [f"{stage}.{setting}" for stage in ("pretrain", "teacher", "student") for setting in TRAINING]
    settings += ["pretrain.max_steps=6", "teacher.max_steps=50", "student.max_steps=6", "teacher.width=32"]
    settings += ["teacher.validate_every=10", "hardware.precision=fp32", "hardware.device=cpu"]
    options = [f"--set={setting}" for setting in settings]
    return lambda out: ["train", small_corpus / "recipe.toml", "--out", small_corpus / out, *options]


@pytest.fixture
def two_nodes():
    """Start `ikki` under two torchruns of one rank each, which meet on loopback."""
    with ExitStack() as stack:

        def start(*arguments):
            with socket.create_server(("127.0.0.1", 0)) as free:
                meeting = ["--nnodes=2", "--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"]
            torchrun = [sys.executable, "-m", "torch.distributed.run", *meeting]
            for node in 0, 1:
                command = [*torchrun, f"--node-rank={node}", "-m", "ikki", *map(str, arguments)]
                process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
                stack.callback(process.terminate)
                yield process

        yield start


def test_two_nodes_learn_what_one_rank_does(ikki, two_nodes, arguments, small_corpus):
    settings = "pretrain.mix=mass", "data.mono_target=mono.de", "backtranslation.rounds=1"
    settings += "backtranslation.max_steps=2", "real_pairs.share=0.5", "real_pairs.max_steps=1"
    options = [f"--set={setting}" for setting in settings]
    for node in [*two_nodes(*arguments("two"), *options)]:
        messages = node.communicate(timeout=300)[1]
        assert node.returncode == 0, messages
    ikki(*arguments("one"), *options, "--until=distil")
    # Rounding flips a barely trained teacher's near ties, so both students learn from the same one's text.
    same_text = f"--store={small_corpus / 'two/stages'}", "--set=student.patience=99"
    ikki(*arguments("student"), *options, *same_text, "--until=student")
    one, two, later = (read_json(small_corpus / out / "metrics.json") for out in ("one", "two", "student"))
    one["student"] = later["student"]
    assert "ranks" not in one["student"]["hardware"]
    for stage in "pretrain", "teacher", "round-0", "backtranslation", "student":
        assert "2 ranks" in two[stage]["hardware"]
        assert two[stage]["dev"]["loss"] == pytest.approx(one[stage]["dev"]["loss"], rel=1e-3)
    assert two["distil"]["lines"] == pytest.approx(one["distil"]["lines"], abs=3)
    assert sum(two["real-pairs"]["lines"].values()) >= 200
    assert two["report"]["dev"]["sentences"] == 10


def test_a_killed_rank_ends_the_others_and_one_rank_resumes(ikki, two_nodes, arguments):
    command = *arguments("run"), "--until=teacher", "--set=teacher.max_steps=100"
    first, second = two_nodes(*command)
    assert any("step 20," in line for line in first.stderr)
    psutil.Process(second.pid).children()[0].send_signal(signal.SIGKILL)
    for node in first, second:
        node.communicate(timeout=60)
        assert node.returncode != 0
    status, _, messages = ikki.run(*command)
    assert status == 0
    assert "resuming at step" in messages


GREEDY = """
import torch
from ikki.cli.main import main
from ikki.nn.transformer import Transformer

loss, calls = Transformer.loss, iter(range(24))
Transformer.loss = lambda *given: loss(*given) if next(calls, None) is not None else torch.empty(2**58)
main()
"""


def test_a_rank_that_runs_out_of_memory_says_so_and_ends_the_other(arguments, small_corpus):
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    with ExitStack() as stack:
        ranks = []
        for rank, program in enumerate([["-m", "ikki"], ["-c", GREEDY]]):
            command, variables = [sys.executable, *program, *arguments("run")], meeting | {"RANK": str(rank)}
            ranks.append(
                subprocess.Popen(command, env=os.environ | variables, stderr=subprocess.PIPE, text=True)
            )
            stack.callback(ranks[-1].kill)
        messages = [process.communicate(timeout=120)[1] for process in ranks]
    assert [process.returncode for process in ranks] == [1, 1]
    assert "ran out of memory on rank 1 at step 13" in messages[1]
    assert "rank 1 has stopped" in messages[0]
    assert "Traceback" not in "".join(messages)
    (work,) = small_corpus.glob("run/stages/teacher-*/work")
    assert Checkpoints(work).weights()[1] == 10
