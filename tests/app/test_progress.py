"""The staff's lists of an assignment, and their grade for one submission."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone
from lxml import html

from fairmark.common.errors import Refused
from fairmark.courses.models import Assignment
from fairmark.reviews.models import StaffGrade
from fairmark.reviews.staff_services import staff_grade_set
from tests.app.cohort import browser, words
from tests.app.scoring import fields_of
from tests.app.teaming import set_on

NAMES = ["Zoë Young", "Élodie Martin", "de Vries", "Ada Okoro"]


@pytest.fixture
def cohort(make_cohort):
    cohort = make_cohort(4)
    set_on(cohort.students, "name", NAMES)
    return cohort


def listed(cohort, route, **query):
    """The names in the table's first column."""
    page = html.fromstring(browser(cohort.ta).get(cohort.url(route), query).text)
    return page.xpath("//tbody/tr/td[1]/descendant::bdi[1]/text()")


def test_students_sort_and_search(cohort):
    zoe, elodie, de_vries, ada = NAMES
    for student in cohort.students[:3]:
        cohort.submit(student)
        cohort.clock.shift(timedelta(minutes=1))
    cohort.start_reviewing([]).review_all(reviewers=cohort.students[:1])
    cohort.review(cohort.students[1])
    cohort.review(cohort.students[3])
    for _ in range(2):  # the last one does not count
        cohort.decline(cohort.students[3])

    assert listed(cohort, "students") == [ada, de_vries, elodie, zoe]
    assert listed(cohort, "students", sort="-work") == [de_vries, elodie, zoe, ada]
    assert listed(cohort, "students", sort="done") == [de_vries, elodie, ada, zoe]
    assert listed(cohort, "students", sort="-name", show="reviews-left") == [elodie, de_vries, ada]
    assert listed(cohort, "students", show="no-work") == [ada]
    assert listed(cohort, "students", q="elodie") == [elodie]


def test_submissions_and_declines_sort_and_search(cohort):
    zoe, elodie, de_vries, ada = NAMES
    cohort.start_reviewing(cohort.students[:2])
    cohort.review(cohort.students[1])
    for student in (cohort.students[0], cohort.students[2], cohort.students[2]):
        cohort.decline(student)
    cohort.staff_grade(cohort.students[0], 5)

    assert listed(cohort, "submissions") == listed(cohort, "submissions", sort="name") == [elodie, zoe]
    assert (
        listed(cohort, "submissions", sort="declined") == listed(cohort, "submissions", sort="staff") == [zoe, elodie]
    )
    assert listed(cohort, "submissions", q="zoe") == [zoe]
    assert listed(cohort, "declines", sort="-name") == [zoe, de_vries, de_vries]
    assert listed(cohort, "declines", sort="-author", q="vries") == [de_vries, de_vries]
    assert listed(cohort, "declines", sort="name", q="martin") == [de_vries, zoe]
    assert listed(cohort, "declines", q=ada) == []


def replace_the_work(cohort):
    Assignment.objects.update(submissions_close_at=timezone.now() + timedelta(hours=1))
    cohort.submit(cohort.students[0], "A better proof.")
    cohort.clock.shift(timedelta(hours=1))


@pytest.mark.parametrize("was_graded", [False, True])
def test_a_grade_from_an_old_tab_does_not_land_on_replaced_work(cohort, was_graded):
    cohort.start_reviewing()
    if was_graded:
        cohort.staff_grade(cohort.students[0], 2)
    client, url = browser(cohort.ta), cohort.url("submission", cohort.submission_of(cohort.students[0]).pk)
    typed = fields_of(client.get(url), "grade") | {"grade": "3", "comment": "The base case is missing."}
    replace_the_work(cohort)

    refused = client.post(url, typed)
    assert "replaced after you opened it" in words(refused)
    assert "A better proof." in words(refused)
    assert not StaffGrade.objects.exists()

    client.post(url, fields_of(refused, "grade"))
    assert StaffGrade.objects.values_list("grade", "comment").get() == (3, "The base case is missing.")


def test_a_grade_does_not_land_on_work_that_is_replaced_during_the_request(cohort):
    work = cohort.start_reviewing().submission_of(cohort.students[0])
    replace_the_work(cohort)
    with pytest.raises(Refused, match="replaced"):
        staff_grade_set(cohort.seat(cohort.ta), work, grade=Decimal(3), comment="", now=timezone.now())


def test_an_open_review_is_neither_rated_nor_accepted(cohort):
    review = cohort.start_reviewing().claim(cohort.students[0])
    assert "Only a review that gave a grade" in words(cohort.press("review-rate", review.pk, rating=5))
    assert "nothing to accept" in words(cohort.press("decline-accept", review.pk))
