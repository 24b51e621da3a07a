"""Practice tells how a class grades, but samples can be unlike the real work."""

from dataclasses import replace

import numpy as np
import pytest

from tests.engine.builders import last_result, round_of

STUDENTS = 60
SAMPLES = np.array([3.0, 6.0, 8.0])


def outcome(method, *, generosity, practice):
    """Grades less the truth, and whether the intervals hold it. `practice` gives a student's grades of the samples."""
    rng = np.random.default_rng(2)
    worth, bias = rng.normal(6, 1.2, STUDENTS), rng.normal(generosity, 0.6, STUDENTS)
    pairs = [((reviewer + step) % STUDENTS, reviewer) for reviewer in range(STUDENTS) for step in (1, 3, 7, 12, 20)]
    real = round_of([(work, who, np.clip(rng.normal(worth[work] + bias[who]), 0, 10)) for work, who in pairs])
    tried = [
        (sample, who, np.clip(grade, 0, 10))
        for who in range(STUDENTS)
        for sample, grade in enumerate(practice(who, bias[who], rng))
    ]
    result = last_result(method, replace(round_of(tried, dict(enumerate(SAMPLES))), is_practice=True), real)
    return result.grade - worth, result.low is not None and (result.low <= worth) & (worth <= result.high)


@pytest.mark.parametrize("method", ["calibrated", "sabtxt"])
@pytest.mark.parametrize("spread", [1, 0.3])
def test_a_gap_that_only_the_samples_cause_moves_the_class_by_about_half_of_it_at_most(method, spread):
    def over_graded(who, bias, rng):
        return rng.normal(SAMPLES.mean() + spread * (SAMPLES - SAMPLES.mean()) + 1.5 + bias)

    error, _ = outcome(method, generosity=0, practice=over_graded)
    assert -0.9 < error.mean() < 0


def test_easy_samples_do_not_narrow_the_intervals():
    _, holds = outcome("calibrated", generosity=1, practice=lambda who, bias, rng: rng.normal(SAMPLES, 0.3))
    assert holds.mean() > 0.8


@pytest.mark.parametrize("method", ["calibrated", "sabtxt"])
def test_students_who_type_zero_to_get_past_practice_hardly_move_the_class(method):
    error, _ = outcome(
        method, generosity=0, practice=lambda who, bias, rng: rng.normal(SAMPLES + bias) * (who % 10 > 2)
    )
    assert abs(error.mean()) < 0.3
