"""The student goes on with the real pairs, and dev decides whether that is kept."""

import random
from itertools import permutations

import pytest

from ikki import IkkiError, Translator
from ikki.pipeline.dry_run import dry_run
from ikki.pipeline.run import train
from ikki.recipe.plan import resolve
from ikki.recipe.reading import load_recipe
from ikki.teachers.kind import Translation
from ikki.teachers.trained import Trained

WORDS = {"dog": "Hund", "cat": "Katze", "pig": "Schwein", "goat": "Ziege", "tree": "Baum", "tent": "Zelt"}
CONFUSED = WORDS | {"dog": "Katze", "cat": "Hund"}
RECIPE = """
source = "en"
target = "de"
preset = "demo"
data = { train = { file = "train.tsv" }, dev = { file = "dev.tsv" } }
teacher = { max_steps = 2, width = 32 }
student = { max_steps = 120, batch_tokens = 128, validate_every = 120 }
real_pairs = { share = 1, max_steps = 60, learning_rate = 0.008 }
decoding = { blank_penalty = 0, ngrams = false }
export.include_teacher = false
"""


def translated(line, words):
    return " ".join(map(words.get, line.split()))


@pytest.fixture
def recipe(tmp_path):
    lines = [" ".join(words) for words in permutations(WORDS, 4)]
    random.Random(1).shuffle(lines)
    for name, chosen in ("dev", lines[:20]), ("train", lines[20:]):
        (tmp_path / f"{name}.tsv").write_text("".join(f"{at}\t{translated(at, WORDS)}\n" for at in chosen))
    (tmp_path / "recipe.toml").write_text(RECIPE)
    return lambda *more: load_recipe(tmp_path / "recipe.toml", more)


@pytest.fixture
def teach(monkeypatch):
    """Replace the teacher with one that translates word for word."""

    def translate(words, lines):
        return [Translation(translated(line, words)) for line in lines]

    return lambda words: monkeypatch.setattr(Trained, "open", lambda *_: lambda at: translate(words, at))


def weights(output):
    return (output.folder / "weights.safetensors").read_bytes()


def test_real_pairs_mend_what_the_teacher_got_wrong(recipe, teach, tmp_path):
    teach(CONFUSED)
    run, line = tmp_path / "run", "dog tree cat pig"
    train(recipe("real_pairs.share=0"), run, "export")
    assert Translator(run / "model").translate([line]) == ["Katze Baum Hund Schwein"]
    forecast = dry_run(recipe(), run)
    assert [step.stage for step in forecast.steps if step.why] == ["real-pairs", "export", "report"]

    summary = train(recipe(), run)["real-pairs"].summary
    assert Translator(run / "model").translate([line]) == ["Hund Baum Katze Schwein"]
    assert f"{summary['before']:.2f}" in (run / "report.html").read_text()
    assert not any(step.why for step in dry_run(load_recipe(run / "resolved.toml"), run).steps)

    harmed = train(recipe("real_pairs.learning_rate=1e-9", "real_pairs.max_steps=2"), run, "real-pairs")
    assert weights(harmed["real-pairs"]) == weights(harmed["student"])


def test_a_translation_that_the_student_cannot_write_is_left_out(recipe, teach, tmp_path):
    teach({word: f"{number}x" for number, word in enumerate(WORDS)})
    outputs = train(recipe("student.max_steps=2", "data.raw=true"), tmp_path / "run", "real-pairs")
    assert outputs["real-pairs"].summary["lines"] == {"kept": 0, "unwritable": 340}
    assert weights(outputs["real-pairs"]) == weights(outputs["student"])


def test_it_is_on_by_default_for_a_fine_tuned_teacher_alone(small_corpus):
    def share(*overrides):
        return resolve(load_recipe(small_corpus / "recipe.toml", overrides)).recipe.real_pairs.share

    borrowed = "teacher.model=google-t5/t5-small"
    assert [share(), share(borrowed), share(borrowed, "teacher.fine_tune=true")] == [0, 0, 0.5]
    with pytest.raises(IkkiError, match="needs pairs in data"):
        share(borrowed, "data.train=[]", "real_pairs.share=0.5")
