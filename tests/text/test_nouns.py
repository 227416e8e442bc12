import pytest

from ikki.text.nouns import with_compounds_cased

PIECES = {"Modus": [7], "modus": [8, 9], "Wert": [5], "wert": [6], "fähig": [3], "Fähig": [4], "Nach": [1]}
PIECES["AnzahlBytes"] = [2]


def encode(word):
    return PIECES.get(word, [10, 11])


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Der Bitmap-modus.", "Der Bitmap-Modus."),
        ("x-wert, y-wert", "x-Wert, y-Wert"),
        ("Die UNO-DienstNamen beim SystemStart", "Die UNO-Dienstnamen beim Systemstart"),
    ],
)
def test_a_noun_in_a_compound_has_a_capital_only_after_a_hyphen(written, expected):
    assert with_compounds_cased(written, "The mode.", encode) == expected
    assert with_compounds_cased(written, written, encode) == written


@pytest.mark.parametrize(
    "text",
    [
        "Java-fähig",
        "Writer-spezifisch",
        "Links-nach-rechts",
        "mit -modus",
        "PowerPoint",
        "LehrerInnen",
        "AnzahlBytes",
    ],
)
def test_other_words_keep_their_case(text):
    assert with_compounds_cased(text, "The mode.", encode) == text
