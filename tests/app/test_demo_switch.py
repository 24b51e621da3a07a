import pytest
from django.test import Client
from django.urls import reverse

from fairmark.accounts.clients import COOKIE
from fairmark.accounts.models import SecondFactor, User
from fairmark.courses.models import Course, Enrolment, Role
from fairmark.courses.services.invitations import invitation_accept, people_invite
from fairmark.courses.services.joining import join_request_create
from fairmark.portal.demo.build import demo_create
from fairmark.portal.demo.switching import PARTS
from fairmark.sheets.roster_people import Person
from tests.app.cohort import browser, make_user, words

SWITCH = reverse("demo-switch")


@pytest.fixture
def demo(db, clock):
    return demo_create(students=4, seed=1)


def account(person):
    return User.objects.get(login=person.login)


def signed_in_as(client):
    return User.objects.get(pk=client.session["_auth_user_id"]).login


def reachable_from(user):
    """Whom each button makes of the user."""
    logins = []
    for part in PARTS:
        client = browser(user)
        client.post(SWITCH, {"part": part})
        logins.append(signed_in_as(client))
    return logins


def visitor_in(demo, role):
    """A real person, who joins the demo course by a personal link."""
    course, address = Course.objects.get(pk=demo.course), f"{role}@visitors.example"
    people_invite(course=course, people=[Person(address, "")], role=role)
    invitation_accept(course.enrolments.get(email=address), user=(user := User(login=address, name="Vi Sitor")))
    return user


def test_each_button_leads_to_its_part_in_the_same_demo_course(demo):
    later = demo_create(students=4, seed=1)
    for one in (demo, later):
        parts = [one.instructor, one.tas[0], *reversed(one.students[1:])]
        assert reachable_from(account(one.students[0])) == [person.login for person in parts]


def test_switch_stays_on_an_assignment_of_the_course_and_notes_nothing_in_the_browser(demo, make_cohort):
    client, here = browser(account(demo.instructor)), demo.assignments["submitting"]
    assert f'name="assignment" value="{here}"' in client.get(reverse("assignment", args=[here])).text
    page = client.post(SWITCH, {"part": "student-1", "assignment": here}, follow=True)
    assert f"You are now {demo.students[-1].name}." in words(page)
    assert "You have not handed anything in yet" in words(page)
    assert client.post(SWITCH, {"part": "ta", "assignment": make_cohort(0).assignment.pk}).url == "/"
    assert COOKIE not in client.cookies


def test_only_a_post_from_the_site_with_a_known_part_switches(demo):
    client = Client(enforce_csrf_checks=True)
    client.force_login(student := account(demo.students[0]))
    assert client.get(SWITCH, {"part": "instructor"}).status_code == 405
    client.post(SWITCH, {"part": "instructor"})
    assert signed_in_as(client) == student.login
    client = browser(student)
    client.post(SWITCH, {"part": account(demo.instructor).pk})
    assert signed_in_as(client) == student.login


def test_real_people_cannot_switch_or_be_switched_to(demo):
    course, before = Course.objects.get(pk=demo.course), reachable_from(account(demo.instructor))
    join_request_create(course=course, user=(unapproved := User(login="una@visitors.example", name="Una Approved")))
    administrator = make_user("Root Admin", is_admin=True)
    course.enrolments.create(user=administrator, login=administrator.login, role=Role.STUDENT)  # past the services
    for user in (*(visitor_in(demo, role) for role in Role), unapproved, administrator):
        assert set(reachable_from(user)) == {user.login}
        home = browser(user).get("/").text
        assert SWITCH not in home
        assert ("can see your name" in home) == user.is_demo
    assert reachable_from(account(demo.instructor)) == before

    # Nor does a visitor stand in when the invented holder of a part has gone.
    Enrolment.objects.filter(user=account(demo.instructor)).delete()
    page = browser(account(demo.tas[0])).post(SWITCH, {"part": "instructor"}, follow=True)
    assert "no such account" in words(page)


def test_demo_account_with_a_place_in_a_real_course_is_out_of_it_both_ways(demo, make_cohort):
    """The services allow no such place."""
    user = account(demo.students[-1])
    make_cohort(1).course.enrolments.create(user=user, login=user.login, role=Role.INSTRUCTOR)
    assert set(reachable_from(user)) == {user.login}
    assert user.login not in reachable_from(account(demo.instructor))


def test_switch_passes_over_accounts_that_are_locked_dropped_or_behind_a_second_factor(demo):
    free, locked, dropped, guarded = map(account, demo.students)
    User.objects.filter(pk=locked.pk).update(is_active=False)
    dropped.enrolments.update(dropped_at=dropped.created_at)
    SecondFactor.objects.create(user=guarded, secret="A" * 32, last_step=0)
    teacher = demo.instructor.login
    assert reachable_from(account(demo.instructor))[2:] == [free.login, teacher, teacher]
