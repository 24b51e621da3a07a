import hashlib
import io
import math
from datetime import timedelta
from decimal import Decimal

import numpy as np
import pytest
from django.utils import timezone

from fairmark.common.numbers import rounded
from fairmark.grading.computing import run_compute
from fairmark.grading.consensus.methods import METHODS
from fairmark.grading.consensus.review_grades import REVIEW_GRADES
from fairmark.grading.inputs import evidence_fingerprint, run_parameters
from fairmark.grading.models import Result
from fairmark.grading.runs import is_out_of_date, run_request, runs_request_for_closed
from fairmark.reviews.models import Review, StaffGrade
from tests.app.cohort import browser, words

QUICK_METHODS = [name for name in METHODS if name != "sabtxt-bert"]


def test_crowd_grade_follows_the_papers_formula(make_cohort):
    cohort = make_cohort(3, reviews_due=2, top=Decimal(20), review_percent=30).start_reviewing()
    a, b, c = cohort.students
    cohort.review_all(lambda reviewer, author: [16, 12][reviewer], reviewers=[a, b])
    alone_with = cohort.review(c, 14).version.sent_by
    cohort.close().run()

    # a and b graded c with 16 and 12; c graded one of them with 14, and the other has a single review.
    consensus = {a: 13 if alone_with == a else 12, b: 15 if alone_with == b else 16, c: 14}
    errors = {a: [2] + [1] * (alone_with == b), b: [2] + [1] * (alone_with == a), c: [1]}
    for student, row in zip(cohort.students, cohort.grades(), strict=True):
        r = 1 - math.sqrt(np.mean(np.square(errors[student])) / (20**2 / 3.125))
        share = 0.5 if student == c else 1
        assert float(row["consensus"]) == consensus[student]
        assert float(row["review_grade"]) == pytest.approx(20 * r, abs=0.005)
        assert float(row["crowd_grade"]) == pytest.approx(0.7 * consensus[student] + 0.3 * share * r * 20, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("method", QUICK_METHODS)
def test_every_method_grades_a_class_and_staff_grades_stand(make_cohort, method):
    cohort = make_cohort(8, reviews_due=4, method=method).start_reviewing()
    cohort.review_all(lambda reviewer, author: 1 + author + reviewer % 2).close()
    for number, review in enumerate(Review.objects.all()):
        Review.objects.filter(pk=review.pk).update(rating=number % 11)
    cohort.staff_grade(cohort.students[0], "1.25")

    assert cohort.run().job.state == "done"

    grades = [float(grade) for grade in cohort.column("consensus")]
    assert grades[0] == 1.25
    assert np.corrcoef(grades, range(8))[0, 1] > 0.9
    cohort.publish()
    assert METHODS[method].explanation.replace("'", "&#x27;") in cohort.page(cohort.students[1])


@pytest.mark.parametrize("method", ["mean", "calibrated"])
@pytest.mark.parametrize("review_grade_method", REVIEW_GRADES)
def test_classes_with_nothing_to_go_by_get_no_grade_rather_than_zero(make_cohort, method, review_grade_method):
    empty = make_cohort(0, method=method, review_grade_method=review_grade_method)
    assert empty.run().job.state == "done"
    cohort = make_cohort(3, method=method, review_grade_method=review_grade_method)
    cohort.start_reviewing(cohort.students[:2]).close().run()
    assert cohort.column("status") == ["pending", "pending", "missing"]
    assert cohort.column("consensus") == cohort.column("crowd_grade") == cohort.column("final_grade") == [""] * 3


def test_method_that_cannot_work_fails_clearly_and_leaves_the_last_grades(make_cohort):
    cohort = make_cohort(3).start_reviewing().review_all()
    cohort.run()
    failed = cohort.run("sabtxt-bow")
    assert (failed.job.state, failed.job.attempts) == ("failed", 1)
    assert "It needs 20, and the course has 0" in failed.job.error
    assert "The last computation failed" in cohort.page(cohort.instructor, "grades")
    assert cohort.column("consensus") == ["7.00"] * 3


def test_sabtxt_learns_bias_from_earlier_assignments_on_any_scale_and_never_from_later(make_cohort):
    cohort = make_cohort(3, method="sabtxt", top=Decimal(100)).start_reviewing().review_all(lambda *_: 80).close()
    first = cohort.assignment
    for student in cohort.students[:2]:
        cohort.staff_grade(student, 60)
    cohort.new_assignment(method="sabtxt")
    cohort.start_reviewing().review_all(lambda *_: 9).close().run()
    assert cohort.column("consensus") == ["7.00"] * 3

    cohort.staff_grade(cohort.students[0], 1)
    cohort.assignment = first
    cohort.run()
    assert cohort.column("consensus") == ["60.00", "60.00", "80.00"]


def test_staff_grade_on_an_earlier_assignment_dates_a_run_that_learnt_from_it(make_cohort):
    cohort = make_cohort(3).start_reviewing().review_all().close()
    first = cohort.assignment
    cohort.new_assignment(method="calibrated")
    run = cohort.start_reviewing().review_all().close().run()
    cohort.assignment = first
    assert not is_out_of_date(run)
    cohort.staff_grade(cohort.students[0], 2)
    assert is_out_of_date(run)


def test_staff_ratings_count_toward_the_review_grade_by_their_weight(make_cohort):
    cohort = make_cohort(3, rating_percent=40).start_reviewing().review_all().close()
    for review, rating in zip(cohort.students[0].reviews.all(), [2, 7], strict=True):
        cohort.press("review-rate", review.pk, by=cohort.ta, rating=rating)
    cohort.run()
    cohort.publish()
    assert cohort.column("review_grade") == ["7.80", "10.00", "10.00"]
    assert "rated your reviews 4.50 out of 10, which makes up 40%" in cohort.page(cohort.students[0])


def test_colleagues_staff_grade_is_not_replaced_unseen(make_cohort):
    cohort = make_cohort(1).start_reviewing()
    work = cohort.submission_of(cohort.students[0])
    stamp = browser(cohort.instructor).get(cohort.url("submission", work.pk)).context["form"].stamp
    cohort.staff_grade(cohort.students[0], 9, "Elegant")

    asked = cohort.press("submission", work.pk, grade=4, stamp=stamp)

    assert "Grade: 9; Comment: Elegant" in words(asked)
    assert StaffGrade.objects.get().grade == 9
    cohort.press("submission", work.pk, grade=4, stamp=asked.context["form"].stamp)
    assert StaffGrade.objects.get().grade == 4


def test_r19_grades_are_rounded_once_with_halves_going_up(make_cohort):
    cohort = make_cohort(4, review_percent=0)
    cohort.start_reviewing().review_all(lambda reviewer, author: 7 if reviewer == 1 else 8).close().run()
    assert cohort.grades()[0]["final_grade"] == "7.67"
    cohort.press("final-scale", top=100)
    cohort.publish()
    assert cohort.grades("published-csv")[0]["final_grade"] == "76.67"
    assert "76.67 out of 100" in cohort.page(cohort.students[0])
    assert "76.67" in cohort.page(cohort.instructor, "grades")

    for method, given, shown in [
        ("mean", ["8.00", "8.25"], "8.13"),
        ("mean", ["1", "1.01"], "1.01"),
        ("median", [7, 8], "7.50"),
    ]:
        cohort = make_cohort(3, review_percent=0, method=method)
        cohort.start_reviewing().review_all(lambda reviewer, author, given=given: given[reviewer % 2]).close().run()
        cohort.publish()
        assert cohort.grades()[2]["final_grade"] == shown
        assert f"Your grade {shown} out of 10" in cohort.page(cohort.students[2])
    assert str(rounded(Decimal("-0.001"))) == "0.00"


def test_closing_queues_one_run_and_reopening_then_another(make_cohort):
    cohort = make_cohort(2).start_reviewing().review_all()
    cohort.run()
    runs_request_for_closed(now=timezone.now())
    assert cohort.assignment.runs.count() == 1

    cohort.close()
    for _ in range(2):
        runs_request_for_closed(now=timezone.now())
    assert cohort.assignment.runs.count() == 2
    assert "Waiting to start" in cohort.page(cohort.ta, "grades")
    assert cohort.run() == cohort.assignment.runs.latest("job_id")
    assert browser(cohort.ta).get(cohort.url("run-progress"))["HX-Refresh"] == "true"

    cohort.assignment.reviews_close_at += timedelta(days=1)
    cohort.assignment.save()
    cohort.close()
    runs_request_for_closed(now=timezone.now())
    assert cohort.assignment.runs.count() == 3


def test_asking_twice_queues_once_and_computing_twice_stores_once(make_cohort):
    cohort = make_cohort(2).start_reviewing().review_all()
    run = run_request(cohort.assignment, now=timezone.now())
    assert run_request(cohort.assignment, now=timezone.now()) == run
    for _ in range(2):
        run_compute(run_id=str(run.pk), progress=lambda share: None)
    assert Result.objects.count() == 2


def test_run_keeps_its_parameters_and_inputs(make_cohort):
    cohort = make_cohort(2).start_reviewing().review_all(lambda reviewer, author: 4 + author)
    run = cohort.run()
    cohort.hand_in(Review.objects.first(), 10)
    kept = np.load(io.BytesIO(run.input.arrays))
    assert sorted(kept["0/grade"]) == [4, 5]
    assert list(kept["reviewer_ids"]) == [student.pk for student in cohort.students]
    assert run.parameters["review_percent"] == 25


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        lambda cohort: cohort.review(cohort.students[1]),
        lambda cohort: cohort.decline(cohort.students[1]),
        lambda cohort: cohort.hand_in(Review.objects.get(), 3),
        lambda cohort: cohort.staff_grade(cohort.students[0], 3),
        lambda cohort: cohort.press("review-rate", Review.objects.get().pk, rating=4),
        lambda cohort: cohort.enrol("New Comer"),
        lambda cohort: type(cohort.assignment).objects.update(review_percent=50),
    ],
)
def test_any_change_that_could_move_a_grade_dates_the_run(make_cohort, change):
    cohort = make_cohort(3).start_reviewing()
    cohort.review(cohort.students[0])
    run = cohort.run()
    assert not is_out_of_date(run)
    change(cohort)
    assert "have changed since" in words(browser(cohort.ta).get(cohort.url("grades")))


@pytest.mark.parametrize("stored_sum", ["{}", "Decimal('{}')"], ids=["SQLite", "PostgreSQL"])
def test_run_stored_by_either_database_is_current_until_its_inputs_change(make_cohort, stored_sum):
    cohort = make_cohort(2, reviews_due=1).start_reviewing().review_all().close()
    run, assignment = cohort.run(), cohort.assignment
    version_sum = stored_sum.format(sum(assignment.submissions.values_list("current", flat=True)))
    student_ids = [student.pk for student in cohort.students]
    released_state = (
        f"['mean', {run_parameters(assignment)}, {assignment.only_authors_review}, "
        f"'{evidence_fingerprint([assignment])}', {{'pk__count': 2, 'current__sum': {version_sum}}}, {student_ids}, "
        f"[], {{'pk__count': 2, 'pk__max': {assignment.team_members.latest('pk').pk}}}, [], {{}}]"
    )
    run.fingerprint = hashlib.sha256(released_state.encode()).hexdigest()
    assert not is_out_of_date(run)
    cohort.staff_grade(cohort.students[0], 3)
    assert is_out_of_date(run)
