import random

import numpy as np
import pytest

from fairmark.common.errors import Refused
from fairmark.practice.models import Attempt, Sample
from tests.app.cohort import api, browser, upload, words


def add_sample(cohort, grade, **fields):
    cohort.press(
        "samples", **{"text": f"A sample worth {grade}", "grade": grade, "reasons": "The base case is missing"} | fields
    )
    return Sample.objects.last()


def practise(cohort, student, sample, grade):
    return cohort.press("practise", sample.pk, by=student, grade=grade, comment="My try")


def test_students_practise_first_and_see_the_staffs_grade_only_afterwards(make_cohort):
    cohort = make_cohort(2)
    student, sample = (
        cohort.students[0],
        add_sample(cohort, "3.25", text="Sample text", upload=upload("Okoro.txt", b"A past proof")),
    )
    cohort.start_reviewing()
    assert api(student).post(cohort.url("api-next-review")).status_code == 409

    before = cohort.press("review-start", by=student).text + cohort.page(student)
    assert "Sample text" in before
    assert not any(secret in before for secret in ("3.25", "base case", "Okoro"))
    assert browser(student).get(cohort.url("sample-file", sample.pk)).getvalue() == b"A past proof"

    assert "Staff3.25 The base case is missing You8 My try" in words(practise(cohort, student, sample, 8))
    practise(cohort, student, sample, "3.25")
    assert Attempt.objects.get().grade == 8
    cohort.review(student)
    assert "Your reviews 1 of 1" in cohort.page(student)
    assert "1 student gave it 8.00 on average" in cohort.page(cohort.ta, "samples")


def test_removing_the_last_sample_ends_the_practice(make_cohort):
    cohort = make_cohort(2)
    sample = add_sample(cohort, 4)
    assert add_sample(cohort, 4) == sample  # a double click
    cohort.start_reviewing()
    with pytest.raises(Refused, match="practice reviews"):
        cohort.claim(cohort.students[0])
    cohort.press("sample-remove", sample.pk)
    assert cohort.claim(cohort.students[0])


@pytest.mark.slow
@pytest.mark.parametrize("method", ["calibrated", "sabtxt"])
def test_practice_calibrates_a_first_assignment_that_has_no_staff_grade(make_cohort, method):
    cohort, rng = make_cohort(20, reviews_due=3, method=method), random.Random(4)
    worth = [rng.uniform(3, 7) for _ in cohort.students]
    bias = [rng.uniform(0, 2.5) for _ in cohort.students]

    def given(reviewer, quality):
        return round(min(10, quality + bias[reviewer] + rng.gauss(0, 0.4)), 1)

    samples = [add_sample(cohort, grade) for grade in (3, 5, 7)]
    cohort.start_reviewing()
    for index, student in enumerate(cohort.students):
        for sample in samples:
            practise(cohort, student, sample, given(index, float(sample.grade)))
    cohort.review_all(lambda reviewer, author: given(reviewer, worth[author]))

    def error(method):
        cohort.run(method)
        return np.mean((np.array(cohort.column("consensus"), dtype=float) - worth) ** 2)

    assert error(method) < 0.5 * error("mean")
