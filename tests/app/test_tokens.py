from datetime import timedelta

import pytest
from django.urls import reverse

from fairmark.accounts.models import ApiToken
from fairmark.accounts.tokens import MAX_TOKENS
from fairmark.courses.models import Enrolment
from tests.app.cohort import ApiClient, api, browser, words
from tests.app.statements import statements_sent


def token(member, **scope):
    secret = browser(member).post(reverse("account"), {"name": "script", **scope}).context["secret"]
    return secret and ApiClient(headers={"Authorization": f"Bearer {secret}"})


@pytest.mark.parametrize("scope", [{"access": "read"}, {}])
def test_token_changes_nothing_unless_it_was_made_to(make_cohort, scope):
    cohort = make_cohort(3).start_reviewing()
    staff, student = (token(member, **scope) for member in (cohort.instructor, cohort.students[0]))
    assert staff.get(cohort.url("api-reviews")).status_code == 200
    for refused in (staff.post(cohort.url("api-run-start")), student.post(cohort.url("api-next-review"))):
        assert (refused.status_code, refused.json()) == (403, {"detail": "This token can only read."})
    assert not cohort.assignment.runs.exists()
    assert not cohort.assignment.reviews.exists()


def test_token_for_one_course_finds_nothing_of_its_owners_other_courses(make_cohort):
    cohorts = make_cohort(3), make_cohort(3)
    for cohort in cohorts:
        for member, same in ((cohort.instructor, cohorts[0].instructor), (cohort.students[0], cohorts[0].students[0])):
            Enrolment.objects.filter(pk=member.pk).update(user=same.user)
            member.refresh_from_db()
        for student in cohort.students:
            cohort.submit(student)
    one = cohorts[0].start_reviewing([])
    staff, student = (token(member, course=one.course.pk) for member in (one.instructor, one.students[0]))
    for cohort, status in zip(cohorts, (200, 404), strict=True):
        review, run = cohort.review(cohort.students[0]), cohort.run()
        for script, member, path in (
            (staff, cohort.instructor, cohort.url("api-reviews")),
            (staff, cohort.instructor, reverse("api-run", args=[run.pk])),
            (student, cohort.students[0], reverse("api-review", args=[review.pk])),
        ):
            assert (script.get(path).status_code, api(member).get(path).status_code) == (status, 200)
    assert staff.get(reverse("api-schema")).status_code == 200
    assert token(one.ta, course=cohorts[1].course.pk) is None


def test_token_expires_and_its_last_use_costs_one_write_a_day(make_cohort, clock):
    cohort = make_cohort(0)
    script, path = token(cohort.instructor, days=7), cohort.url("api-reviews")
    assert "Never used. Expires 8 Mar 2027" in words(browser(cohort.instructor).get(reverse("account")))
    clock.shift(timedelta(days=6))
    with statements_sent() as queries:
        assert {script.get(path).status_code for _ in range(5)} == {200}
    assert sum(not query.startswith("SELECT") for query in queries) == 1
    clock.shift(timedelta(days=1))
    assert "has expired" in script.get(path).json()["detail"]
    assert "Last used 7 Mar 2027. Expired 8 Mar" in words(browser(cohort.instructor).get(reverse("account")))


def test_token_opens_no_page_and_their_number_is_limited(make_cohort):
    cohort = make_cohort(0)
    scripts = [api(cohort.ta) for _ in range(MAX_TOKENS)]
    assert scripts[0].get(reverse("account")).status_code == 302
    assert "Revoke one first" in words(browser(cohort.ta).post(reverse("account"), {"name": "more"}))
    assert ApiToken.objects.count() == MAX_TOKENS
