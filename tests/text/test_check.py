import pytest

from ikki.text.check import Fault, faults
from ikki.text.codes import CodeFinder


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("<b>Buy</b> 1,000.5 <i>kg</i> for {a}", "Für {a} <i>kg</i> 1.000,5 <b>kaufen</b>", []),
        ("&Open", "Ö&ffnen", []),
        ("Hi {a}", "Hallo", [Fault.CODES]),
        ("Hi {a}", "Hallo {a} und {a}", [Fault.CODES]),
        ("%s has %d", "%d hat %s", [Fault.ORDER]),
        ("<a>A <b>dog</b></a>", "<a>Ein</a> <b>Hund</b>", [Fault.NESTING]),
        ("A <b>red</b> dog", "Ein <b></b> roter Hund", [Fault.EMPTY]),
        ("Take 2.5 of 10", "Nimm 25 von 10", [Fault.NUMBERS]),
        ("Take 0.125", "Nimm 125", [Fault.NUMBERS]),
        ("Take 2", "Nimm 2 von 3", [Fault.NUMBERS]),
        ("Take twenty", "Nimm 20", []),
    ],
)
def test_known_faults(source, translation, expected):
    assert faults(CodeFinder("en", "de")([source]), CodeFinder("de", "en")([translation])) == expected


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("三千五百円", "3500 yen", []),
        ("三時半", "at 3:30", []),
        ("三千五百円", "350 yen", [Fault.NUMBERS]),
        ("高いです", "It is 350 yen", [Fault.NUMBERS]),
        ("高いです", "It is (dear", [Fault.BRACKETS]),
    ],
)
def test_known_faults_from_japanese(source, translation, expected):
    assert faults(CodeFinder("ja", "en")([source]), [translation]) == expected
