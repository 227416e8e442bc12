import json
import re
from pathlib import Path

import pytest

from ikki import IkkiError, Translator
from ikki.cli.tables import print_grid
from ikki.evaluation.scores import compare
from ikki.files import read_json
from ikki.pipeline.grid import over_seeds, run_grid
from ikki.pipeline.grid_file import load_grid
from ikki.report.grid_page import seed_rows

GRID = """
recipe = "recipe.toml"
system = "teacher"

[set]
backtranslation.rounds = 0
data.mono_target = "mono.de"
"pretrain.max_steps" = 4
teacher = { max_steps = 30, width = 32, batch_tokens = 256 }

[vary]
data.train.0.lines = ["1-100", "1-200"]
pretrain.mix = ["mass", "none"]

[baseline]
pretrain.mix = "none"
"""


@pytest.fixture
def load(small_corpus):
    def load(text=GRID, overrides=()):
        (small_corpus / "grid.toml").write_text(text)
        return load_grid(small_corpus / "grid.toml", overrides)

    return load


def test_each_run_is_tested_against_its_own_baseline(load):
    grid = load()
    values = [(cell.recipe.data.train[0].lines, cell.recipe.pretrain.mix) for cell in grid.cells]
    assert values == [("1-100", "mass"), ("1-100", "none"), ("1-200", "mass"), ("1-200", "none")]
    assert [grid.baseline_of(cell, *grid.baselines) for cell in grid.cells] == [1, 1, 3, 3]


def test_a_grid_scores_the_teacher_that_back_translation_leaves(load, small_corpus):
    one = ["pretrain.mix=none", "data.train.0.lines=1-100", "teacher.max_steps=2", "backtranslation.rounds=1"]
    (row,) = run_grid(load(overrides=one), small_corpus / "grid")["runs"]
    assert row["model"].startswith("backtranslation-")


def test_an_override_pins_a_varied_key(load):
    grid = load(overrides=["pretrain.mix=mass", "teacher.width=64"])
    assert [(cell.recipe.pretrain.mix, cell.recipe.teacher.width) for cell in grid.cells] == [
        ("mass", 64)
    ] * 2
    assert grid.baseline_of(grid.cells[0], *grid.baselines) is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[vary]", "[vray]", "did you mean vary?"),
        ('mix = ["mass",', 'mix = ["jass",', "neither en nor de is Japanese"),
        ("data.train.0.lines", "data.train.0.line", "did you mean data.train.lines?"),
        ('mix = "none"', 'mix = "auto"', "baseline.pretrain.mix must be among"),
        ('["1-100", "1-200"]', "[]", "at least 1 item"),
        ("[vary]", f"[vary]\nseed = {list(range(300))}", "limit of 1,000 runs"),
    ],
    ids=range(6),
)
def test_a_mistake_in_any_run_is_found_on_loading(load, old, new, message):
    with pytest.raises(IkkiError, match=re.escape(message)):
        load(GRID.replace(old, new))


def test_a_grid_prints_one_table_and_resumes(load, small_corpus, ikki, capsys):
    result = run_grid(load(), small_corpus / "grid")
    assert [list(run["accuracy"]) for run in result["runs"]] == [["de/mass", "en/mass"], []] * 2
    assert [run["p_values"][0] is None for run in result["runs"]] == [False, True] * 2
    print_grid(result)
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if line.startswith("1-")]
    assert [row[3] for row in rows] == [f"{run['test']['bleu']:.2f}" for run in result["runs"]]
    _, out, messages = ikki.run("grid", small_corpus / "grid.toml", "--out", small_corpus / "grid", "--json")
    assert json.loads(out) == result == read_json(small_corpus / "grid" / "grid.json")
    assert "steps on" not in messages


def test_runs_that_differ_in_their_seed_alone_get_a_mean_and_a_spread():
    scores = {("none", 1): 2, ("mass", 1): 5, ("none", 2): 4, ("mass", 2): 5, ("none", 3): 9, ("jass", 1): 7}
    runs = [
        {"recipe": "r", "settings": {"seed": seed, "mix": mix}, "dev": {"bleu": score, "chrf": 10 * score}}
        for (mix, seed), score in scores.items()
    ]
    assert seed_rows({"runs": runs, "over_seeds": over_seeds(runs)}) == [
        {"mix": "none", "seeds": "3", "dev\nBLEU": "5.00 ± 3.61", "dev\nchrF": "50.00 ± 36.06"},
        {"mix": "mass", "seeds": "2", "dev\nBLEU": "5.00 ± 0.00", "dev\nchrF": "50.00 ± 0.00"},
    ]


def test_a_grid_over_seeds_prints_and_keeps_their_mean(load, small_corpus, capsys):
    grid = load(
        GRID.replace("[vary]", "[vary]\nseed = [1, 2]"), ["pretrain.mix=none", "data.train.0.lines=1-100"]
    )
    result = run_grid(grid, small_corpus / "grid")
    first, second = (run["test"]["chrf"] for run in result["runs"])
    expected = f"{(first + second) / 2:.2f} ± {abs(first - second) / 2**0.5:.2f}"
    print_grid(result)
    assert first != second
    assert expected in capsys.readouterr().out
    assert expected in (small_corpus / "grid" / "report.html").read_text("utf-8")


def test_students_share_a_teacher_and_are_scored_as_shipped(corpus, store, learning, sources, tmp_path):
    (tmp_path / "grid.toml").write_text(
        f"recipe = '{corpus / 'recipe.toml'}'\n[vary]\nstudent.kind = ['ctc', 'soft-copy']\n"
    )
    runs = run_grid(load_grid(tmp_path / "grid.toml", learning), tmp_path / "grid", store)["runs"]
    systems = [
        ("", Translator(tmp_path / "grid" / run["folder"] / "model").translate(sources)) for run in runs
    ]
    expected = compare(systems, (corpus / "test.de").read_text(encoding="utf-8").splitlines(), "de")[
        "systems"
    ]
    assert [run["test"]["bleu"] for run in runs] == [system["bleu"] for system in expected]
    assert runs[1]["p_values"][0]["bleu"] == expected[1]["bleu_p_value"]
    assert len(list(store.glob("teacher-*"))) == 1


@pytest.mark.parametrize(
    "path",
    sorted((Path(__file__).parents[2] / "recipes" / "grids").glob("*.toml")),
    ids=lambda path: path.name,
)
def test_the_projects_grids_load(path, real_data):
    grid = load_grid(path)
    assert all(grid.baseline_of(cell, grid.baselines[0]) is not None for cell in grid.cells)
