from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ikki.japanese.analysis import CUTS, OPENS, bunsetsu_spans
from ikki.objectives.mixes import OBJECTIVES, objectives_of

MASK, STRANGER = -1, -2
MARKS = st.lists(st.sampled_from([0, 0, OPENS, CUTS]), min_size=1, max_size=40)
SEEDS = st.integers(0, 2**32)
SHARES = st.floats(0.1, 1)


def draw(name, marks, seed, share=0.5):
    """The sentence is 0, 1, 2 and so on."""
    return OBJECTIVES[name](MASK, [STRANGER], share).draw(list(range(len(marks))), marks, Random(seed))


@pytest.mark.parametrize("name", ["mass", "bmass"])
@given(marks=MARKS, seed=SEEDS, share=SHARES)
def test_input_and_target_together_restore_the_sentence(name, marks, seed, share):
    source, target = draw(name, marks, seed, share)
    restored = [given if wanted == MASK else wanted for given, wanted in zip(source, target, strict=True)]
    assert restored == list(range(len(marks)))
    assert set(target) != {MASK}


@given(marks=MARKS, seed=SEEDS, share=SHARES)
def test_mass_masks_one_span_of_its_share(marks, seed, share):
    span = [piece for piece in draw("mass", marks, seed, share)[1] if piece != MASK]
    assert span == list(range(span[0], span[-1] + 1))
    assert abs(len(span) - share * len(marks)) <= 1


def test_mass_keeps_to_the_papers_odds():
    examples = [draw("mass", [0] * 20, seed) for seed in range(4_000)]
    starts = Counter(next(piece for piece in target if piece != MASK) for _, target in examples)
    shares = [starts[start] / 4_000 for start in (0, 5, 10)]
    assert shares == pytest.approx([0.2 + 0.6 / 11, 0.6 / 11, 0.2 + 0.6 / 11], abs=0.02)
    shown = Counter(min(source[piece], 0) for source, target in examples for piece in target if piece != MASK)
    assert [shown[kind] / 40_000 for kind in (MASK, STRANGER, 0)] == pytest.approx([0.8, 0.1, 0.1], abs=0.01)


@given(marks=MARKS, seed=SEEDS, share=SHARES)
def test_bmass_masks_only_whole_bunsetsu(marks, seed, share):
    source, target = draw("bmass", marks, seed, share)
    masked = [{piece == MASK for piece in source[start:stop]} for start, stop in bunsetsu_spans(marks)]
    assert all(len(kinds) == 1 for kinds in masked)
    assert abs(masked.count({True}) - share * len(masked)) <= 1
    assert [piece == MASK for piece in source] == [piece != MASK for piece in target]


def test_known_examples_of_each_objective():
    """Our Japanese for the sentence that Mao et al. gloss as "LoveLive is made of three projects"."""
    bunsetsu = "ラブ ライブ は|三 つ の|プロジェクト から|成る 。"
    words = [(word, number == 0) for each in bunsetsu.split("|") for number, word in enumerate(each.split())]
    marks = [OPENS * opens | CUTS * (word in "は。") for word, opens in words]

    def examples(name):
        objective = OBJECTIVES[name]("_", ["?"], 0.5)
        drawn = (objective.draw([word for word, _ in words], marks, Random(seed)) for seed in range(100))
        return {(" ".join(source), " ".join(target)) for source, target in drawn}

    assert ("ラブ ライブ _ _ _ _ _ から 成る 。", "_ _ は 三 つ の プロジェクト _ _ _") in examples("mass")
    assert ("_ _ _ 三 つ の _ _ 成る 。", "ラブ ライブ は _ _ _ プロジェクト から _ _") in examples("bmass")
    assert len(examples("bmass")) == 6  # any two of the four
    pair = "ラブ ライブ は 成る プロジェクト から 三 つ の 。", bunsetsu.replace("|", " ")
    assert (examples("brss.f"), examples("brss.r")) == ({pair}, {pair[::-1]})


@given(marks=MARKS)
def test_the_two_directions_of_brss_mirror_each_other(marks):
    reordered, sentence = draw("brss.f", marks, 0)
    assert sorted(reordered) == sentence == list(range(len(marks)))
    assert draw("brss.r", marks, 0) == (sentence, reordered)


@pytest.mark.parametrize("name", OBJECTIVES)
def test_a_draw_depends_on_its_seed_alone_and_leaves_the_sentence_be(name):
    sentence, marks = list(range(20)), [OPENS, 0] * 10
    assert OBJECTIVES[name](MASK, [STRANGER], 0.5).draw(sentence, marks, Random(3)) == draw(name, marks, 3)
    assert sentence == list(range(20))


@pytest.mark.parametrize(
    ("mix", "japanese"),
    [
        ("mass", ["mass"]),
        ("bmass", ["bmass"]),
        ("brss", ["brss.f"]),
        ("jass", ["bmass", "brss.f"]),
        ("mass+bmass", ["mass", "bmass"]),
        ("mass+brss", ["mass", "brss.f"]),
        ("mass+jass", ["mass", "bmass", "brss.f"]),
    ],
)
def test_the_seven_mixes(mix, japanese):
    assert objectives_of(mix, "ja", "forward") == japanese
    assert objectives_of(mix, "ja", "reverse") == [name.replace(".f", ".r") for name in japanese]
    assert objectives_of(mix, "ru", "forward") == ["mass"]
