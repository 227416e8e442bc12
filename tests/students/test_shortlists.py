"""Learning which rare pieces a sentence may write."""

import random
from types import SimpleNamespace

import pytest
import torch

from ikki.runtime.manifest import System
from ikki.students.ctc import export, shortlists
from ikki.students.ctc.shortlists import learn_shortlists

SHIFT = 100  # a piece's translation is this much higher


@pytest.fixture
def pairs(store_pairs):
    draw = random.Random(1)
    sources = [draw.sample(range(50, 150), draw.randint(2, 8)) for _ in range(1500)]
    return store_pairs(sources, [[10, *(piece + SHIFT for piece in reversed(each))] for each in sources])


@pytest.fixture
@torch.no_grad()
def student(random_model, monkeypatch):
    monkeypatch.setattr(shortlists, "_SHORTEST_TAIL", 100)
    model = random_model("ctc")
    model.gate.copy_(model(torch.tensor([[*range(50, 90)]]))[0].mean((0, 1)))  # so that the tail wins
    return model


def test_a_piece_lists_itself_and_then_its_translation(student, pairs, tmp_path):
    rows = learn_shortlists(student, pairs, tmp_path, seed=1).rows
    listed = student.output_pieces[student.head_size :][rows[50:150, :2]]
    assert listed.tolist() == [[piece, piece + SHIFT] for piece in range(50, 150)]


@torch.no_grad()
def test_one_row_stands_for_all_the_unlisted_pieces(student, pairs, tmp_path):
    lists, source = learn_shortlists(student, pairs, tmp_path, seed=1), [60, 71, 82, 93, 104]
    states = student(torch.tensor([source]))[0][0]
    logits = states @ student.projections()[1].T
    unlisted = logits[:, ~torch.isin(torch.arange(logits.shape[1]), lists.rows[source])].logsumexp(-1)
    assert (states @ lists.unlisted[0] + lists.unlisted_bias).tolist() == pytest.approx(unlisted, abs=0.15)


def test_a_short_tail_has_none(random_model, pairs, tmp_path):
    assert learn_shortlists(random_model("ctc", rare_pieces=[*range(20, 90)]), pairs, tmp_path, 1) is None


@pytest.mark.parametrize(("cost", "length"), [(0.4, shortlists.LENGTH), (0.6, 0)])
def test_export_keeps_them_only_if_dev_loses_little(student, pairs, tmp_path, cost, length):
    given = System("", "", "", [], {}, [], 100, {})
    job = SimpleNamespace(
        model=student, distilled=pairs, work=tmp_path, folder=tmp_path, seed=1, system=given
    )
    system = export._native_system(job, lambda each: 50 - cost * bool(each.options["shape"]["shortlist"]))
    assert system.options["shape"]["shortlist"] == length
    assert (b"shortlists" in (tmp_path / system.path).read_bytes()) == bool(length)
