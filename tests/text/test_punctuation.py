import pytest

from ikki.text.punctuation import without_debris
from ikki.text.slots import WORD_SLOTS

NAME = WORD_SLOTS[0]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Python- Beispiele", "Python-Beispiele"),
        (f"Hilfe- {NAME} und {NAME}- Änderungen", f"Hilfe-{NAME} und {NAME}-Änderungen"),
        ("Ja,, gut,: so,.", "Ja, gut: so."),
        ("Gut;, wenn", "Gut; wenn"),
        ("Ein Fahrrad-.", "Ein Fahrrad."),
        ("Das „ Feld“", "Das „Feld“"),
    ],
)
def test_debris_goes_unless_the_source_has_some(written, expected):
    assert without_debris(written, "Clean text.") == expected
    assert without_debris(written, "But wait-") == written


@pytest.mark.parametrize(
    ("written", "expected", "source"),
    [("Gib an,den Text", "Gib an, den Text", "Type red,green"), ("/ Ebene", "Ebene", "/ level")],
)
def test_a_tight_comma_and_a_stray_start_are_mended_unless_the_source_has_them(written, expected, source):
    assert without_debris(written, "Clean text.") == expected
    assert without_debris(written, source) == written


@pytest.mark.parametrize(
    "text",
    ["Kopf- und Fußzeile", "Ein-, Ausgabe", "a, b,...", "Note A-", "Datei - Öffnen", "x,.txt", "2,5 und x,y"],
)
def test_proper_punctuation_stays(text):
    assert without_debris(text, "Clean text.") == text


@pytest.mark.parametrize("written", ["- 5 Grad", f"- {WORD_SLOTS[10]} Grad"])
def test_a_minus_sign_at_the_start_stays(written):
    assert without_debris(written, "Minus 5 degrees") == written
