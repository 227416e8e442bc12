from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ikki.japanese.analysis import CUTS, OPENS, Analysis, Word, boundary_f1, edges, reorder, snap

MARKS = st.lists(st.sampled_from([0, 0, OPENS, CUTS, OPENS | CUTS]), min_size=1, max_size=30)


def analysed(written):
    """From words parted by spaces, and bunsetsu by bars."""
    return Analysis.of(
        Word(word, number == 0, word in "はをの")
        for bunsetsu in written.split("|")
        for number, word in enumerate(bunsetsu.split(" "))
    )


@pytest.mark.parametrize(
    ("written", "reordered"),
    [
        ("私 の|兄 は|本 を|読む 。", "兄 私の は 読む 本を 。"),
        ("朝 、|パン を|食べ た", "朝 、 食べた パンを"),
        ("はな を|見る", "見る はなを"),
        ("「 猫 」 を|読む 。", "「 猫 」 読む を 。"),
    ],
)
def test_bunsetsu_reverse_between_the_cutting_tokens(written, reordered):
    sentence = analysed(written)
    assert " ".join(map("".join, reorder(sentence.text, sentence.marks))) == reordered


@given(marks=MARKS)
def test_reordering_is_a_permutation_that_leaves_cutting_tokens_in_place(marks):
    order = list(chain.from_iterable(reorder(range(len(marks)), marks)))
    assert sorted(order) == list(range(len(marks)))
    assert all(order[place] == place for place, mark in enumerate(marks) if mark & CUTS)


@pytest.mark.parametrize(
    ("starts", "marks", "moved"),
    [
        ([0, 2, 3, 4, 6, 8], [OPENS, OPENS, CUTS, OPENS, OPENS, CUTS], 0),  # 私の 兄 は 本を 読む 。
        ([0, 2, 3, 4, 5, 8], [OPENS, OPENS, CUTS, OPENS, OPENS, CUTS], 1),  # 私の 兄 は 本 を読む 。
        ([0, 2, 2, 2, 3, 4, 6, 8], [OPENS, OPENS, 0, 0, CUTS, OPENS, OPENS, CUTS], 0),  # 兄 in three bytes
    ],
)
def test_boundaries_move_to_the_nearest_edge_of_a_piece(starts, marks, moved):
    assert snap(analysed("私 の|兄 は|本 を|読む 。").marks, starts) == (marks, moved)


@given(marks=MARKS, data=st.data())
def test_snapping_gives_each_piece_a_mark_and_counts_what_moved(marks, data):
    starts = sorted([0, *data.draw(st.lists(st.integers(0, len(marks) - 1)))])
    snapped, moved = snap(marks, starts)
    assert len(snapped) == len(starts)
    assert moved == len(set(edges(marks)) - set(starts))
    assert snap(marks, range(len(marks))) == (marks, 0)


def test_tidying_spaces_keeps_the_bunsetsu():
    words = [
        Word("　", True, False),
        Word("猫が", False, False),
        Word("  ", True, False),
        Word("鳴く ", False, False),
    ]
    assert Analysis.of(words).tidied().bunsetsu == ["猫が ", "鳴く"]


def test_f1_counts_inner_boundaries():
    assert boundary_f1([analysed("a|b|c d")], [analysed("a|b c|d")]) == 0.5
