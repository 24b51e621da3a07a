"""Requests that really run at once, each on a connection of its own."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client
from django.urls import reverse

from fairmark.accounts.models import User
from fairmark.accounts.services import setup_path
from fairmark.courses.services.invitations import people_invite
from fairmark.grading.draft import draft_of
from fairmark.grading.models import Publication, Run
from fairmark.reviews.models import Review, Score
from fairmark.sheets.roster_people import Person
from fairmark.submissions.models import Submission, Version
from tests.app.cohort import api, browser

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(clients, path, data=lambda number: None):
    start = threading.Barrier(len(clients))

    def send(number):
        start.wait()
        try:
            return clients[number].post(path, data(number))
        finally:
            connection.close()

    with ThreadPoolExecutor(len(clients)) as pool:
        return list(pool.map(send, range(len(clients))))


def test_one_students_simultaneous_requests_create_nothing_twice(make_cohort):
    cohort = make_cohort(4)
    student = cohort.students[0]
    at_once([browser(student) for _ in range(6)], cohort.url("submit"), lambda _: {"text": "Mine"})
    assert Submission.objects.count() == Version.objects.count() == 1

    cohort.start_reviewing(cohort.students[1:])
    clients = [api(student) for _ in range(6)]
    [review_id] = {response.json()["id"] for response in at_once(clients, cohort.url("api-next-review"))}
    sent = at_once(clients, reverse("api-review-submit", args=[review_id]), lambda _: {"grade": 6, "comment": "Fine"})
    assert {response.status_code for response in sent} == {200}
    assert Review.objects.count() == Score.objects.count() == 1
    assert sorted(Submission.objects.values_list("likely_reviews", flat=True)) == [0, 0, 0, 100]


def test_reviewers_who_ask_at_once_get_different_work(make_cohort):
    cohort = make_cohort(24)
    cohort.start_reviewing(cohort.students[:12])
    at_once([api(student) for student in cohort.students[12:]], cohort.url("api-next-review"))
    assert len(set(Review.objects.values_list("submission"))) == 12


def test_reviewers_who_ask_at_once_for_the_only_work_all_get_it(make_cohort):
    cohort = make_cohort(9)
    cohort.start_reviewing(cohort.students[:1])
    answers = at_once([api(student) for student in cohort.students[1:]], cohort.url("api-next-review"))
    assert {answer.status_code for answer in answers} == {200}


def test_staff_who_click_at_once_make_one_run_and_one_publication(make_cohort):
    cohort = make_cohort(3).start_reviewing().review_all().close()
    clients = [browser(cohort.instructor) for _ in range(5)]
    at_once(clients, cohort.url("run-start"))
    assert Run.objects.count() == 1
    cohort.run()
    key = draft_of(cohort.assignment).key
    at_once(clients, cohort.url("publish"), lambda _: {"key": key})
    assert Publication.objects.count() == 1


def test_one_time_links_admit_one_of_those_who_race(make_cohort):
    def account(number):
        return {"name": "Racer", "login": f"racer{number}@uni.example", "password": "lemma-by-lemma"}

    at_once([Client() for _ in range(5)], setup_path(), account)
    assert User.objects.count() == 1

    course = make_cohort(0).course
    people_invite(course=course, people=[Person("ada@uni.example", "")], role="student")
    link = reverse("invitation", args=[course.enrolments.get(user=None).invite_code])
    assert [response.status_code for response in at_once([Client() for _ in range(5)], link, account)].count(302) == 1
