"""Appeals, reports and the Quality pages with teams, late work, dropped students and TAs who are kept to sections."""

from datetime import timedelta

import pytest
from django.utils import timezone

from fairmark.appeals.models import Appeal
from fairmark.appeals.selectors import open_appeals, open_reports
from fairmark.courses.models import Course
from fairmark.insights.models import Report
from fairmark.insights.reports import report_is_stale, report_request, report_request_when_idle
from fairmark.jobs.models import Job
from fairmark.jobs.running import job_run
from fairmark.reviews.models import Review
from fairmark.reviews.withdrawing import reviews_withdraw
from fairmark.workflows.dropping import students_drop
from tests.app.appeal_helpers import answer_appeal
from tests.app.cohort import browser, words
from tests.app.teaming import move, pair_up, set_on


@pytest.fixture
def cohort(make_cohort):
    """Three teams of two, each published with 7."""
    cohort = pair_up(make_cohort(6, team_size=2, review_percent=0))
    cohort.start_reviewing(cohort.students[::2]).review_all().close().run()
    cohort.publish()
    return cohort


def appeal(cohort, index, reason="Look at page two"):
    cohort.press("appeal", by=cohort.students[index], reason=reason)
    return Appeal.objects.get(student=cohort.students[index]).pk


def checked(cohort):
    cohort.run()
    job_run(report_request(cohort.assignment).job_id)
    return Report.objects.get()


def test_one_members_appeal_regrades_the_team_and_its_words_stay_private(cohort):
    pk = appeal(cohort, 0, "My partner did nothing")
    assert f"A new grade is also that of {cohort.students[1]}" in cohort.page(cohort.ta, "appeal-answer", pk)
    answer_appeal(cohort, pk, answer="Between us", new_grade=9)
    assert cohort.column("final_grade", "published-csv") == ["9.00"] * 2 + ["7.00"] * 4
    page = cohort.page(cohort.students[1])
    assert "After a team-mate's appeal, staff gave your work 9" in page
    assert "partner" not in page and "Between us" not in page
    assert "team-mate's appeal" not in cohort.page(cohort.students[0]) + cohort.page(cohort.students[2])


@pytest.mark.slow
@pytest.mark.parametrize(("new_grade", "can_appeal"), [(5, True), (8, False)])
def test_a_team_mate_whose_grade_an_appeal_lowers_gets_time_to_appeal(cohort, new_grade, can_appeal):
    pk = appeal(cohort, 0)
    cohort.clock.shift(timedelta(days=8))
    answer_appeal(cohort, pk, answer="Read again", new_grade=new_grade)
    offered = ["Ask staff to look again" in cohort.page(student) for student in cohort.students[:3]]
    assert offered == [False, can_appeal, False]


def test_an_answer_does_not_undo_a_team_mates_regrade_unseen(cohort):
    first, second = appeal(cohort, 0), appeal(cohort, 1)
    page = browser(cohort.ta).get(cohort.url("appeal-answer", second))
    assert f"{cohort.students[0]} also appealed this work" in words(page)
    stamp = page.context["form"].stamp
    for _ in range(2):
        assert "is answered" in words(answer_appeal(cohort, first, answer="Yes", new_grade=9, stamp=stamp))
    assert "grade: 9;" in words(answer_appeal(cohort, second, answer="A bit", new_grade=8, stamp=stamp))
    assert cohort.column("final_grade", "published-csv")[1] == "9.00"


def test_a_team_marks_and_reports_a_review_once_and_a_withdrawn_one_waits_for_nobody(cohort):
    for student, reason in zip(cohort.students, ["Rude", "Very rude"], strict=False):
        cohort.press("review-helpful", 1, by=student)
        answer = cohort.press("review-report", 1, by=student, reason=reason)
    assert "reported already" in words(answer)
    assert Review.objects.get(is_helpful=True).report == "Rude"
    assert open_reports(cohort.seat(cohort.ta)).count() == 1
    reviews_withdraw(Review.objects.filter(is_helpful=True))
    assert not open_reports(cohort.seat(cohort.ta))


def test_a_dropped_students_appeal_is_listed_but_waits_for_nobody(cohort):
    pk = appeal(cohort, 0)
    students_drop(cohort.course, cohort.students[:1], now=timezone.now())
    assert not open_appeals(cohort.seat(cohort.ta))
    assert f"{cohort.students[0]} Dropped" in cohort.page(cohort.ta, "appeals")
    answer_appeal(cohort, pk, answer="Right", new_grade=8)
    assert "staff gave your work 8" in cohort.page(cohort.students[1])


def test_the_late_penalty_survives_a_regrade_and_a_trial(make_cohort):
    cohort = make_cohort(3, review_percent=0, late_until=timezone.now() + timedelta(days=2))
    cohort.start_reviewing(cohort.students[1:]).submit(cohort.students[0])
    cohort.review_all().close().run()
    cohort.publish()
    pk = appeal(cohort, 0)
    assert "Taken off that for lateness1.00" in cohort.page(cohort.ta, "appeal-answer", pk)
    answer_appeal(cohort, pk, answer="Better", new_grade=9)
    assert cohort.column("final_grade", "published-csv") == ["8.00", "7.00", "7.00"]
    assert "now has 9, before the late penalty" in cohort.page(cohort.students[0])

    settings = {"review_grade_method": "crowdgrader", "review_percent": 0, "reviews_due": 5, "rating_percent": 0}
    cohort.press("what-if", method="median", **settings)
    job_run(cohort.assignment.trials.get().job_id)
    assert "No final grade would move" in cohort.page(cohort.instructor, "what-if")


def test_a_limited_ta_sees_only_their_sections_appeals_reports_and_reviewers(cohort):
    set_on(cohort.students, "section", "AABBBB")
    set_on([cohort.ta], "only_sections", [["A"]])
    ours, theirs = appeal(cohort, 0, "Ours"), appeal(cohort, 2, "Theirs")
    for index, reason in ((0, "Our report"), (2, "Their report")):
        cohort.press("review-report", 1, by=cohort.students[index], reason=reason)
    queue = cohort.page(cohort.ta, "appeals")
    assert "Ours" in queue and "Our report" in queue and "Their" not in queue
    assert cohort.press("appeal-answer", theirs, by=cohort.ta, answer="No").status_code == 404
    assert cohort.press("appeal-answer", ours, by=cohort.ta, answer="No").request["PATH_INFO"] == cohort.url("appeals")

    checked(cohort)
    pages = cohort.page(cohort.ta, "quality") + cohort.page(cohort.ta, "quality-reviewers")
    assert [student.name in pages for student in cohort.students] == [True] * 2 + [False] * 4
    assert "Worth a look" not in pages
    assert browser(cohort.ta).get(cohort.url("quality-flags")).status_code == 403


def test_a_report_leaves_out_set_aside_work_withdrawn_reviews_and_dropped_students(make_cohort):
    cohort = make_cohort(6, team_size=2).start_reviewing()
    cohort.review_all(lambda reviewer, author: 10 * (reviewer % 2) if author == 0 else 7)
    report = checked(cohort)
    assert report.findings["flags"].get("disagreement") == 1

    students_drop(cohort.course, cohort.students[5:], now=timezone.now())
    assert report_is_stale(report)
    assert cohort.students[5].name not in cohort.page(cohort.ta, "quality-reviewers")
    move(cohort, cohort.students[:1], cohort.students[1])

    report = checked(cohort)
    assert "disagreement" not in report.findings["flags"]
    assert report.findings["coverage"]["counts"] == [0, 0, 0, 0, 1, 3]
    record = report.reviewers.get(student=cohort.students[0])
    assert (record.written, record.done) == (4, 5)


def test_an_archived_course_gets_no_report(cohort):
    Job.objects.update(state=Job.State.DONE)
    Course.objects.update(archived_at=timezone.now())
    report_request_when_idle()
    assert not Report.objects.exists()
    Course.objects.update(archived_at=None)
    report_request_when_idle()
    assert Report.objects.exists()
