import random

import pytest

from ikki.evaluation.cascade import calibrate_cascade, cascade_curve
from ikki.evaluation.lengths import bleu_by_length

RIGHT = [f"this is sentence {number} of many" for number in range(200)]
RATED = [("wrong", 0.1) if number // 10 % 4 == 0 else (text, 0.9) for number, text in enumerate(RIGHT)]


def test_the_default_share_is_the_least_that_reaches_the_teacher():
    calibration = calibrate_cascade(RATED, RIGHT, RIGHT, "en")
    assert calibration.teacher_share == 0.25
    assert calibration.confidence_percentiles[::50] == [0.1, 0.9, 0.9]


def test_a_student_that_ties_by_luck_gets_help_and_a_better_one_does_not():
    def share(student_errs, teacher_errs):
        rated = [("wrong", 0.1) if n in student_errs else (text, 0.9) for n, text in enumerate(RIGHT)]
        teacher = ["wrong" if n in teacher_errs else text for n, text in enumerate(RIGHT)]
        return calibrate_cascade(rated, teacher, RIGHT, "en").teacher_share

    lines = random.Random(1).sample(range(len(RIGHT)), 40)
    assert share(lines[:20], lines[20:]) > 0
    assert share([], lines[20:]) == 0


def test_a_random_choice_gains_more_slowly():
    chosen, drawn = (dict(cascade_curve(RATED, RIGHT, RIGHT, "en", at_random)) for at_random in (False, True))
    assert (chosen[0], chosen[1]) == (drawn[0], drawn[1])
    assert drawn[0.25] < chosen[0.25] == pytest.approx(100)


def test_bleu_by_source_length():
    groups = bleu_by_length([60, 10, 11], ["wrong", *RIGHT[1:3]], RIGHT[:3], "en")
    assert groups == [("1-10", 1, pytest.approx(100)), ("11-15", 1, pytest.approx(100)), ("51-", 1, 0)]
