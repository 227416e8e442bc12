import json
import random
from string import ascii_lowercase

import pytest

from ikki import Translator
from ikki.corpus.spelling import learn_spelling
from ikki.runtime.manifest import read_manifest, write_manifest
from ikki.text.segments import as_text
from ikki.text.slots import SLOT
from ikki.text.spelling import FILE, Speller
from ikki.text.unseen import UNSEEN
from ikki.text.word_filter import WordFilter, word_filter

LINES = [*["Open the table and the form."] * 3, "Ask for a sonnet in the evening."]


@pytest.fixture(scope="module")
def speller():
    return Speller(**learn_spelling(LINES))


def unseen(reasons):
    return [reason.removeprefix(f"{UNSEEN}: ") for reason in reasons if reason.startswith(UNSEEN)]


@pytest.mark.parametrize(
    ("source", "expected", "marked"),
    [
        ("Open the sonnet.", "oPEN THE SONNET.", []),  # read once
        ("Open the mortgage.", "oPEN THE mortgage.", ["mortgage"]),
        ("Open the mortgage and the mortgage.", "oPEN THE mortgage AND THE mortgage.", ["mortgage"]),
        ("Open {a} and the <b>mortgage</b> form.", "oPEN {a} AND THE <b>mortgage</b> FORM.", ["mortgage"]),
        ("Open the <b>opentable</b> form.", "oPEN THE <b>opentable</b> FORM.", []),
        ("Open the opentable form.", "oPEN THE opentable FORM.", ["opentable"]),
        ("Ask for Zbigniew Herbert.", "aSK FOR Zbigniew Herbert.", []),
        ("Open Mortgage Table", "oPEN Mortgage tABLE", ["Mortgage"]),
        ("Mortgage", "Mortgage", ["Mortgage"]),
        ("Open teh table.", "oPEN THE TABLE.", []),
    ],
)
def test_a_word_that_the_model_never_read_is_copied(whole_text, speller, source, expected, marked):
    (translation,) = whole_text(speller=speller)([[source]])
    assert (as_text(translation.segment), unseen(translation.reasons)) == (expected, marked)


@pytest.mark.parametrize(
    ("model", "expected", "marked"),
    [
        (lambda text: SLOT.sub("", text), "Ask for .", ["Zbigniew"]),
        (lambda text: SLOT.sub(r"\g<0>\g<0>", text), "Ask for Zbigniew.", []),
        (lambda text: SLOT.sub(r"\g<0> \g<0>", text), "Ask for Zbigniew.", []),
        (lambda text: SLOT.sub(r"den\g<0>da", text), "Ask for den Zbigniew da.", []),
        (lambda text: SLOT.sub(r"猫\g<0>だ", text), "Ask for 猫Zbigniewだ.", []),
        (lambda _: "", "Ask for Zbigniew.", []),
    ],
)
def test_whatever_the_model_does_with_its_slot(whole_text, speller, model, expected, marked):
    (translation,) = whole_text(model, speller=speller)([["Ask for Zbigniew."]])
    assert (as_text(translation.segment), unseen(translation.reasons)) == (expected, marked)


def test_words_past_the_last_slot_go_to_the_model(whole_text):
    words = [f"qxz{letter * 3}" for letter in ascii_lowercase[:14]]
    (translation,) = whole_text(speller=Speller({"a": 1}, rare=word_filter([])))([[" ".join(words)]])
    assert as_text(translation.segment).lower().split() == words
    assert unseen(translation.reasons)


def test_the_filter_has_each_word_and_few_others():
    draw = random.Random(1)
    words = ["".join(draw.choices(ascii_lowercase, k=8)) for _ in range(4_000)]
    held = WordFilter(word_filter(words[:2_000]))
    assert all(word.title() in held for word in words[:2_000])
    assert sum(word in held for word in words[2_000:]) < 100


def test_an_exported_student_copies_and_a_teacher_or_an_earlier_model_does_not(model_copy):
    def marked(*mode):
        (result,) = Translator(model_copy, *mode).translate_with_details(["The teacher sees the mortgage."])
        return unseen(result.reasons)

    assert marked() == marked("cascade") == ["mortgage"]
    assert not marked("teacher")
    manifest, stored = read_manifest(model_copy), json.loads((model_copy / FILE).read_text())
    del stored["rare"]
    (model_copy / FILE).write_text(json.dumps(stored))
    write_manifest(model_copy, manifest)
    assert not marked()
