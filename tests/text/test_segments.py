from hypothesis import given
from hypothesis import strategies as st

from ikki.text.segments import join_parts, split_long


@given(line=st.text("ab ,.。、」"), limit=st.integers(1, 12))
def test_parts_fit_and_lose_nothing(line, limit):
    parts = list(split_long(line, lambda part: len(part) <= limit))
    assert all(0 < len(part) <= limit for part in parts)
    assert "".join(parts).replace(" ", "") == line.replace(" ", "")


def test_sentences_are_cut_before_clauses_and_clauses_before_words():
    parts = split_long("One two. Three four five, six seven.", lambda part: len(part) <= 20)
    assert list(parts) == ["One two.", "Three four five,", "six seven."]


def test_japanese_is_joined_without_spaces():
    assert join_parts(["はい。", "いいえ。"], "ja") == "はい。いいえ。"
    assert join_parts(["Yes.", "No."], "en") == "Yes. No."
