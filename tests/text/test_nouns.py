import pytest

from ikki.text.nouns import with_nouns_capitalised

PIECES = {"Modus": [7], "modus": [8, 9], "Wert": [5], "wert": [6], "fähig": [3], "Fähig": [4], "Nach": [1]}


def encode(word):
    return PIECES.get(word, [10, 11])


@pytest.mark.parametrize(
    ("written", "expected"),
    [("Der Bitmap-modus.", "Der Bitmap-Modus."), ("x-wert, y-wert", "x-Wert, y-Wert")],
)
def test_a_noun_that_ends_a_compound_gets_its_capital(written, expected):
    assert with_nouns_capitalised(written, "The mode.", encode) == expected
    assert with_nouns_capitalised(written, written, encode) == written


@pytest.mark.parametrize("text", ["Java-fähig", "Writer-spezifisch", "Links-nach-rechts", "mit -modus"])
def test_other_words_keep_their_case(text):
    assert with_nouns_capitalised(text, "The mode.", encode) == text
