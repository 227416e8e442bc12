import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from ikki import Translator
from ikki.files import read_json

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
    for node in [*two_nodes(*arguments("two"), "--set=pretrain.mix=mass")]:
        messages = node.communicate(timeout=300)[1]
        assert node.returncode == 0, messages
    ikki(*arguments("one"), "--set=pretrain.mix=mass", "--until=student")
    one, two = (read_json(small_corpus / out / "metrics.json") for out in ("one", "two"))
    for stage in "pretrain", "teacher", "student":
        assert "2 ranks" in two[stage]["hardware"]
        assert two[stage]["dev"]["loss"] == pytest.approx(one[stage]["dev"]["loss"], rel=1e-3)
    assert Translator(small_corpus / "two" / "model").translate(["A dog."]) != [""]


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
