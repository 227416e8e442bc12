import pytest

from ikki.evaluation.choosing import DevJudge
from ikki.text.segments import Result


@pytest.mark.parametrize(("language", "cut_short"), [("de", 25), ("th", 50)])
def test_only_a_long_line_counts_as_cut_short(language, cut_short):
    references, written = ["a" * 60, "b" * 40, "b" * 40, "c" * 10], ["a" * 35, "b" * 24, "b" * 23, "c"]
    scores = DevJudge(references, language)([Result(text, 1, "student", (), None) for text in written])
    assert scores.cut_short == cut_short
    assert scores.merit < scores._replace(cut_short=0).merit
