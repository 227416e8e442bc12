import re
from pathlib import Path

import pytest

from ikki import IkkiError
from ikki.recipe.plan import Facts, resolve
from ikki.recipe.reading import dotted_keys, load_recipe
from ikki.recipe.schema import Recipe
from ikki.recipe.template import write_recipe

PROJECT = Path(__file__).parents[2]


@pytest.fixture
def load(small_corpus):
    return lambda *overrides: load_recipe(small_corpus / "recipe.toml", overrides)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("studnet.kind=ctc", "did you mean student?"),
        ("student.knid=ctc", "did you mean student.kind?"),
        ("vocabulary_size=500", "did you mean tokenizer.vocabulary_size?"),
        ("data.train.0.sorce=x", "did you mean data.train.source?"),
        ("student.kind=dag", "'ctc', 'soft-copy' or 'autoregressive'"),
        ("teacher.max_steps=0", "teacher.max_steps: should be greater than 0"),
        ("teacher.learning_rate=nan", "finite"),
        ("distil.mono_share=50", "distil.mono_share"),
        ("source=jp", "'jp' is not a language code"),
        ("data.encoding=utf-9", "not a known text encoding"),
        ("data.dev.source=absent.en", "there is no file"),
        ("data.mono_source=${IKKI_UNSET}/mono", "IKKI_UNSET is not set"),
        ("data.mono_source=~nobody-at-all/mono", "there is no file"),
        ("data.train.first.lines=1-3", "no such table"),
        ("data.train.0.lines=9-3", '"1-3000"'),
        ("data.train.0.file=train.en", "either `source` and `target`"),
        ("student.label_smoothing=0.1", "CTC loss takes no label_smoothing"),
        ("pretrain.mix=jass", "neither en nor de is Japanese"),
        ("pretrain.mix=mass+brss", "neither en nor de is Japanese"),
        ("pretrain.model=.", "pretrained.safetensors"),
        ("student.kind", "KEY=VALUE"),
        ("source.x=1", "no such table"),
    ],
)
def test_mistakes_are_explained(load, override, message):
    with pytest.raises(IkkiError, match=re.escape(message)):
        load(override)


def test_a_recipe_saved_on_windows_reads_the_same(load, small_corpus):
    clean, path = load(), small_corpus / "recipe.toml"
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert load() == clean


def test_broken_toml_is_located(load, small_corpus):
    (small_corpus / "recipe.toml").write_text('source = "en"\ntarget = de\n')
    with pytest.raises(IkkiError, match="line 2"):
        load()


@pytest.mark.parametrize("code", ["ja-JP", "JA", "jpn"])
def test_language_codes_are_canonical(load, code):
    assert load(f"target={code}").target == "ja"


def test_init_keeps_script_and_region(small_corpus):
    pair, path = [small_corpus / "train.en", small_corpus / "train.de"], small_corpus / "new.toml"
    mono = {"mono_source": [], "mono_target": []}
    write_recipe(path, ("zh_hans", "PT-br"), "cpu", {"train": pair, "dev": [], "test": []}, mono)
    assert (load_recipe(path).tags, load_recipe(path).languages) == (("zh-Hans", "pt-BR"), ("zh", "pt"))


def resolved(recipe, pairs, **facts):
    return resolve(recipe, Facts(pairs, **{"pieces": 10 * pairs} | facts)).recipe


def teacher_settings(recipe, pairs):
    return resolved(recipe, pairs).teacher


def test_base_and_big_are_the_papers_settings(load):
    base, big = (teacher_settings(load(f"preset={name}"), 10**6) for name in ("base", "big"))
    assert (base.encoder_layers, base.width, base.feed_forward_width, base.heads) == (6, 512, 2048, 8)
    assert (base.batch_tokens * base.accumulate, base.warmup_steps, base.learning_rate) == (
        64_000,
        4000,
        0.0014,
    )
    assert (base.optimiser, base.patience, base.average) == ("adam", 5, 5)
    assert (big.width, big.feed_forward_width, big.heads) == (1024, 4096, 16)
    assert (big.dropout, big.learning_rate, big.average) == (0.3, 1e-4, 1)
    pretraining = resolved(load("preset=big"), 10**6).pretrain
    assert [each.batch_tokens * each.accumulate for each in (pretraining, big)] == [16_384, 2_048]


def test_cpu_grows_with_the_data_and_yields_to_the_recipe(load):
    recipe = load("preset=cpu")
    small, large = (teacher_settings(recipe, pairs) for pairs in (3_000, 300_000))
    assert small.width < large.width
    assert small.max_steps < large.max_steps
    assert small.dropout > large.dropout
    chosen = teacher_settings(load("preset=cpu", "teacher.max_steps=400", "teacher.dropout=0"), 3_000)
    assert (chosen.max_steps, chosen.warmup_steps, chosen.dropout) == (400, 20, 0)


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ([], (128, 256, 2, 1, 4)),
        (["student.kind=autoregressive"], (128, 256, 3, 1, 4)),
        (["student.kind=soft-copy"], (256, 512, 3, 2, 1)),
        (["student.width=192", "student.decoder_layers=2", "distil.beam=1"], (192, 384, 2, 2, 1)),
        (["source=ja"], (256, 512, 3, 2, 4)),
        (["teacher.width=64"], (64, 512, 3, 2, 4)),
        (["preset=base"], (512, 2048, 6, 6, 1)),
    ],
)
def test_the_students_shape_and_the_beam_that_writes_its_text(load, overrides, expected):
    recipe = resolved(load("preset=cpu", *overrides), 30_000, pieces=800_000)
    sizes = [
        dict(recipe.student)[key]
        for key in ("width", "feed_forward_width", "encoder_layers", "decoder_layers")
    ]
    assert (*sizes, recipe.distil.beam) == expected


@pytest.mark.parametrize(("pieces", "layers"), [(450_000, 3), (600_000, 2)])
def test_the_ctc_students_depth_follows_the_size_of_the_parallel_text(load, pieces, layers):
    assert resolved(load("preset=cpu"), 30_000, pieces=pieces).student.encoder_layers == layers


@pytest.mark.parametrize(("width", "steps"), [(192, 3_000), (128, 12_000)])
def test_a_half_width_student_trains_four_times_as_long_with_no_more_dropout(load, width, steps):
    recipe = load("preset=cpu", f"student.width={width}")
    settings = resolved(recipe, 30_000, pieces=400_000, distilled=3_072_000).student
    assert (settings.max_steps, settings.dropout) == (steps, 0)


@pytest.mark.parametrize(
    ("overrides", "steps", "reorder"),
    [
        ([], 3_418, False),
        (["source=ja"], 7_690, True),
        (["target=ja"], 7_690, True),
        (["source=ko"], 7_690, True),
        (["target=hi-IN"], 7_690, True),
        (["source=ko", "target=ja"], 3_418, False),
        (["source=zh-Hans"], 3_418, False),
        (["source=ja", "student.kind=autoregressive"], 7_690, False),
        (["source=ja", "student.reorder=false"], 7_690, False),
    ],
)
def test_a_new_word_order_gets_a_longer_teacher_and_a_student_that_reorders(load, overrides, steps, reorder):
    recipe = load("preset=cpu", *overrides)
    assert teacher_settings(recipe, 100_000).max_steps == steps
    assert getattr(resolved(recipe, 100_000).student, "reorder", False) == reorder


@pytest.mark.parametrize(
    ("overrides", "pairs", "rotary", "ngrams"),
    [
        ([], 100_000, False, True),
        (["source=ja"], 100_000, True, True),
        (["target=ja"], 10_000, False, True),
        (["source=ja", "teacher.rotary=false", "decoding.ngrams=false"], 100_000, False, False),
        (["source=ja", "student.kind=autoregressive"], 100_000, True, False),
        (["teacher.rotary=true", "decoding.ngrams=true"], 10_000, True, True),
    ],
)
def test_the_languages_choose_positions_and_every_pair_searches(load, overrides, pairs, rotary, ngrams):
    recipe = resolved(load("preset=cpu", *overrides), pairs)
    assert (recipe.teacher.rotary, getattr(recipe.decoding, "ngrams", False)) == (rotary, ngrams)


@pytest.mark.parametrize(
    ("overrides", "sources", "times", "steps"),
    [([], 40_000, 2, 3_418), ([], 500_000, 0, 3_418), (["data.mono_source=[]"], 500_000, 3, 5_127)],
)
def test_little_source_text_is_recombined_and_none_lengthens_the_teacher(
    load, overrides, sources, times, steps
):
    recipe = resolved(load("preset=cpu", *overrides), 40_000, pieces=1_000_000, sources=sources)
    assert (recipe.distil.recombine, recipe.teacher.max_steps) == (times, steps)


@pytest.mark.parametrize(
    ("override", "share"), [("seed=1", 0.5), ("target=ja", 0), ("student.kind=soft-copy", 0)]
)
def test_a_ctc_student_ends_on_real_pairs_where_the_word_orders_agree(load, override, share):
    assert resolved(load("preset=cpu", override), 40_000).real_pairs.share == share


def test_few_pairs_train_longest_from_random_weights_within_a_limit_of_epochs(load):
    recipes = load("preset=cpu"), load("preset=cpu", "pretrain.mix=mass")
    # 28,000 √90,000 pieces, and 40 epochs, in updates of 1,024.
    assert [teacher_settings(recipe, 9_000).max_steps for recipe in recipes] == [8_203, 3_516]
    assert [teacher_settings(recipe, 1_024).max_steps for recipe in recipes] == [1_500, 400]


@pytest.mark.parametrize(
    ("overrides", "pairs", "mix"),
    [
        (["data.mono_target=mono.de"], 19_999, "mass"),
        (["data.mono_target=mono.de", "source=ja"], 19_999, "mass+jass"),
        (["data.mono_target=mono.de", "target=ja"], 3_000, "mass+jass"),
        (["data.mono_target=mono.de"], 20_000, None),
        (["data.mono_target=mono.de", "pretrain.mix=none"], 3_000, None),
        ([], 3_000, None),
        (["pretrain.mix=mass"], 10**6, "mass"),
    ],
)
def test_the_mix_follows_from_the_data_and_the_languages(load, overrides, pairs, mix):
    recipe = resolved(load("preset=cpu", *overrides), pairs)
    assert (recipe.pretrain.mix if recipe.pretrains else None) == mix


def test_the_reference_names_every_key():
    reference = (PROJECT / "docs" / "recipe.md").read_text(encoding="utf-8")
    names = {key.rpartition(".")[2] for key in dotted_keys(Recipe)}
    assert [name for name in names if not re.search(rf"`\[?(\w+\.)?{name}\]?`", reference)] == []


@pytest.mark.parametrize("path", sorted((PROJECT / "recipes").glob("*.toml")), ids=lambda path: path.name)
def test_the_projects_recipes_find_their_corpora(path, real_data):
    assert load_recipe(path).data.test.source.is_relative_to(real_data)


RELEASED_KEYS = {
    "data": "train distilled dev test mono_source mono_target encoding max_pieces max_length_ratio raw",
    "data.train": "source target file lines columns header quoted encoding",
    "data.train.file": "url sha256 archive member",
    "tokenizer": "vocabulary_size model",
    "pretrain": "mix mass_share bmass_share brss_direction analyser pairs model",
    "teacher": "width feed_forward_width heads encoder_layers decoder_layers rotary piece_dropout start_from "
    "model revision prefix source_code target_code",
    "distil": "mono_share beam",
    "student": "kind width feed_forward_width encoder_layers decoder_layers frames_per_piece reorder "
    "normalise_kernel",
    "decoding": "ngrams blank_penalty length_rule half_width normalise_scores dedup",
    "export": "include_teacher",
    "hardware": "device precision threads",
}
RELEASED_TRAINING_KEYS = """max_steps batch_tokens accumulate optimiser learning_rate warmup_steps schedule
weight_decay dropout label_smoothing validate_every patience average"""


def test_every_key_of_release_125b74d_is_still_taken():
    keys = {f"{table}.{name}" for table, names in RELEASED_KEYS.items() for name in names.split()}
    keys |= {
        f"{at}.{name}" for at in ("pretrain", "teacher", "student") for name in RELEASED_TRAINING_KEYS.split()
    }
    assert keys - set(dotted_keys(Recipe)) == set()
