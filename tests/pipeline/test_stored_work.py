"""What earlier releases stored must open. `tests/fixtures/make.py` made these with the release itself."""

import re
import shutil
import tarfile
from pathlib import Path

import pytest

from ikki import Translator
from ikki.files import files_under, read_json, sha256
from ikki.pipeline.dry_run import dry_run
from ikki.pipeline.grid import run_grid
from ikki.pipeline.grid_file import load_grid
from ikki.pipeline.run import train
from ikki.pipeline.stages.teacher import Teacher
from ikki.recipe.reading import load_recipe
from ikki.training.trainer import Trainer

RELEASE = Path(__file__).parents[1] / "fixtures" / "125b74d"
EXPECTED = read_json(RELEASE / "expected.json")
KEPT = "tokenizer", "pretrain", "teacher", "distil", "student"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    for path in RELEASE.glob("*.tar.xz"):
        with tarfile.open(path) as archive:
            archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def old(unpacked, tmp_path):
    return shutil.copytree(unpacked, tmp_path / "old")


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(Trainer, "run", lambda _: pytest.fail("a finished stage was trained again"))


def contents(folder):
    return {name: sha256(folder / name) for name in files_under(folder)}


@pytest.mark.parametrize("system", EXPECTED["translations"])
def test_a_model_translates_as_it_did(unpacked, system):
    (run, mode), expected = system.split(), EXPECTED["translations"][system]
    assert Translator(unpacked / run / "model", mode).translate(expected) == list(expected.values())


@pytest.mark.parametrize("run", EXPECTED["runs"])
def test_a_finished_run_keeps_its_trained_stages(old, no_training, run):
    before, stored = read_json(old / run / "metrics.json"), contents(store := old / "ctc" / "stages")
    outputs = train(load_recipe(old / "recipe.toml", EXPECTED["runs"][run]), old / run, "student", store)
    kept = [stage for stage in KEPT if stage in before and (run, stage) != ("adapted", "tokenizer")]
    assert [outputs[stage].folder.name for stage in kept] == [before[stage]["folder"] for stage in kept]
    assert outputs["clean"].folder.name != before["clean"]["folder"]  # the readers have changed
    assert contents(store).items() >= stored.items()


@pytest.mark.parametrize("run", ["ctc", "soft-copy", "autoregressive"])
def test_old_weights_export_to_the_same_translations(old, no_training, run):
    train(
        load_recipe(old / "recipe.toml", EXPECTED["runs"][run]), old / run, "export", old / "ctc" / "stages"
    )
    expected, translator = EXPECTED["translations"][f"{run} student"], Translator(old / run / "model")
    assert translator.target == "de-DE"
    # Today's int8 rounds otherwise.
    assert sum(map(str.__eq__, translator.translate(expected), expected.values())) >= 8


def test_a_dry_run_foresees_that_and_changes_nothing(old):
    before = contents(old)
    steps = dry_run(load_recipe(old / "recipe.toml"), old / "ctc").steps
    assert [step.stage for step in steps if step.why] == ["clean", "prepare", "export", "report"]
    assert contents(old) == before


def test_leaving_out_a_key_that_had_no_effect_trains_nothing_again(old):
    assert "student.reorder=true" in EXPECTED["runs"]["soft-copy"]
    recipe = load_recipe(old / "recipe.toml", ["student.kind=soft-copy"])
    assert dry_run(recipe, old / "soft-copy", "student", old / "ctc" / "stages").steps[-1].why is None


def test_an_interrupted_run_resumes(old, caplog):
    recipe = load_recipe(old / "recipe.toml", EXPECTED["interrupted"])
    with caplog.at_level("INFO"):
        resumed = train(recipe, old / "interrupted", "teacher")["teacher"].summary
    assert re.search(r"resuming at step 5\d", caplog.text)
    unbroken = train(recipe, old / "new", "teacher")["teacher"].summary
    assert resumed["dev"]["loss"] == pytest.approx(unbroken["dev"]["loss"], rel=0.03)


def test_a_grid_keeps_its_runs(old, no_training):
    before = read_json(old / "grid" / "grid.json")["runs"]
    after = run_grid(load_grid(old / "grid.toml"), old / "grid")["runs"]
    assert [(run["folder"], run["model"]) for run in after] == [
        (run["folder"], run["model"]) for run in before
    ]


def test_a_pretrained_file_is_fine_tuned(old):
    def first_loss(*overrides):
        brief = ["teacher.max_steps=1", "teacher.learning_rate=1e-9", "teacher.rotary=true", *overrides]
        return train(load_recipe(old / "recipe.toml", brief), old / "new", "teacher")["teacher"].summary[
            "dev"
        ]["loss"]

    assert first_loss("pretrain.model=pretrained/pretrained.safetensors") < first_loss() - 0.5


def test_a_new_version_says_so_first_and_the_old_weights_stay(old, monkeypatch, caplog):
    def stop(_):
        raise KeyboardInterrupt

    earlier = old / "ctc" / "stages" / read_json(old / "ctc" / "metrics.json")["teacher"]["folder"]
    weights = contents(earlier)
    monkeypatch.setattr(Teacher, "version", 2)
    monkeypatch.setattr(Trainer, "run", stop)
    with pytest.raises(KeyboardInterrupt):
        train(load_recipe(old / "recipe.toml"), old / "ctc")
    assert "from step 0, since this ikki builds it in another way" in caplog.text
    assert f"The earlier weights stay in {earlier}." in caplog.text
    assert contents(earlier) == weights


def test_an_old_teacher_can_be_trained_further(old):
    longer = load_recipe(old / "recipe.toml", ["teacher.max_steps=610"])
    notice, _ = dry_run(longer, old / "ctc").warnings
    assert "max_steps was 600, and is 610" in notice
    longer = load_recipe(old / "recipe.toml", ["teacher.max_steps=610", notice.rpartition("--set ")[2]])
    summary = train(longer, old / "ctc", "teacher")["teacher"].summary
    assert [validation["step"] for validation in summary["validations"]] == [600, 610]
    assert summary["dev"]["bleu"] > 70
