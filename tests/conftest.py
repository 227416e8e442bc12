import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from ikki import Translator
from ikki.corpus.batches import Pairs
from ikki.corpus.sentences import writing_sentences
from ikki.corpus.synthetic import generate_pairs
from ikki.nn.layers import Shape
from ikki.pipeline.run import train
from ikki.recipe.reading import load_recipe
from ikki.students import STUDENTS
from ikki.text.pieces import PAD
from ikki.text.subwords import Tokenizer, train_tokenizer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

RECIPE = """
source = "en"
target = "de"
preset = "demo"

[data]
train = [{ source = "train.en", target = "train.de" }]
dev = { source = "dev.en", target = "dev.de" }
test = { source = "test.en", target = "test.de" }
mono_source = ["mono.en"]
"""
# After so few steps, a teacher trained with Muon may end no sentence at all.
BRIEF = [
    "teacher.optimiser=adam",
    "teacher.max_steps=40",
    "student.max_steps=4",
    "teacher.width=32",
    "teacher.batch_tokens=256",
]


def write_corpus(folder, sizes):
    pairs = generate_pairs(sum(sizes.values()), seed=7)
    for split, size in sizes.items():
        chosen, pairs = pairs[:size], pairs[size:]
        for side, language in enumerate(["en", "de"]):
            text = "".join(f"{pair[side]}\n" for pair in chosen)
            (folder / f"{split}.{language}").write_text(text, encoding="utf-8")
    (folder / "recipe.toml").write_text(RECIPE)
    return folder


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Enough synthetic text to learn from. Shared, so leave it as it is."""
    sizes = {"test": 100, "dev": 60, "train": 4000, "mono": 4000}
    return write_corpus(tmp_path_factory.mktemp("corpus"), sizes)


@pytest.fixture
def small_corpus(tmp_path):
    """A few synthetic lines and their recipe, for a test to spoil."""
    return write_corpus(tmp_path, {"test": 10, "dev": 10, "train": 200, "mono": 50})


@pytest.fixture(scope="session")
def brief():
    return BRIEF


@pytest.fixture
def train_briefly(small_corpus):
    """Run the pipeline on `small_corpus`, too briefly to learn much."""

    def run(*overrides, until=None, out="run", store=None):
        recipe = load_recipe(small_corpus / "recipe.toml", [*BRIEF, *overrides])
        train(recipe, small_corpus / out, until, store)
        return small_corpus / out

    return run


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """Workers share it, so each model is trained once."""
    own = tmp_path_factory.getbasetemp()
    return (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "store"


@pytest.fixture(scope="session")
def learning():
    """Overrides under which the models learn `corpus`."""
    return ["teacher.max_steps=350", "student.max_steps=450", "teacher.width=64"]


@pytest.fixture(scope="session")
def train_fully(corpus, store, learning, tmp_path_factory):
    """Run the pipeline on `corpus`. All runs share one store, and so one teacher."""

    def run(*overrides):
        out = tmp_path_factory.mktemp("run")
        train(load_recipe(corpus / "recipe.toml", [*learning, *overrides]), out, store=store)
        return out

    return run


@pytest.fixture(scope="session")
def ctc_run(train_fully):
    return train_fully()


@pytest.fixture(scope="session")
def soft_copy_run(train_fully):
    return train_fully("student.kind=soft-copy")


@pytest.fixture(scope="session")
def autoregressive_run(train_fully):
    return train_fully("student.kind=autoregressive", "student.width=48", "student.max_steps=250")


@pytest.fixture(scope="session")
def model(ctc_run):
    return ctc_run / "model"


@pytest.fixture
def model_copy(model, tmp_path):
    return shutil.copytree(model, tmp_path / "model")


@pytest.fixture(scope="session")
def sources(corpus):
    return (corpus / "test.en").read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="session")
def tokenizer(tmp_path_factory):
    path = tmp_path_factory.mktemp("tokenizer") / "tokenizer.model"
    lines = (line for pair in generate_pairs(300, seed=1) for line in pair)
    path.write_bytes(train_tokenizer(lines, 500, ["en", "de"]))
    return Tokenizer(path)


@pytest.fixture(scope="session")
def random_model(tokenizer):
    """Build an untrained model whose biases and norms are random too, so that a miswired one shows."""

    def build(kind, dropout=0.0, blends=True, rotary=False, **options):
        size = len(tokenizer.pieces)
        defaults = {
            "autoregressive": {},
            "ctc": {
                "frames_per_piece": 2,
                "common_pieces": [*range(10, 20)],
                "rare_pieces": [*range(20, size)],
            },
            "soft-copy": {"normalise_kernel": False},
        }
        torch.manual_seed(0)
        shape = Shape(
            size, 32, 48, 4, 2, 2, dropout, blends_neighbours=kind == "ctc" and blends, rotary=rotary
        )
        built = STUDENTS[kind].network(shape, **defaults[kind] | options)
        with torch.no_grad():
            for parameter in built.parameters():
                parameter.add_(0.1 * torch.randn_like(parameter))
        if options.get("reorders"):
            built.ordering.learn_from(torch.randint(40, 54, (size, 4)), torch.rand(size, 4))
            built.ordering.table_probabilities[PAD] = 0
        return built.eval()

    return build


@pytest.fixture(scope="session")
def store_pairs(tmp_path_factory):
    def store(sources, targets):
        folder = tmp_path_factory.mktemp("pairs")
        for side, sentences in ("source", sources), ("target", targets):
            with writing_sentences(folder / f"train.{side}") as write:
                for sentence in sentences:
                    write(sentence)
        return Pairs.open(folder, "train")

    return store


class Command:
    """The `ikki` command, in a process of its own."""

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([sys.executable, "-m", "ikki", *map(str, arguments)], **pipes, **options)

    def run(self, *arguments, stdin=b"", **options):
        with self.start(*arguments, **options) as process:
            out, messages = process.communicate(stdin, timeout=600)
        assert b"Traceback" not in messages, messages.decode()
        return process.returncode, out.decode(), messages.decode()

    def __call__(self, *arguments, **options):
        """Standard output, from a command that must succeed."""
        status, out, messages = self.run(*arguments, **options)
        assert status == 0, messages
        return out

    def error(self, *arguments, **options):
        """Standard error, from a command that must fail."""
        status, _, messages = self.run(*arguments, **options)
        assert status != 0
        return messages


@pytest.fixture(scope="session")
def ikki():
    return Command()


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("IKKI_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("IKKI_DATA does not name the folder of real corpora")
    return Path(folder)


@pytest.fixture
def adding_stops(monkeypatch):
    """The starter ends a bare sentence with a full stop, as models that trained without noise do."""
    by_model = Translator._by_model

    def stopped(part):
        return re.sub("です(?!。)", "です。", part) if isinstance(part, str) else part

    def adding(translator, segments, *rest):
        return by_model(translator, [list(map(stopped, each)) for each in segments], *rest)

    monkeypatch.setattr(Translator, "_by_model", adding)
