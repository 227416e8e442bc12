"""A new student, objective, teacher or stage is one module and one registering line."""

import pytest

from ikki import Translator
from ikki.files import read_json
from ikki.objectives.mixes import OBJECTIVES
from ikki.pipeline.graph import STAGES
from ikki.students import STUDENTS
from ikki.teachers import TEACHERS

STUDENT = """
import torch

from ikki.nn.transformer import Transformer
from ikki.students.kind import Student


class Network(Transformer):
    def __init__(self, shape, penalty):
        super().__init__(shape)
        self.penalty = penalty

    def loss(self, source, target, label_smoothing):
        return super().loss(source, target, label_smoothing) + self.penalty * torch.count_nonzero(target)


class Toy(Student):
    penalty: float = 0
    network_class = "toy_student:Network"
    exporter = "ikki.students.autoregressive.export:export"
    presets = {"demo": {"student": {"penalty": 50}}}

    def fit(self, distilled):
        return {"penalty": self.penalty}, {"pairs": len(distilled)}
"""
OBJECTIVE = """
from ikki.objectives.objective import Objective


class Toy(Objective):
    tag = "<slot31>"

    def draw(self, sentence, marks, random):
        return list(sentence), sentence[:1]
"""
TEACHER = """
from ikki.teachers.kind import Teacher, Translation


class Toy(Teacher):
    shout: str

    def open(self, folder, summary, hardware, beam):
        return lambda lines: [Translation(f"{self.shout} {line.upper()}") for line in lines]
"""
STAGE = """
from ikki.corpus.batches import write_pairs
from ikki.pipeline.stage import Input, Stage


class Toy(Stage):
    name, provides = "reverse", ("parallel",)
    parallel = Input("parallel", "train.")

    def build(self, folder):
        pairs = list(self.parallel.pairs("train"))
        return {"pairs": len(write_pairs(folder, "train", pairs + [pair[::-1] for pair in pairs]))}
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    def write(name, text):
        (tmp_path / f"{name}.py").write_text(text)
        monkeypatch.syspath_prepend(tmp_path)
        return __import__(name)

    return write


def test_a_student(module, monkeypatch, train_briefly):
    monkeypatch.setitem(STUDENTS, "toy", module("toy_student", STUDENT).Toy)
    run = train_briefly("student.kind=toy", "student.max_steps=60", "student.optimiser=adam", until="export")
    student = read_json(run / "metrics.json")["student"]
    assert student["pairs"] > 200
    assert 50 < student["dev"]["loss"] < 60
    assert Translator(run / "model").translate(["A dog sees a cat."])[0].startswith(("Ein", "Der", "Die"))


def test_an_objective(module, monkeypatch, train_briefly):
    monkeypatch.setitem(OBJECTIVES, "first", module("toy_objective", OBJECTIVE).Toy)
    run = train_briefly(
        "pretrain.mix=mass+first", "pretrain.max_steps=150", "pretrain.batch_tokens=512", until="pretrain"
    )
    accuracy = read_json(run / "metrics.json")["pretrain"]["dev"]
    assert list(accuracy)[2:] == ["de/mass", "de/first", "en/mass", "en/first"]
    assert accuracy["en/first"] > 70


def test_a_teacher(module, monkeypatch, train_briefly):
    monkeypatch.setitem(TEACHERS, "shout", module("toy_teacher", TEACHER).Toy)
    run = train_briefly('teacher={ shout = "HO", width = 32 }')
    sources, targets = (path.read_text().splitlines() for path in sorted(run.glob("stages/distil-*/train.*")))
    assert len(sources) == 250
    assert targets == [f"HO {line.upper()}" for line in sources]
    assert Translator(run / "model").source == "en"


def test_a_stage(module, monkeypatch, train_briefly):
    monkeypatch.setitem(STAGES, module("toy_stage", STAGE).Toy, lambda recipe: True)
    run = train_briefly("data.raw=true", until="teacher")
    metrics = read_json(run / "metrics.json")
    assert list(metrics) == ["clean", "tokenizer", "prepare", "reverse", "teacher"]
    read = read_json(run / "stages" / metrics["teacher"]["folder"] / "stage.json")["identity"]["inputs"]
    assert read["parallel"] == read_json(next(run.glob("stages/reverse-*/stage.json")))["hashes"]
