"""A translation that loses a negation has an omission, however little else it lacks."""

from itertools import product

import pytest

from ikki.corpus.batches import write_pairs
from ikki.corpus.lexicon import lexicon_arrays
from ikki.runtime.lexicon import OMISSION, Lexicon
from ikki.text.subwords import Tokenizer, train_tokenizer

NOUNS = {"file": "Datei", "page": "Seite", "cell": "Zelle", "table": "Tabelle", "row": "Zeile"}
VERBS = {"saved": "gespeichert", "opened": "geöffnet", "found": "gefunden", "read": "gelesen"}
TEXT = [
    pair
    for (noun, Nomen), (verb, Verb) in product(NOUNS.items(), VERBS.items())
    for pair in [
        (f"the {noun} was {verb}", f"die {Nomen} wurde {Verb}"),
        (f"the {noun} could not be {verb}", f"die {Nomen} konnte nicht {Verb} werden"),
        (f"the {noun} was not {verb}", f"die {Nomen} wurde nicht {Verb}"),
        (f"no {noun} was {verb}", f"keine {Nomen} wurde {Verb}"),
        (f"a {noun} was {verb}", f"eine {Nomen} wurde {Verb}"),
    ]
] * 10


@pytest.fixture(scope="module")
def omits(tmp_path_factory):
    folder = tmp_path_factory.mktemp("negation")
    (folder / "pieces").write_bytes(train_tokenizer((a for pair in TEXT for a in pair), 500, ["en", "de"]))
    tokenizer = Tokenizer(folder / "pieces")
    pairs = write_pairs(folder, "train", (tuple(map(tokenizer.encode, pair)) for pair in TEXT))
    lexicons = {}
    for tags in ("en-GB", "de"), ("en", "fi"), ("fi", "de"):  # Finnish has no list
        arrays = lexicon_arrays(tokenizer, (target for _, target in TEXT), pairs, 1, tags=tags)
        lexicons[tags] = Lexicon(list(map(bytearray, arrays.values())), "the lexicon")

    def review(source, target, tags=("en-GB", "de")):
        ((faults, _),) = lexicons[tags].review([tokenizer.encode(source)], [tokenizer.encode(target)])
        return bool(faults & OMISSION)

    return review


def test_the_words_beside_a_negation_do_not_stand_for_it(omits):
    pair = "the file could not be saved", "die Datei konnte gespeichert werden"
    assert omits(*pair)
    assert not omits(*pair, tags=("fi", "de"))


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("the file could not be saved", "die Datei konnte nicht gespeichert werden", False),
        ("the file could not be saved", "keine Datei konnte gespeichert werden", False),
        ("no file was saved", "Datei wurde gespeichert", True),
        ("the file wasn't saved", "die Datei wurde gespeichert", True),
        ("the file wasn’t saved", "die Datei wurde gespeichert", True),
        ("the file was never saved", "die Datei wurde gespeichert", True),
        ("the file was saved (reno)", "die Datei wurde gespeichert", False),
        ("the node file was saved", "die Datei wurde gespeichert", False),
    ],
)
def test_any_negation_translates_one_and_part_of_a_word_is_none(omits, source, target, expected):
    assert omits(source, target) == omits(source, target, ("en", "fi")) == expected
