import pytest

from ikki import IkkiError, Translator
from ikki.corpus.synthetic import generate_pairs
from ikki.files import read_json, write_json
from ikki.text.subwords import train_tokenizer

FILES = ["student.safetensors", "student.onnx", "teacher/model.bin", "tokenizer.model", "manifest.json"]


@pytest.mark.parametrize("name", FILES)
def test_a_truncated_file_is_refused_by_name(model_copy, name):
    (model_copy / name).write_bytes((model_copy / name).read_bytes()[:-20])
    with pytest.raises(IkkiError, match=name.split("/")[-1]):
        Translator(model_copy)


@pytest.mark.parametrize("name", FILES)
def test_a_missing_file_is_refused_by_name(model_copy, name):
    (model_copy / name).unlink()
    with pytest.raises(IkkiError, match=name.split("/")[-1]):
        Translator(model_copy)


@pytest.mark.parametrize(
    ("name", "mode"), [("student.safetensors", "student"), ("native-teacher.safetensors", "teacher")]
)
def test_a_file_altered_in_place_is_refused_by_the_modes_that_open_it(model_copy, name, mode):
    (model_copy / name).write_bytes((model_copy / name).read_bytes()[:-4] + b"oops")
    for each in mode, "cascade":
        with pytest.raises(IkkiError, match=rf"{name.split('/')[-1]} is truncated or altered"):
            Translator(model_copy, each)


@pytest.mark.parametrize("change", [{"width": "wide"}, {"heads": 0}, {"heads": 2**32 + 4}, {"colour": 1}])
def test_a_damaged_shape_is_refused(model_copy, change):
    manifest = read_json(model_copy / "manifest.json")
    manifest["systems"]["student"]["options"]["shape"] |= change
    write_json(model_copy / "manifest.json", manifest)
    with pytest.raises(IkkiError, match=r"manifest\.json is damaged|shape is not one"):
        Translator(model_copy)


def test_another_tokenizer_is_refused(model_copy):
    lines = (source for source, _ in generate_pairs(50, seed=2))
    (model_copy / "tokenizer.model").write_bytes(train_tokenizer(lines, 400, ["en", "de"]))
    with pytest.raises(IkkiError, match=r"tokenizer\.model is not the tokenizer"):
        Translator(model_copy)


def test_only_a_native_student_needs_format_2(model, soft_copy_run):
    native, other = (read_json(folder / "manifest.json") for folder in (model, soft_copy_run / "model"))
    assert (native["format_version"], other["format_version"]) == (2, 1)
    assert not any("portable" in system for system in other["systems"].values())  # which format 1 lacks


def test_a_newer_format_is_refused(model_copy):
    write_json(model_copy / "manifest.json", {"format_version": 99})
    with pytest.raises(IkkiError, match=r"version 99.*upgrade"):
        Translator(model_copy)


def test_an_unknown_engine_asks_for_a_newer_ikki_and_spares_the_other_system(model_copy, model, sources):
    manifest = read_json(model_copy / "manifest.json")
    manifest["systems"]["student"]["engine"] = "abacus"
    write_json(model_copy / "manifest.json", manifest)
    with pytest.raises(IkkiError, match=r"newer ikki.*abacus"):
        Translator(model_copy)
    assert Translator(model_copy, "teacher").translate(sources) == Translator(model, "teacher").translate(
        sources
    )


def test_a_run_folder_points_to_its_model(ctc_run):
    with pytest.raises(IkkiError, match=r"did you mean .*model\?"):
        Translator(ctc_run)
