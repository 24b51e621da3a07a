"""Rulings and publications while a submission's files are still uploading."""

from datetime import timedelta

import pytest
from django.utils import timezone

from fairmark.common.errors import Refused
from fairmark.submissions.pending import PENDING_TIMEOUT
from tests.app.teaming import pair_up
from tests.app.test_extensions import extend
from tests.app.uploading import SubmissionPage, build_reference

CONTENT = b"An invented essay"
REFERENCE = build_reference("essay.bin", CONTENT)
REVIEW_PERIOD = timedelta(minutes=20)


def create_cohort(make_cohort, student_count, **settings):
    """Reviewing closes before a pending submission expires."""
    deadline = timezone.now() + timedelta(days=1)
    return make_cohort(
        student_count, submissions_close_at=deadline, reviews_close_at=deadline + REVIEW_PERIOD, **settings
    )


def submit_without_file(cohort):
    page = SubmissionPage(cohort, cohort.students[0])
    assert page.submit(REFERENCE, text="Final").status_code == 202
    return page


def close_during_upload(cohort):
    cohort.clock.move_to(cohort.assignment.submissions_close_at - timedelta(seconds=15))
    page = submit_without_file(cohort)
    cohort.close().run()
    return page


@pytest.mark.parametrize("kind", ["zero", "excused"])
def test_bulk_ruling_skips_an_uploading_team_until_the_upload_expires(make_cohort, kind):
    cohort = pair_up(create_cohort(make_cohort, 4, team_size=2))
    close_during_upload(cohort)
    cohort.press("rule-missing", kind=kind)
    assert cohort.column("status") == ["pending", "pending", kind, kind]
    assert cohort.assignment.rulings.count() == 2
    assert "2 students&#x27; files are still uploading" in cohort.page(cohort.instructor, "publish")

    cohort.clock.shift(PENDING_TIMEOUT)
    with pytest.raises(Refused, match="out of date"):
        cohort.publish()
    cohort.run()
    cohort.press("rule-missing", kind=kind)
    cohort.publish()
    assert cohort.column("status", "published-csv") == [kind] * 4


@pytest.mark.parametrize("has_earlier_version", [False, True])
def test_publishing_waits_for_the_files(make_cohort, has_earlier_version):
    cohort = create_cohort(make_cohort, 1)
    [student] = cohort.students
    if has_earlier_version:
        cohort.submit(student, "Earlier")
    page = close_during_upload(cohort)
    with pytest.raises(Refused, match="still uploading"):
        cohort.publish()

    page.finish_upload(REFERENCE, CONTENT)
    cohort.staff_grade(student, 8)
    cohort.run()
    cohort.publish()
    assert cohort.submission_of(student).current.text == "Final"
    assert cohort.column("final_grade", "published-csv") == ["8.00"]


def test_upload_within_a_long_extension_does_not_delay_publishing(make_cohort):
    cohort = make_cohort(1)
    extend(cohort, cohort.students[0], work="2027-03-10T12:00", reviews="2027-03-11T12:00")
    page = submit_without_file(cohort.close())
    cohort.run()
    cohort.publish()
    assert cohort.column("status", "published-csv") == ["pending"]
    page.finish_upload(REFERENCE, CONTENT)
    assert cohort.submission_of(cohort.students[0]).current.text == "Final"
