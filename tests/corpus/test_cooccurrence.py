import json

import pytest

from ikki.corpus.cooccurrence import learn_cooccurrence
from ikki.text.cooccurrence import Cooccurrence
from ikki.text.phrases import PhraseTable, sealed

PAIRS = [
    *[("The <b>~Row</b>", "Die <b>Z~eile</b>")] * 9,
    *[("The cell", "Die Zelle")] * 90,
    ("The Kowalski file", "Die Akte Kowalski"),
]


@pytest.fixture(scope="module")
def entries():
    return learn_cooccurrence(PAIRS, len(PAIRS))


def test_a_word_expects_what_its_translations_hold_more_than_others_do(entries):
    assert entries == {"row": " zei9zeil9eile9ile 9"}


@pytest.mark.parametrize(
    ("source", "translation", "found"),
    [
        ("Row", "Zeile", 36),
        ("_ROW, row", "<i>Ze_ile</i>!", 36),
        ("Row", "Kopfzeile", 27),
        ("Row", "Zeilen", 27),
        ("Row", "Reihe", 0),
    ],
)
def test_recall_is_the_weight_that_is_found(entries, source, translation, found):
    assert Cooccurrence(PhraseTable(sealed(entries))).recall(source, translation) == (found + 5) / (36 + 10)


def test_unknown_words_say_nothing(entries):
    assert Cooccurrence(PhraseTable(sealed(entries))).recall("Kowalski", "Akte") == 0.5


def test_a_long_line_is_not_judged(entries):
    table, long = Cooccurrence(PhraseTable(sealed(entries))), "Row" + " x" * 50_000
    assert table.recall(long, "Zeile") == table.recall(long, "Reihe")
    assert not table.covers(long, "Zeile")


@pytest.mark.parametrize(
    ("source", "translation", "wanted"),
    [
        ("The row", "Kopfzeile", True),
        ("The row", "Die Reihe", False),
        ("Kowalski row", "Zeile", False),
        ("The", "Die", False),
        ("No row", "Zeile", False),
        ("Isn't row", "Zeile", False),
    ],
)
def test_a_label_is_covered_if_each_word_shows_and_none_negates(entries, source, translation, wanted):
    assert Cooccurrence(PhraseTable(sealed(entries)), "en").covers(source, translation) == wanted


def test_the_file_lists_no_word(entries):
    assert not any(word in json.dumps(sealed(entries)) for word in ("row", "zeil"))
