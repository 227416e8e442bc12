import pytest

from ikki import IkkiError, Translator
from ikki.files import files_under, read_json, write_json
from ikki.pipeline.folders import publish_model


@pytest.mark.parametrize("role", ["run", "store"])
def test_a_foreign_folder_is_left_alone(small_corpus, train_briefly, role):
    theirs = small_corpus / "theirs"
    theirs.mkdir()
    (theirs / "thesis.txt").write_text("mine")
    with pytest.raises(IkkiError, match=f"not an ikki {role} folder"):
        train_briefly(**{"out": "theirs"} if role == "run" else {"store": theirs})
    assert files_under(theirs) == ["thesis.txt"]


def test_a_foreign_model_folder_inside_a_run_is_left_alone(train_briefly):
    run = train_briefly(until="clean")
    (run / "model").mkdir()
    (run / "model" / "weights.bin").write_text("mine")
    with pytest.raises(IkkiError, match="not a model folder that ikki wrote"):
        train_briefly()
    assert files_under(run / "model") == ["weights.bin"]


def test_a_newer_run_folder_is_refused(train_briefly):
    write_json(train_briefly(until="clean") / "ikki-run.json", {"format_version": 99})
    with pytest.raises(IkkiError, match="newer ikki"):
        train_briefly()


def test_a_new_model_keeps_permissions_links_and_what_the_user_added(model_copy, autoregressive_run, sources):
    (link := model_copy.with_name("link")).symlink_to(model_copy)
    (model_copy / "NOTES.md").write_text("mine")
    (model_copy / "empty").mkdir()
    for name, target in ("dangling", "nowhere"), ("notes", "NOTES.md"):
        (model_copy / name).symlink_to(target)
    modes = {
        ".": 0o750,
        "teacher": 0o700,
        "manifest.json": 0o600,
        "tokenizer.model": 0o640,
        "NOTES.md": 0o400,
    }
    for name, mode in modes.items():
        (model_copy / name).chmod(mode)
    publish_model(built := autoregressive_run / "model", link)
    assert link.is_symlink()
    assert {name: (model_copy / name).stat().st_mode & 0o777 for name in modes} == modes
    assert [str((model_copy / name).readlink()) for name in ("dangling", "notes")] == ["nowhere", "NOTES.md"]
    assert (model_copy / "empty").is_dir()
    assert set(files_under(model_copy)) == {*files_under(built), "NOTES.md", "notes"}
    assert Translator(link).translate(sources) == Translator(built).translate(sources)


def test_a_new_model_does_not_overwrite_an_added_file(model_copy, autoregressive_run):
    (added := model_copy / "student" / "config.json").parent.mkdir()
    added.write_text("mine")
    with pytest.raises(IkkiError, match="move it away"):
        publish_model(autoregressive_run / "model", model_copy)
    assert added.read_text() == "mine"
    assert Translator(model_copy).source == "en"


def test_until_keeps_later_metrics_and_says_what_they_were_built_on(train_briefly):
    whole = read_json(train_briefly() / "metrics.json")
    assert read_json(train_briefly(until="teacher") / "metrics.json") == whole
    changed = read_json(train_briefly("teacher.max_steps=2", until="teacher") / "metrics.json")
    assert changed["teacher"]["steps"] == 2
    assert changed["report"] == whole["report"] | {"built_on": {"teacher": whole["teacher"]["folder"]}}
    assert read_json(train_briefly(until="teacher") / "metrics.json") == whole
