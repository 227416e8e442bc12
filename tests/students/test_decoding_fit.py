import pytest

from ikki.students.ctc.export import best_ngram_weight


@pytest.mark.parametrize(
    ("merits", "chosen"),
    [
        ({0.1: 100.0, 0.2: 100.01, 0.3: 100.2}, 0.2),
        ({0.1: 100.0, 0.2: 100.1, 0.3: 100.4, 0.45: 100.6}, 0.3),
        ({0.2: 100.0, 0.3: 100.5, 0.6: 101.5}, 0.6),
        ({0.1: 100.1, 0.2: 100.0}, 0.1),
        ({None: 90.0}, None),
    ],
)
def test_an_ngram_weight_that_slows_the_search_must_earn_its_time(merits, chosen):
    assert best_ngram_weight(merits) == chosen
