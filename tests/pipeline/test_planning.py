"""The dry run, the resolved recipe, and what `train` says before it trains."""

import re
import tomllib

import pytest

from ikki import IkkiError
from ikki.files import read_json
from ikki.pipeline.dry_run import dry_run
from ikki.pipeline.stages.prepare import Prepare
from ikki.recipe.reading import load_recipe
from ikki.training.trainer import Trainer


@pytest.fixture
def foresee(small_corpus, brief):
    def run(*overrides):
        return dry_run(load_recipe(small_corpus / "recipe.toml", [*brief, *overrides]), small_corpus / "run")

    return run


def reasons(forecast):
    return {step.stage: step.why for step in forecast.steps if step.why}


def test_a_dry_run_prints_settings_origins_stages_and_time(ikki, small_corpus):
    changes = ["--set=preset=cpu", "--set=teacher.heads=2", "--set=data.mono_target=mono.de"]
    out = ikki("train", small_corpus / "recipe.toml", "--out", small_corpus / "run", "--dry-run", *changes)
    for line in [
        'source = "en" +# recipe',
        "heads = 2 +# --set",
        "width = 128 +# preset: cpu, few pairs",
        'mix = "mass" +# preset: few pairs, monolingual text in both',
        r"max_steps = \d+ +# a budget of [\d,]+ pieces",
        "seed = 1 +# default",
        r"\[teacher\] +# a guess.*",
        r"pretrain +to run \(.*\): it follows a stage that must run",
        "Rough time: .*",
    ]:
        assert re.search(f"(?m)^{line}$", out), line
    assert not (small_corpus / "run").exists()


def test_a_dry_run_says_what_a_change_redoes_and_why(train_briefly, foresee, small_corpus):
    train_briefly()
    assert reasons(foresee()) == {}
    assert "a guess" not in foresee().recipe
    changed = reasons(foresee("student.dropout=0.25"))
    assert list(changed) == ["student", "export", "report"]
    assert changed["student"] == "dropout was 0.0, and is 0.25"
    (small_corpus / "mono.en").write_text("A dog sees a cat.\n")
    changed = reasons(foresee())
    assert (changed["distil"], "teacher" in changed) == ("its input prepare changed", False)
    (warning,) = foresee().warnings
    assert warning.startswith("student: training starts again from step 0 if its inputs change")


def test_a_new_version_runs_again_and_spares_what_it_leaves_the_same(train_briefly, foresee, monkeypatch):
    run = train_briefly(until="teacher")
    monkeypatch.setattr(Prepare, "version", 2)
    changed = reasons(foresee())
    assert (changed["prepare"], "teacher" in changed) == ("version was 1, and is 2", False)
    train_briefly(until="teacher")
    assert [len(list(run.glob(f"stages/{name}-*"))) for name in ("prepare", "teacher")] == [2, 1]


def test_the_resolved_recipe_gives_the_same_stages_under_another_preset(train_briefly):
    run = train_briefly("data.mono_target=mono.de", "pretrain.max_steps=2", until="export")
    resolved = run / "resolved.toml"
    assert tomllib.loads(resolved.read_text())["teacher"]["warmup_steps"] == 2
    assert reasons(dry_run(load_recipe(resolved, ["preset=big"]), run, "export")) == {}


def test_stages_and_models_record_who_wrote_them(train_briefly):
    run = train_briefly(until="export")
    for path in next(run.glob("stages/teacher-*/stage.json")), run / "model" / "manifest.json":
        assert read_json(path)["written_by"].keys() >= {"ikki", "torch", "sentencepiece", "ctranslate2"}


@pytest.mark.parametrize(
    "overrides",
    [
        ["student.normalise_kernel=true"],
        ["decoding.half_width=3"],
        ["student.reorder=true", "student.kind=soft-copy"],
        ["decoding.ngrams=true", "student.kind=autoregressive"],
        ["pretrain.max_steps=5"],
        ["pretrain.bmass_share=0.3", "pretrain.mix=mass"],
        ["data.mono_target=mono.de", "pretrain.mix=none", "backtranslation.rounds=0"],
        ["backtranslation.real_share=0.3"],
        ["adapting.old_share=0.3"],
    ],
    ids=str,
)
def test_a_key_that_has_no_effect_draws_a_warning(train_briefly, caplog, overrides):
    train_briefly(*overrides, until="tokenizer")
    warned = [record.message.split()[0] for record in caplog.records if record.levelname == "WARNING"]
    assert warned == [overrides[0].partition("=")[0]]


def offer(caplog):
    return re.search(r"add --set (\S+)", caplog.text)[1]


@pytest.mark.parametrize("stage", ["teacher", "student"])
def test_more_steps_are_announced_and_can_go_on_from_the_earlier_weights(
    train_briefly, foresee, caplog, stage
):
    first = read_json(train_briefly(until=stage) / "metrics.json")[stage]
    longer = f"{stage}.max_steps={first['steps'] + 20}"
    (warning,) = foresee(longer).warnings
    restarted = read_json(train_briefly(longer, until=stage) / "metrics.json")[stage]
    assert warning in caplog.text
    assert f"from step 0, since max_steps was {first['steps']}" in warning
    assert offer(caplog) == f"{stage}.continue_from={first['folder']}"
    continued = read_json(train_briefly(longer, offer(caplog), until=stage) / "metrics.json")[stage]
    assert len({each["folder"] for each in (first, restarted, continued)}) == 3
    assert continued["validations"][0] == {"step": first["steps"], **first["dev"]}
    assert continued["steps"] == first["steps"] + 20
    assert continued["target_pieces"] < restarted["target_pieces"]
    assert stage not in reasons(foresee(longer, offer(caplog)))


def test_a_lower_rate_goes_on_from_the_last_checkpoint_of_a_failed_stage(train_briefly, monkeypatch, caplog):
    step = Trainer._step

    def fail_after_25(trainer, batches):
        return step(trainer, batches) * (1 if trainer._progress.step < 26 else float("nan"))

    with monkeypatch.context() as patch, pytest.raises(IkkiError, match=r"lower teacher\.learning_rate"):
        patch.setattr(Trainer, "_step", fail_after_25)
        train_briefly()
    train_briefly("teacher.learning_rate=0.001", until="teacher")
    run = train_briefly("teacher.learning_rate=0.001", offer(caplog), until="teacher")
    assert [each["step"] for each in read_json(run / "metrics.json")["teacher"]["validations"]] == [25, 40]


def test_weights_go_on_only_where_they_fit(train_briefly, foresee):
    folder = read_json(train_briefly(until="teacher") / "metrics.json")["teacher"]["folder"]
    assert "continue_from" not in foresee("teacher.width=64").warnings[0]
    assert "raise teacher.max_steps above 40 and add" in foresee("teacher.learning_rate=0.001").warnings[0]
    for override, message in [
        ("teacher.width=64", "only training keys may differ"),
        ("teacher.learning_rate=0.001", "raise teacher.max_steps"),
        (f"teacher.continue_from=teacher-{'0' * 16}", "has no teacher weights"),
    ]:
        with pytest.raises(IkkiError, match=message):
            train_briefly(f"teacher.continue_from={folder}", override, until="teacher")


def test_a_dry_run_downloads_no_teacher(foresee, small_corpus, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    snapshot_download = hub.snapshot_download

    def from_an_empty_cache(name, local_files_only=False, **options):
        assert local_files_only
        return snapshot_download(name, local_files_only=True, cache_dir=small_corpus / "hub", **options)

    monkeypatch.setattr(hub, "snapshot_download", from_an_empty_cache)
    forecast = foresee('teacher={ model = "google-t5/t5-small" }')
    assert reasons(forecast)["convert"] == "google-t5/t5-small must be downloaded first"
