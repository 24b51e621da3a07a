"""A staff grade that is marked as a penalty is its submission's grade, and no input to anything else."""

import csv
import io
from zipfile import ZipFile

import numpy as np
import pytest
from click.testing import CliRunner
from django.utils import timezone

from fairmark.cli.aggregate import command
from fairmark.grading.check_order import check_order_for
from fairmark.grading.consensus.penalties import find_penalties
from fairmark.grading.inputs import inputs_load
from fairmark.grading.runs import is_out_of_date
from fairmark.insights.ledger import ledger_load
from fairmark.lms.export.bundle import export_entries
from fairmark.reviews.models import StaffGrade
from fairmark.sheets.zipping import zip_chunks
from tests.app.cohort import api
from tests.app.test_checks import take


def review_class(cohort):
    return cohort.start_reviewing().review_all(lambda reviewer, author: 6 + author % 3 + reviewer % 2).close()


def set_penalty(cohort, student, grade):
    """Use a grade near the peers', so that only the flag can make it a penalty."""
    return cohort.press("submission", cohort.submission_of(student).pk, grade=grade, is_penalty="on")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "review_grade_method"), [("calibrated", "fair"), ("mean", "crowdgrader"), ("median", "random-baseline")]
)
def test_penalty_changes_only_its_own_submission(make_cohort, method, review_grade_method):
    settings = {"method": method, "review_grade_method": review_grade_method, "shifts_to_staff": True}
    cohort = review_class(make_cohort(6, reviews_due=3, **settings))
    cohort.staff_grade(cohort.students[1], 7)
    cohort.run()
    consensus, review_grades = cohort.column("consensus"), cohort.column("review_grade")

    set_penalty(cohort, cohort.students[0], 4)
    run = cohort.run()

    assert cohort.column("consensus") == ["4.00", *consensus[1:]]
    assert cohort.column("review_grade") == review_grades
    assert run.results.get(student=cohort.students[0]).is_from_staff


def test_penalty_is_no_spot_check_and_no_history(make_cohort):
    cohort = review_class(make_cohort(4, reviews_due=2, check_percent=50))
    submission = cohort.submission_of(cohort.students[0])
    set_penalty(cohort, cohort.students[0], 4)

    assert "0 of 2 checked" in cohort.page(cohort.ta, "checks")
    assert "4.00 Penalty" in cohort.page(cohort.ta, "submissions")
    assert submission.pk not in check_order_for(cohort.assignment)
    assert ledger_load(cohort.assignment).staff == {}
    assert cohort.assignment.audit_entries.filter(action__endswith="It is marked as a penalty.").count() == 1
    cohort.new_assignment()
    assert np.isnan(inputs_load(cohort.assignment, with_history=True).course.rounds[0].staff).all()


@pytest.mark.slow
@pytest.mark.parametrize(("grade", "is_detected"), [(0, True), (3, False), (7, False)])
def test_pages_and_api_show_a_detected_penalty(make_cohort, grade, is_detected):
    cohort = review_class(make_cohort(5, reviews_due=3, check_percent=50))
    check, client = take(cohort, cohort.ta), api(cohort.ta)
    cohort.press("check", check.pk, by=cohort.ta, grade=grade)
    list_url = f"/api/v1/assignments/{cohort.assignment.pk}/submissions/"
    url = f"{list_url}{check.submission_id}/"

    assert find_penalties(inputs_load(cohort.assignment, with_history=False).course.rounds[0]).any() == is_detected
    for route in [("submissions",), ("submission", check.submission_id), ("check", check.pk)]:
        assert cohort.page(cohort.ta, *route).count("Treated as a penalty") == is_detected
    staff_grades = [
        *(row["staff_grade"] for row in client.get(list_url).json()["results"] if row["staff_grade"]),
        client.get(url).json()["submission"]["staff_grade"],
        client.put(f"{url}staff-grade/", {"grade": grade}, content_type="application/json").json(),
    ]
    assert [each["is_detected_penalty"] for each in staff_grades] == [is_detected] * 3


def test_unmarked_zero_moves_no_classmate_in_this_assignment_or_the_next(make_cohort):
    cohort = review_class(make_cohort(6, reviews_due=3, method="calibrated", review_grade_method="fair"))
    first_assignment = cohort.assignment
    cohort.new_assignment(reviews_due=3, method="calibrated", review_grade_method="fair")
    assignments = [first_assignment, review_class(cohort).assignment]

    def compute_grades():
        grades = []
        for assignment in assignments:
            cohort.assignment = assignment
            cohort.run()
            grades += cohort.column("crowd_grade")
        return grades

    expected_grades = compute_grades()
    cohort.assignment = first_assignment
    cohort.staff_grade(cohort.students[0], 0)

    grades = compute_grades()
    assert grades[1:] == expected_grades[1:]
    assert float(grades[0]) <= 2.5


def test_api_sets_and_clears_the_flag_and_outdates_the_run(make_cohort):
    cohort = review_class(make_cohort(3, reviews_due=2))
    client, submission = api(cohort.ta), cohort.submission_of(cohort.students[0])
    url = f"/api/v1/assignments/{cohort.assignment.pk}/submissions/{submission.pk}/staff-grade/"

    reply = client.put(url, {"grade": 4, "is_penalty": True}, content_type="application/json")
    assert reply.json()["is_penalty"] is True
    run = cohort.run()
    assert not is_out_of_date(run)

    client.put(url, {"grade": 4, "is_penalty": False}, content_type="application/json")
    assert not StaffGrade.objects.get().is_penalty
    assert is_out_of_date(run)
    assert cohort.assignment.audit_entries.filter(action__endswith="no longer marked as a penalty.").count() == 1


def test_aggregate_reproduces_the_run_from_the_export(make_cohort, tmp_path):
    cohort = review_class(make_cohort(6, reviews_due=3, method="calibrated"))
    set_penalty(cohort, cohort.students[0], 4)
    expected = {str(result.submission_id): float(result.consensus) for result in cohort.run().results.all()}
    ZipFile(io.BytesIO(b"".join(zip_chunks(export_entries(cohort.course), made_at=timezone.now())))).extractall(
        tmp_path
    )
    reviews, staff = (str(next(tmp_path.rglob(name))) for name in ("reviews.csv", "staff.csv"))

    rows = list(csv.DictReader(io.StringIO(CliRunner().invoke(command, [reviews, "--staff", staff]).stdout)))

    assert {row["submission"]: float(row["grade"]) for row in rows} == pytest.approx(expected, abs=1e-6)
    assert (rows[0]["grade"], rows[0]["check_rank"]) == ("4.000000", "6")
