import pytest
from hypothesis import given
from hypothesis import strategies as st

from ikki.text.sentences import split_sentences, split_until


@given(line=st.text("aB ,.。、「」?"), limit=st.integers(1, 12), language=st.sampled_from(["en", "ja"]))
def test_parts_fit_and_lose_nothing(line, limit, language):
    sentences = split_sentences(line.strip(), language)
    parts = [part for each in sentences for part in split_until(each, lambda part: len(part) <= limit)]
    assert all(0 < len(part) <= limit for part in parts)
    assert "".join(parts).replace(" ", "") == line.replace(" ", "")


def test_clauses_are_cut_before_words():
    parts = split_until("Three four five, six seven.", lambda part: len(part) <= 20)
    assert list(parts) == ["Three four five,", "six seven."]


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["Mr. Lee left.", "Why?", '"Go."']),
        ("de", ["Am 3. Mai kam Dr. Roth.", "Gut."]),
        ("ja", ["座って。", "5分休もう。", "本当?", "うん!"]),
        ("ja", ["「来て。早く。」と母が言った。", "行くの?と聞いた。"]),
        ("ja", ["「寒い?」", "「少し。」"]),
    ],
)
def test_known_sentences(language, sentences):
    assert split_sentences(("" if language == "ja" else " ").join(sentences), language) == sentences


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("猫が好きです 窓を開けてください", ["猫が好きです。", "窓を開けてください"]),
        ("もう寝るよ また明日", ["もう寝るよ。", "また明日"]),
        ("昨日買った 本を読んだ 人", ["昨日買った 本を読んだ 人"]),
        ("行きます と言った", ["行きます と言った"]),
    ],
)
def test_a_space_may_end_a_japanese_sentence(text, sentences):
    assert split_sentences(text, "ja") == sentences
