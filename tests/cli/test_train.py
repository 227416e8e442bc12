import signal
import sys

import pytest

from ikki.files import read_json
from ikki.recipe.reading import load_recipe

posix = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


@pytest.fixture
def arguments(small_corpus):
    settings = ["max_steps=120", "validate_every=20", "width=32", "batch_tokens=256", "dropout=0.1"]
    options = [f"--set=teacher.{setting}" for setting in settings]
    return lambda out: [
        "train",
        small_corpus / "recipe.toml",
        "--out",
        small_corpus / out,
        "--until=teacher",
        *options,
    ]


def wait_for(process, message):
    assert any(message in line for line in process.stderr)


def teacher_weights(run):
    return next(run.glob("stages/teacher-*/teacher.safetensors")).read_bytes()


@posix
def test_a_run_that_is_killed_and_then_interrupted_ends_with_the_same_weights(ikki, arguments, small_corpus):
    with ikki.start(*arguments("broken")) as process:
        wait_for(process, b"step 40,")
        process.kill()
    with ikki.start(*arguments("broken")) as process:
        wait_for(process, b"step 60,")
        process.send_signal(signal.SIGINT)
        messages = process.stderr.read().decode()
    assert process.returncode == 130
    assert "saved at step" in messages
    assert "run the same command again to resume" in messages
    assert "resuming at step" in ikki.run(*arguments("broken"))[2]
    ikki(*arguments("unbroken"))
    assert teacher_weights(small_corpus / "broken") == teacher_weights(small_corpus / "unbroken")


@posix
def test_a_run_in_use_is_refused(ikki, arguments):
    with ikki.start(*arguments("run")) as first:
        wait_for(first, b"prepare")
        first.send_signal(signal.SIGSTOP)
        try:
            assert "in use by another" in ikki.error(*arguments("run"))
        finally:
            first.kill()


@posix
def test_a_disk_that_takes_no_checkpoint_gives_a_message(ikki, arguments):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    assert "run the same command to resume" in ikki.error(*arguments("run"), preexec_fn=limit_file_size)


def test_a_missing_recipe_is_one_line(ikki, tmp_path):
    message = ikki.error("train", tmp_path / "absent.toml", "--out", tmp_path / "run")
    assert message.startswith("error: cannot read the recipe")
    assert message.count("\n") == 1


def test_init_writes_a_recipe_that_finds_the_users_files(ikki, small_corpus):
    awkward = (small_corpus / "mono.en").rename(small_corpus / "it's $HOME #1 猫.en")
    (small_corpus / "recipes").mkdir()
    arguments = [
        "init",
        "--source=EN",
        "--target=deu",
        "--train=train.en",
        "--train=train.de",
        "--mono",
        awkward.name,
    ]
    ikki(*arguments, "--out=recipes/new.toml", cwd=small_corpus)
    recipe = load_recipe(small_corpus / "recipes" / "new.toml")
    assert recipe.languages == ("en", "de")
    assert recipe.data.train[0].target.samefile(small_corpus / "train.de")
    assert recipe.data.mono_source[0].file.samefile(awkward)
    assert "already exists" in ikki.error(*arguments, "--out=recipes/new.toml", cwd=small_corpus)


def test_the_demo_prints_translations_bleu_and_the_speed_up(ikki, tmp_path):
    brief = ["teacher.max_steps=60", "teacher.width=32", "student.max_steps=20", "distil.mono_share=0"]
    out = ikki("demo", "--out", tmp_path, *(f"--set={setting}" for setting in brief))
    student = read_json(tmp_path / "metrics.json")["report"]["test"]["systems"][1]
    assert "synthetic" in out
    assert out.count("\nreference  ") == 4
    assert f"scores {student['bleu']:.1f} BLEU, with a speed-up of" in out
    assert "I like cats." in out.rpartition("starter model")[2]
