import random

import pytest
from spellchecker import SpellChecker

from ikki import IkkiError, Translator
from ikki.corpus.spelling import learn_spelling
from ikki.evaluation.flaws import flaws
from ikki.runtime.manifest import read_manifest, write_manifest
from ikki.text.segments import Result, as_text
from ikki.text.spelling import FILE, TYPO, Speller

LINES = [
    *["Select the paragraph and the table."] * 30,
    *["Insert a separate Table to fit the form."] * 3,
    *["Use the toolbarr."] * 2,
    "Ask Zbigniew.",
]


@pytest.fixture(scope="module")
def speller():
    return Speller(**learn_spelling(LINES))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("teh", "the"),
        ("pargraph", "paragraph"),
        ("paragrap", "paragraph"),
        ("tablle", "table"),
        ("tabke", "table"),
        ("tabkle", "table"),
        ("seperate", "separate"),
        ("Selcet", "Select"),
    ],
)
def test_a_slip_of_one_key_is_read_as_the_word_and_reported(speller, typed, meant):
    assert speller.read(f"{typed}, {typed}.")[:2] == (
        f"{meant}, {meant}.",
        (f"{TYPO}: {typed} is read as {meant}",),
    )


@pytest.mark.parametrize(
    "text",
    [
        "The tale from a stable.",  # real words that the training text lacks
        "Ask Forn.",  # a name: the text never has Form
        "Use the toolbar, toolbarr or toolbarrr.",  # a rare word of no dictionary is no model for others
        'Replace "teh" with it.',
        "It is 5 fiy.",
        "Use a separater.",  # a known word with an ending
        "Use ttable-like tabke's and tabke.txt.",
        "ctable or tabqe",  # no key beside it
    ],
)
def test_what_may_be_meant_is_left_as_it_is(speller, text):
    assert speller.read(text)[:2] == (text, ())


def test_no_word_of_the_dictionary_or_of_the_training_text_changes():
    draw, real = random.Random(1), sorted(word for word in SpellChecker("en") if len(word) in (3, 4))
    made_up = ["".join(draw.choices("aeinrst", k=4)) for _ in range(300)]
    common = draw.sample(real, 300)
    speller = Speller(**learn_spelling([*common * 5, *map(str.title, common * 5), *made_up]))
    text = " ".join(real + made_up)
    assert speller.read(text)[:2] == (text, ())
    assert speller.read(text.title())[:2] == (text.title(), ())


def test_the_file_lists_no_rare_name():
    assert "zbigniew" not in str(learn_spelling(LINES * 3)).lower()


@pytest.mark.parametrize(
    ("source", "expected", "typos"),
    [
        ("Select teh table.", "sELECT THE TABLE.", 1),
        (
            "Select teh table. Fit the <b>pargraph</b> to %s.",
            "sELECT THE TABLE. fIT THE <b>PARAGRAPH</b> TO %s.",
            2,
        ),
        ("Select <code>teh</code> or `tabke`.", "sELECT <code>teh</code> OR `tabke`.", 0),
        ("Select 500 fiy.", "sELECT 500 FIY.", 0),
        ("SELECT TEH TABLE.", "SELECT TEH TABLE.", 0),
    ],
)
def test_the_model_reads_the_word_that_was_meant_and_codes_stay(whole_text, speller, source, expected, typos):
    (translation,) = whole_text(speller=speller)([[source]])
    assert (as_text(translation.segment), len(translation.reasons)) == (expected, typos)


def test_an_exported_model_translates_a_typo_as_the_word_unless_raw(model_copy):
    typed, clean = "The teacher sees the chidl.", "The teacher sees the child."
    guess, wanted = Translator(model_copy).translate_with_details([typed, clean])
    assert guess.text == wanted.text
    assert f"{TYPO}: chidl is read as child" in guess.reasons
    assert TYPO not in str(Translator(model_copy, raw=True).translate_with_details([typed])[0].reasons)
    manifest = read_manifest(model_copy)
    (model_copy / FILE).write_text('{"counts": []}')
    with pytest.raises(IkkiError, match="truncated or altered"):
        Translator(model_copy)
    write_manifest(model_copy, manifest)
    with pytest.raises(IkkiError, match="is damaged"):
        Translator(model_copy)


def test_the_report_counts_lines_with_typos_and_not_each_word():
    results = [Result("a", 1, "student", (f"{TYPO}: {word}", f"{TYPO}: teh"), None) for word in ("adn", "fo")]
    assert flaws(["a", "a"], results, ["a", "a"])["reasons"] == {TYPO: 2}


def test_looking_only_where_a_slip_can_be_misses_none(monkeypatch):
    draw = random.Random(1)
    words = ["".join(draw.choices("aeiklst", k=draw.randint(3, 7))) for _ in range(4_000)]
    speller = Speller({word: draw.randint(1, 999) for word in words[:300]})
    quickly = list(map(speller.meant, words))
    monkeypatch.setattr(speller, "_places", lambda word: range(len(word) + 1))
    assert quickly == list(map(speller.meant, words))
    assert sum(map(str.__ne__, quickly, words)) > 200


def test_a_typo_is_found_some_words_after_a_number(speller):
    assert speller.read("Select 5 and teh table.")[0] == "Select 5 and the table."
