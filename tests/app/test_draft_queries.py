"""What pages count, compare and sort in the database agrees with working out every student's grade."""

from collections import Counter
from decimal import Decimal

import pytest
from django.db.models import F

from fairmark.grading.changes import Change
from fairmark.grading.draft import draft_of
from fairmark.grading.draft_queries import only_changed, outcomes
from fairmark.grading.models import Regrade, Result
from fairmark.grading.tally import tally_of

# On half a cent, just under it, and a third that a slope of 1.5 takes to it.
CROWD_GRADES = ["6.125", "6.124999999", "0.003333333", "10", "0", "4.015", "8.1"]


@pytest.fixture
def cohort(make_cohort):
    """Published, with those crowd-grades and then a late student, a pending one, and two who handed in nothing."""
    cohort = make_cohort(11, reviews_due=1)
    *graded, late, _, zero, excused = cohort.students
    cohort.start_reviewing(cohort.students[:-2]).close()
    for student in [*graded, late]:
        cohort.staff_grade(student, 5)
    cohort.run()
    for student, crowd_grade in zip(graded, CROWD_GRADES, strict=True):
        Result.objects.filter(student=student).update(crowd_grade=Decimal(crowd_grade))
    Result.objects.filter(student__in=[late, zero]).update(late_penalty=2, review_part=Decimal("1.25"))
    Result.objects.filter(student=graded[-1]).update(review_grade=None)
    cohort.press("ruling", zero.pk, kind="zero")
    cohort.press("ruling", excused.pk, kind="excused")
    cohort.publish()
    return cohort


def edits(cohort):
    """Each yields how many grades then differ from the latest publication."""
    first, *_, eight, late, pending, zero, excused = cohort.students
    yield 0
    for student, kind in [(zero, "zero"), (excused, "excused")]:
        cohort.press("ruling", student.pk, kind=kind, reason="A new note")
    yield 2
    cohort.assignment.rulings.update(reason="")
    cohort.press("ruling", first.pk, kind="override", grade="6.13")  # the same figure, but not the same status
    yield 1
    cohort.press("ruling", first.pk, kind="")
    cohort.press("anchor-add", crowd_grade="8.1", final_grade=8)  # falls by exactly a trifle
    yield 5
    cohort.press("anchor-add", crowd_grade="8.1", final_grade="7.99")
    yield 5
    cohort.press("letters", written="A 7.99, B 6, F 0")
    yield 9
    cohort.publish()
    cohort.press("letters", written="A 8, B 6, F 0")
    yield 1
    cohort.press("anchor-add", crowd_grade=2, final_grade=3)
    yield 6
    for student, grade in [(late, 1), (pending, 7), (eight, "9.5")]:
        Regrade.objects.create(submission=cohort.submission_of(student), grade=Decimal(grade))
    cohort.press("ruling", zero.pk, kind="")
    cohort.press("ruling", excused.pk, kind="override", grade=0)
    cohort.press("ruling", first.pk, kind="excused")
    yield 9
    cohort.press("final-scale", top=100)
    yield 11


def opens_appeal(before, after, top):
    if before.final_grade is None:
        return True
    fall = None if after.final_grade is None else before.final_grade / before.publication.top - after.final_grade / top
    return fall is not None and fall > Decimal("0.01")


def close_to(value):
    return None if value is None else pytest.approx(float(value), abs=1e-7)


@pytest.mark.slow
def test_the_queries_agree_with_the_grades_through_every_kind_of_edit(cohort):
    statuses = set()
    for expected in edits(cohort):
        draft, previous = draft_of(cohort.assignment), cohort.assignment.publications.latest("number")
        grades = {grade.student_id: grade for grade in draft.grades()}
        statuses |= {grade.status for grade in grades.values()}
        for student, *row in outcomes(draft).values_list("student", F("status"), F("final"), F("work"), F("crowd")):
            grade = grades[student]
            steps = (None, None) if grade.status == "zero" else (grade.consensus, grade.crowd_grade)
            assert row == [grade.status, *map(close_to, (grade.final_grade, *steps))]

        tally = tally_of(outcomes(draft))
        finals = [one.final_grade for one in grades.values() if one.final_grade is not None]
        assert tally.counts == Counter(grade.status for grade in grades.values())
        assert float(tally.average) == close_to(sum(finals) / len(finals))

        changed = {
            before.student_id: opens_appeal(before, grades[before.student_id], draft.curve.top)
            for before in previous.current_grades()
            if Change(before, grades[before.student_id], draft.curve.top).aspects
        }
        assert dict(only_changed(outcomes(draft), draft, previous).values_list("student", F("opens_appeal"))) == changed
        assert len(changed) == expected
    assert len(statuses) == 6
