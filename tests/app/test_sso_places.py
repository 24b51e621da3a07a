"""Single sign-on: from a class list into the course."""

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from fairmark.accounts.models import ProviderLink, SecondFactor
from fairmark.courses.models import Course, Enrolment, Role
from fairmark.terms.erasing.student import student_erase
from tests.app import sso
from tests.app.cohort import browser, words
from tests.app.sso import ADA, arrive, holder, listed, signed_in

provider, cohort, running_provider = sso.provider, sso.cohort, sso.running_provider


@pytest.mark.parametrize(
    ("row", "claims"),
    [
        ({"email": ADA}, {}),
        ({"login": "AInv7"}, {"preferred_username": "ainv7", "email": None}),
        ({"student_id": "41207", "email": "alias@uni.example"}, {"number": 41207}),
        ({"student_id": "0041207"}, {"number": ["0041207"]}),
    ],
)
def test_a_listed_student_lands_in_the_course(provider, cohort, row, claims):
    place = listed(cohort.course, **row)
    page = arrive(provider, **claims)
    assert "Proofs" in words(page)
    assert (holder(place), place.invite_code) == (signed_in(page.client), None)


def test_one_who_is_listed_later_gets_in_by_a_link_to_the_assignment(provider, cohort):
    client = arrive(provider).client
    assert client.get(cohort.url("assignment")).status_code == 404
    place = listed(cohort.course, email=ADA)
    assert holder(place) is None
    assert "hidden lemma" in words(client.get(cohort.url("assignment"), follow=True))


def test_the_instructor_learns_nothing_of_the_account(provider, cohort):
    place = listed(cohort.course, student_id="41207")
    arrive(provider, number="41207")
    assert holder(place) and (place.name, place.email, place.login) == ("", "", "41207")


@pytest.mark.parametrize(("model", "field"), [(Enrolment, "dropped_at"), (Course, "archived_at"), (Course, "is_demo")])
def test_a_dropped_place_and_a_closed_course_are_left_alone(provider, cohort, model, field):
    place = listed(cohort.course, email=ADA)
    model.objects.update(**{field: True if field == "is_demo" else timezone.now()})
    arrive(provider)
    assert holder(place) is None


def test_near_misses_staff_places_and_held_places_are_not_taken(provider, cohort):
    held = cohort.enrol("Bo Holder", lms_login="ainv7")
    others = [
        listed(cohort.course, student_id="0041207"),
        listed(cohort.course, Role.INSTRUCTOR, student_id="41207"),
        listed(cohort.course, email="bo@uni.example"),
    ]
    user = signed_in(arrive(provider, number="41207", preferred_username="ainv7").client)
    assert not user.enrolments.exists() and holder(held).name == "Bo Holder" and not any(map(holder, others))


def test_details_that_are_on_two_rows_take_neither(provider, cohort):
    places = [listed(cohort.course, email=ADA), listed(cohort.course, student_id="41207")]
    arrive(provider, number="41207")
    assert not any(map(holder, places))


def test_only_a_session_from_the_provider_takes_places(provider, cohort):
    user = signed_in(arrive(provider).client)
    place = listed(cohort.course, email=ADA)
    browser(user).get("/")
    assert holder(place) is None


@pytest.mark.parametrize("address", [ADA, "alias@uni.example"])
def test_a_personal_link_works_without_passwords(provider, cohort, settings, address):
    settings.PASSWORDS, place = False, listed(cohort.course, email=address)
    link = f"/invitation/{place.invite_code}/"
    page = arrive(provider, then=link)
    assert "Join the course" in words(page)
    page.client.post(link)
    assert holder(place).login == ADA


def test_the_join_link_lets_the_listed_in_and_others_ask(provider, cohort):
    Course.objects.update(join_code="open")
    listed(cohort.course, email=ADA)
    assert "Induction" in words(arrive(provider, then="/join/open/"))
    arrive(provider, "bo", email="bo@uni.example", then="/join/open/").client.post("/join/open/")
    assert cohort.course.join_requests.get().user.login == "bo@uni.example"


def test_erasing_a_student_removes_the_link_and_they_do_not_come_back(provider, cohort):
    place = listed(cohort.course, email=ADA)
    arrive(provider)
    student_erase(place, by=cohort.instructor, now=timezone.now())
    assert not ProviderLink.objects.exists()
    assert not signed_in(arrive(provider).client).enrolments.exists()


@pytest.mark.parametrize("awaits_second_factor", [False, True])
def test_erasure_deletes_only_the_sessions_of_the_erased_account(provider, cohort, awaits_second_factor):
    enrolment = listed(cohort.course, email=ADA)
    user = signed_in(arrive(provider).client)
    if awaits_second_factor:
        SecondFactor.objects.create(user=user, last_step=0)
        assert signed_in(arrive(provider).client) is None
    other_client = arrive(provider, "bo", name="Bo Invented", email="bo@uni.example").client

    student_erase(enrolment, by=cohort.instructor, now=timezone.now())

    assert list(Session.objects.values_list("pk", flat=True)) == [other_client.session.session_key]
