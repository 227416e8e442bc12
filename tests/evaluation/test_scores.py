import math

import pytest

from ikki import IkkiError
from ikki.corpus.synthetic import generate_pairs
from ikki.evaluation.scores import bleu, bleu_metric, compare

REFERENCES = [german for _, german in generate_pairs(60, seed=1)]


@pytest.mark.parametrize(
    ("hypothesis", "expected"),
    [
        ("a b c d e", 100),
        ("a b c d x", 100 * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25),
        ("a b c d E", 100 * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25),
        ("a b c d", 100 * math.exp(1 - 5 / 4)),
    ],
)
def test_known_cased_bleu(hypothesis, expected):
    assert bleu([hypothesis], ["a b c d e"], "en") == pytest.approx(expected)


def test_unequal_lists_are_refused():
    with pytest.raises(IkkiError, match="1 translations against 2"):
        bleu(["a"], ["a", "b"], "en")
    with pytest.raises(IkkiError, match="59 translations against 60"):
        compare([("short", REFERENCES[1:])], REFERENCES, "de")


def test_a_worse_system_is_significant_and_an_identical_one_is_not():
    good = [line.replace("Hund", "Fisch") for line in REFERENCES]
    bad = [" ".join(line.split()[::2]) for line in REFERENCES]
    result = compare([("good", good), ("same", good), ("bad", bad)], REFERENCES, "de")
    _, same, worse = result["systems"]
    assert (same["bleu_p_value"], same["chrf_p_value"]) == (1, 1)
    assert max(worse["bleu_p_value"], worse["chrf_p_value"]) < 0.01
    assert "bs:1000" in result["signatures"]["bleu"]


@pytest.mark.parametrize(
    ("language", "splitter"),
    [("th", "char"), ("km", "char"), ("yue", "zh"), ("zh-Hant", "zh"), ("ja", "ja-mecab"), ("pt-BR", "13a")],
)
def test_a_language_without_spaces_is_not_scored_by_them(language, splitter):
    assert bleu_metric(language).tokenizer_signature.startswith(splitter)
