"""A student with an extension is shown only the dates and rules that apply to them."""

from datetime import timedelta

import pytest
from django.test import RequestFactory
from django.utils import timezone

from fairmark.courses.models import Assignment
from fairmark.notices.calendar import calendar_of
from tests.app.cohort import api
from tests.app.teaming import move
from tests.app.test_extensions import MONDAY, THURSDAY, TUESDAY, WEDNESDAY, extend


@pytest.fixture
def cohort(make_cohort):
    dates = {"submissions_close_at": MONDAY, "reviews_close_at": WEDNESDAY, "late_until": WEDNESDAY}
    return make_cohort(4, **dates, late_percent=10, team_size=2, has_self_assessment=True)


def get_api_assignment(cohort, student):
    return api(student).get(cohort.url("api-assignment")).json()


def get_calendar(student):
    return calendar_of(student.user, RequestFactory().get("/"), timezone.now()).decode()


def test_late_window_is_shown_only_if_it_outlasts_the_extension(cohort):
    covered, outlasted, *_ = cohort.students
    extend(cohort, covered, THURSDAY)
    extend(cohort, outlasted, TUESDAY)
    assert "Late work" not in cohort.page(covered)
    assert get_api_assignment(cohort, covered)["late_until"] is None
    assert "Late work" in cohort.page(outlasted)
    assert get_api_assignment(cohort, outlasted)["late_until"] == "2027-03-10T16:59:00Z"


def test_publication_removes_the_review_dates_of_a_running_extension(cohort):
    writer, reviewer, *others = cohort.students
    extend(cohort, writer, THURSDAY)
    extend(cohort, reviewer, reviews=THURSDAY)
    assert "Reviewing ends sooner if grades are published first" in cohort.page(writer)
    assert get_api_assignment(cohort, writer)["reviews_close_at"] == "2027-03-13T16:59:00Z"
    assert "Reviews due" in get_calendar(writer)

    cohort.start_reviewing([reviewer, *others]).review_all(reviewers=others).close().run()
    cohort.publish()
    cohort.submit(writer)

    page = cohort.page(writer)
    assert "Reviewing closed" in page
    assert "Mar 13" not in page
    assert "13 Mar" not in page
    assert get_api_assignment(cohort, writer)["reviews_close_at"] is None
    assert "Reviews due" not in get_calendar(writer)
    assert get_api_assignment(cohort, reviewer)["reviews_close_at"] == "2027-03-10T16:59:00Z"


def test_team_can_still_submit_after_a_reviewer_is_moved_into_it(cohort):
    writer, reviewer, *others = cohort.students
    extend(cohort, writer, TUESDAY)
    cohort.start_reviewing(others).clock.move_to(WEDNESDAY - timedelta(days=1, hours=2))
    Assignment.objects.update(late_until=None)
    cohort.review(reviewer)
    cohort.clock.shift(timedelta(minutes=1))
    move(cohort, [writer, reviewer])
    assert cohort.submit(writer).submission == cohort.submission_of(reviewer)
