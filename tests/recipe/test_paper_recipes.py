import re
from pathlib import Path

import pytest

from ikki.corpus.batches import Position
from ikki.corpus.synthetic import generate_pairs
from ikki.nn.layers import Shape
from ikki.recipe.plan import Facts, resolve
from ikki.recipe.reading import load_recipe
from ikki.runtime.onnx_engines import LengthSearch, SoftCopyEngine
from ikki.students import STUDENTS
from ikki.training.gradients import Gradients
from ikki.training.hardware import choose_hardware
from ikki.training.optimiser import Optimiser

PAPERS = Path(__file__).parents[2] / "recipes" / "papers"


@pytest.fixture
def load(tmp_path, monkeypatch):
    """With empty files laid out as the manual says."""
    monkeypatch.setenv("IKKI_DATA", str(tmp_path))
    for corpus in "wmt16_en_ro", "wmt14_en_de", "aspec", "jarunc_ja_ru", "mono_large":
        (tmp_path / corpus).mkdir()
        for split in "train", "dev", "test", "mono":
            for language in "en", "ro", "de", "ja", "ru":
                (tmp_path / corpus / f"{split}.{language}.gz").touch()
    return lambda name: resolve(load_recipe(PAPERS / f"{name}.toml"), Facts(10**6, pieces=10**7)).recipe


@pytest.mark.parametrize("name", sorted(path.stem for path in PAPERS.glob("*.toml")))
def test_each_recipe_has_its_papers_languages_and_size(load, name):
    recipe = load(name)
    assert list(recipe.languages) == name.split("-")[1:]
    expected = (1_024, "mass+jass") if "ja" in recipe.languages else (512, "auto")
    assert (recipe.teacher.width, recipe.pretrain.mix) == expected


@pytest.mark.parametrize("name", sorted(path.stem for path in PAPERS.glob("wmt*.toml")))
def test_candidates_are_ranked_by_the_teachers_plain_probability(load, name):
    class Teacher:
        def score(self, sources, candidates):
            return [[-1.0, -1.0], [-0.8, -0.8, -0.8]]  # the longer is the better for each piece

    search = LengthSearch(1, 0, **load(name).decoding.model_dump(exclude={"length_rule"}))
    assert (search.half_width, load(name).decoding.length_rule, load(name).distil.beam) == (5, "equal", 1)
    assert SoftCopyEngine(None, search, Teacher())._choose([9], [[7], [7, 8]]) == 0


def test_the_papers_page_names_only_what_exists():
    project = PAPERS.parents[1]
    named = re.findall(
        r"`([\w/-]+\.(?:py|toml))(?:::(\w+))?`", (project / "docs" / "papers.md").read_text("utf-8")
    )
    assert len(named) > 50
    for name, test in named:
        path = project / ("tests" if test else "recipes" if name.endswith("toml") else "src/ikki") / name
        assert (f"def {test}(" if test else "") in path.read_text("utf-8"), test


@pytest.mark.parametrize(
    ("name", "kind", "millions"),
    [
        ("wmt14-en-de", "autoregressive", 65),
        ("wmt14-en-de", "soft-copy", 65),
        ("aspec-ja-en", "autoregressive", 217),
    ],
)
def test_steps_at_full_size_lower_the_loss(load, store_pairs, tokenizer, name, kind, millions):
    recipe = load(name)
    shape, settings, size = recipe.teacher.shape, recipe.teacher, recipe.tokenizer.vocabulary_size
    options = {"normalise_kernel": False} if kind == "soft-copy" else {}
    model, hardware = (
        STUDENTS[kind].network(Shape(size, **shape, dropout=0.0), **options),
        choose_hardware(recipe.hardware),
    )
    assert round(sum(each.numel() for each in model.parameters()) / 1e6) == millions
    pairs = store_pairs(
        *(map(tokenizer.encode, side) for side in zip(*generate_pairs(2, seed=1), strict=True))
    )
    drawn = [next(pairs.stream(128, recipe.seed, Position()))]
    gradients = Gradients(model.to(hardware.device), settings.label_smoothing, recipe.seed, hardware)
    optimiser, losses = Optimiser(model, settings, hardware.dtype), []
    for step in range(100, 103):  # the first steps of the warm-up are too small to show in bf16
        losses.append(gradients.accumulate(drawn).item())
        optimiser.step(step)
    assert losses[-1] < losses[0]
