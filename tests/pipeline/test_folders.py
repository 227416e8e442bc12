import pytest

from ikki import IkkiError, Translator
from ikki.files import files_under, write_json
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


@pytest.mark.parametrize("killed_between_renames", [False, True])
def test_a_new_model_keeps_the_files_that_the_user_added(
    model_copy, soft_copy_run, sources, killed_between_renames
):
    (model_copy / "NOTES.md").write_text("mine")
    if killed_between_renames:
        model_copy.rename(model_copy.with_name(".model.old"))
    publish_model(soft_copy_run / "model", model_copy)
    assert (model_copy / "NOTES.md").read_text() == "mine"
    assert Translator(model_copy).translate(sources) == Translator(soft_copy_run / "model").translate(sources)
    assert [path.name for path in model_copy.parent.iterdir()] == ["model"]
