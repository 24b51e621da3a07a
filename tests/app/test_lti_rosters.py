"""Reading the class list from an LMS."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from fairmark.courses.selectors import students_of
from fairmark.lti import client as lti_client
from fairmark.lti import transport
from fairmark.lti.models import Member
from fairmark.workflows.dropping import students_drop
from tests.app.cohort import browser, words
from tests.app.registry import Registry
from tests.app.stand_in_lms import ASSISTANT, Lms, work


@pytest.fixture
def cohort(make_cohort):
    return make_cohort(6)


@pytest.fixture
def lms(cohort):
    with Lms() as lms:
        lms.register().link(cohort).page_size = 2
        yield lms


def size(cohort):
    return students_of(cohort.course.pk).count()


def page(cohort, **data):
    url, client = reverse("lti-course", args=[cohort.course.pk]), browser(cohort.instructor)
    return words(client.post(url, data, follow=True) if data else client.get(url))


def test_every_page_is_read_and_imported_students_are_not_added_again(lms, cohort):
    Registry(cohort.instructor).add("Name,Email,Student ID\nAda Okoro,ada@uni.example,\nBen Roth,,0041207\n")
    lms.enrol("ada", "Ada Okoro", "ADA@uni.example", lis_person_sourcedid="$Person.sourcedId")
    lms.enrol(17, "Benjamin Ben Roth", "ben@uni.example", ["Learner"], lis_person_sourcedid="0041207")
    lms.enrol("new", given_name="Noor", family_name="Haddad")
    lms.enrol("away", "Gone Away", status="Inactive")
    lms.enrol("ta", "Tess Aide", roles=ASSISTANT)
    assert lms.sync() == "9 listed: 1 added, 0 restored, 0 dropped."
    assert size(cohort) == 9
    assert (len(lms.asked("/members")), len(lms.asked("/token"))) == (6, 1)
    ben = Member.objects.get(subject="17").place
    assert (ben.email, ben.student_id) == ("ben@uni.example", "0041207")
    assert lms.launch("17").wsgi_request.user.enrolments.get() == ben
    assert lms.launch("s0").status_code == 403  # being listed lets nobody into an account
    assert lms.sync() == "9 listed: 0 added, 0 restored, 0 dropped."


def test_the_page_reloads_itself_once_the_list_has_been_read(lms, cohort):
    url, client = reverse("lti-course", args=[cohort.course.pk]), browser(cohort.instructor)
    assert "hx-trigger" in client.post(reverse("lti-sync", args=[cohort.course.pk]), follow=True).text
    assert client.get(url, headers={"HX-Request": "true"}).status_code == 204
    work()
    assert client.get(url, headers={"HX-Request": "true"}).headers["HX-Refresh"] == "true"
    assert "hx-trigger" not in client.get(url).text


def test_who_leaves_is_dropped_and_restored_but_the_instructors_drop_stands(lms, cohort):
    lms.sync()
    outsider = cohort.enrol("Never Listed")
    review = cohort.start_reviewing().claim(cohort.students[0])
    leaver = lms.people.pop(0)
    students_drop(cohort.course, [cohort.students[1]], now=timezone.now())
    assert lms.sync() == "5 listed: 0 added, 0 restored, 1 dropped."
    review.refresh_from_db()
    assert review.state == "withdrawn"
    assert f"cannot go there: {outsider}" in page(cohort)
    lms.people.append(leaver)
    assert lms.sync() == "6 listed: 0 added, 1 restored, 0 dropped."
    assert set(cohort.course.enrolments.exclude(dropped_at=None)) == {cohort.students[1]}


def test_someone_who_falls_between_two_pages_is_not_dropped(lms, cohort):
    def shifting(query, *more):
        if query and len(lms.people) == 6:
            del lms.people[0]
        return lms.members(query, *more)

    lms.sync()
    lms.scripted["/members"] = shifting
    assert "0 dropped" in lms.sync()


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ((503, b"<html>Down</html>"), "The LMS answered 503."),
        ((429, {"message": "Slow down"}), "429: Slow down"),
        ((200, b"<html>Sign in</html>"), "not JSON"),
        ((200, b"[" * 100_000), "not JSON"),
        ((200, {"errors": []}), "not a class list"),
        ((200, {"members": [{"name": "No Id"}]}), "no usable “user_id”"),
        ((200, {"members": [], "context": {"id": "course-2"}}), "another course"),
        ((200, {"members": []}, ("Link", "</members>; rel=next")), "had not ended"),
        ((200, {"members": []}, ("Link", '<http://[>; rel="next"')), "malformed"),
        ((302, b"", ("Location", "/members?again=1")), "redirected too many times"),
        ((200, b" " * 200_000), "which is the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_on_a_later_page_changes_nothing(lms, cohort, monkeypatch, answer, reason):
    monkeypatch.setattr(transport, "MAX_BYTES", 150_000)
    lms.sync()
    lms.people[0] = {"user_id": "new", "name": "Noor Haddad", "roles": ["Learner"]}
    lms.scripted["/members"] = lambda query, *more: answer if query else lms.members(query, *more)
    assert reason in lms.sync()
    assert set(students_of(cohort.course.pk)) == set(cohort.students)
    assert "nothing was changed" in page(cohort)


def test_an_empty_list_or_one_without_most_of_the_class_drops_nobody(lms, cohort):
    lms.sync()
    lms.people.clear()
    assert lms.sync() == "The LMS listed no students."
    lms.enrol("new", "Noor Haddad")
    assert "Most of the class (6) is not listed" in lms.sync()
    assert size(cohort) == 7


def test_a_class_of_strangers_in_place_of_the_class_drops_nobody(lms, cohort):
    lms.sync()
    lms.people.clear()
    for number in range(6):
        lms.enrol(f"new{number}", f"Newcomer Number{number}")
    assert "Most of the class (6) is not listed" in lms.sync()
    assert set(cohort.students) <= set(students_of(cohort.course.pk))


def test_a_waiting_assistant_who_is_now_listed_as_a_student_gets_a_students_place(lms, cohort):
    cohort.course.lms_link.members.create(subject="tess", role="ta", seen_at=timezone.now())
    lms.enrol("tess", "Tess Aide", "tess@uni.example")
    lms.sync()
    assert cohort.course.enrolments.get(name="Tess Aide").role == "student"


def test_a_list_has_a_limit_of_pages(lms, monkeypatch):
    monkeypatch.setattr(lti_client, "MAX_PAGES", 2)
    assert lms.sync() == "The LMS's list had not ended after 2 pages."


@pytest.mark.parametrize("way", ["claim", "link", "redirect", "user name", "backslash"])
def test_no_request_goes_to_a_host_that_is_not_registered(lms, way):
    with Lms() as other:
        url, host = f"{other.url}/members", other.url.removeprefix("http://")
        if way == "link":
            lms.scripted["/members"] = lambda *_: (200, {"members": []}, ("Link", f'<{url}>; rel="next"'))
        elif way == "redirect":
            lms.scripted["/members"] = lambda *_: (307, b"", ("Location", url))
        else:
            disguised = {"claim": url, "user name": f"{lms.url}@{host}/", "backslash": f"{lms.url}\\@{host}/"}
            lms.platform.links.update(roster_url=disguised[way])
        assert ("malformed" if way in ("user name", "backslash") else "not one of its registered hosts") in lms.sync()
        assert not other.requests


def test_a_token_does_not_follow_a_redirect_to_another_registered_host(lms):
    with Lms() as other:
        type(lms.platform).objects.update(hosts=other.url)
        lms.scripted["/members"] = lambda *_: (302, b"", ("Location", f"{other.url}/keys"))
        lms.sync()
        assert [headers["Authorization"] for _, headers, _ in other.requests] == [None]


def test_a_doubt_waits_for_the_instructor_who_can_settle_many_at_once(lms, cohort):
    Registry(cohort.instructor).add("Name,Student ID\nAda Okoro,1001\nBen Roth,1002\nCy Young,1003\n")
    for name in ("Ada Okoro", "Ben Roth", "Cy Young"):
        lms.enrol(name, name, f"{name[:2]}@uni.example")
    assert "0 added" in lms.sync()
    assert "ask your instructor" in words(lms.launch("Ada Okoro", name="Ada Okoro", email="ad@uni.example"))
    assert "3 to confirm" in page(cohort)
    ada, ben, cy = (f"member_{member.pk}" for member in Member.objects.filter(place=None).order_by("subject"))
    assert "1 to confirm" in page(cohort, **{ada: "", ben: "new"}, rest="same")
    assert "Select a valid choice" in page(cohort, **{cy: cohort.instructor.pk})
    assert lms.launch("Ada Okoro").wsgi_request.user.enrolments.get().student_id == "1001"
    assert size(cohort) == 10


def test_two_people_with_one_address_get_nobodys_grades(lms, cohort):
    lms.enrol("mallory", cohort.students[0].name, cohort.students[0].email)
    lms.sync()
    assert set(Member.objects.filter(place=None).values_list("subject", flat=True)) == {"s0", "mallory"}
    assert size(cohort) == 6


def test_it_runs_daily_while_an_assignment_is_under_way(lms, cohort):
    work()
    lms.enrol("new", "Noor Haddad")
    work()
    assert size(cohort) == 6
    cohort.clock.shift(timedelta(days=1))
    work()
    assert size(cohort) == 7


def test_queries_do_not_grow_with_the_class(lms, cohort):
    def queries(newcomers):
        for number in newcomers:
            lms.enrol(f"n{number}", f"New Comer{number}", f"n{number}@uni.example")
        with CaptureQueriesContext(connection) as made:
            lms.sync()
            page(cohort)
        return len(made)

    lms.page_size = 50
    lms.sync()
    assert queries(range(2)) == queries(range(2, 40))
