"""Tokens, browsers, accounts and roles."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import jwt
import pytest
from django.db import connection
from django.test import Client
from django.urls import reverse

from fairmark.accounts.models import SecondFactor, User
from fairmark.courses.models import Course
from fairmark.lti.models import Identity, Launch, Link
from fairmark.lti.reading import role_of
from tests.app.cohort import browser, words
from tests.app.stand_in_lms import ASSISTANT, ISSUER, LEARNER, LTI, ROLE, TEACHER, Lms, press, work

LAUNCH = "/lti/launch/"
PASSWORD = "an invented password"


@pytest.fixture
def cohort(make_cohort):
    return make_cohort(2)


@pytest.fixture
def lms(cohort):
    with Lms() as lms:
        yield lms.register(deployment_ids="deployment-1")


def who(page):
    return page.wsgi_request.user


def prove(page, user):
    """Choose to sign in to an account, do so, and confirm."""
    user.set_password(PASSWORD)
    user.save()
    form = press(page, "connect/")
    assert not who(form).is_authenticated
    asked = page.client.post(
        form.wsgi_request.get_full_path(), {"username": user.login, "password": PASSWORD}, follow=True
    )
    assert user.login in words(asked)
    return press(asked, confirm="")


def test_a_student_lands_in_the_course_and_comes_back_to_the_same_account(lms, cohort):
    first = lms.link(cohort).launch("ada", name="Ada Okoro", email="Ada@uni.example")
    assert first.wsgi_request.path == reverse("course", args=[cohort.course.pk])
    place = who(first).enrolments.get()
    assert (place.role, place.name, place.email) == ("student", "Ada Okoro", "ada@uni.example")
    assert not who(first).address and not who(first).has_usable_password()
    again = lms.launch("ada", name="Ada Smith", email="smith@uni.example", client=browser(cohort.students[0]))
    assert who(again) == who(first)
    assert not Launch.objects.filter(message__isnull=False)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"key": "forger"}, "Its signature is wrong"),
        ({"exp": 1_700_000_000}, "It has expired"),
        ({"exp": None}, "It is incomplete"),
        ({"iat": 4_000_000_000}, "dated in the future"),
        ({"aud": "another-tool"}, "meant for another tool"),
        ({"aud": ["client-1", "another-tool"]}, "meant for another tool"),
        ({"azp": "another-tool"}, "meant for another tool"),
        ({"iss": "https://shared.lms"}, "from another LMS"),
        ({"nonce": "0" * 32}, "answers another request"),
        ({"sub": None}, "It is incomplete"),
        ({"sub": "a\0b"}, "no usable “sub”"),
        ({f"{LTI}target_link_uri": "https://tool.example/lti/launch/"}, "addressed to another site"),
        ({f"{LTI}deployment_id": "deployment-2"}, "deployment-2 is not registered"),
        ({f"{LTI}version": "1.1"}, "not LTI 1.3"),
        ({f"{LTI}message_type": "LtiStartProctoring"}, "this kind of message"),
        ({f"{LTI}resource_link": None}, "no usable “resource_link.id”"),
        ({f"{LTI}context": ["course-1"]}, "from inside a course"),
        ({f"{LTI}roles": "Instructor"}, "from inside a course"),
    ],
)
def test_a_forged_expired_or_misaddressed_token_is_refused(lms, change, reason):
    page = lms.launch("ada", TEACHER, change, key=change.get("key"))
    assert page.status_code == 400
    assert reason in words(page)
    assert not Launch.objects.exists()


@pytest.mark.parametrize("algorithm", ["none", "HS256", "garbage"])
def test_the_token_does_not_choose_its_algorithm(lms, client, algorithm):
    form = lms.answer(client, "ada")
    claims = jwt.decode(form["id_token"], options={"verify_signature": False})
    key = None if algorithm == "none" else jwt.PyJWK({"kty": "oct", "k": lms.keys()[1]["keys"][0]["n"]}, "HS256")
    token = "ä.b" if algorithm == "garbage" else jwt.encode(claims, key, algorithm, headers={"kid": "first"})
    assert "It is malformed" in words(client.post(LAUNCH, form | {"id_token": token}))


def test_a_replayed_token_is_refused_for_as_long_as_it_lasts(lms, cohort, client):
    form = lms.link(cohort).answer(client, "ada", exp=int(time.time()) + 86_400)
    assert client.post(LAUNCH, form).status_code == 303
    assert "used already" in words(client.post(LAUNCH, form))
    cohort.clock.shift(timedelta(hours=1))
    lms.platform.links.update(sync_asked_at=None)
    work()
    assert not Launch.objects.exists()
    assert "no recent request" in words(client.post(LAUNCH, form))
    fresh_state = lms.answer(client, "ada")["state"]
    assert "another request" in words(client.post(LAUNCH, form | {"state": fresh_state}))


def test_of_simultaneous_replays_one_is_accepted(transactional_db, client):
    def post(form):
        try:
            return Client().post(LAUNCH, form).status_code
        finally:
            connection.close()

    with Lms() as lms, ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(post, [lms.register().answer(client, "ada")] * 4)) == [303, 400, 400, 400]


def test_a_launch_that_another_browser_began_signs_nobody_in(lms, cohort):
    theirs, victim = lms.link(cohort).answer(Client(), "mallory", name="Mal Lory"), browser(cohort.students[0])
    lms.answer(victim, "s0")
    page = victim.post(LAUNCH, theirs, follow=True)
    assert page.status_code == 404
    assert who(page) == cohort.students[0].user
    assert not Identity.objects.filter(subject="mallory")


def test_the_browsers_history_signs_nobody_in_again(lms, cohort):
    lms.platform.identities.create(subject="teacher", user=cohort.instructor.user, made_the_account=False)
    page = lms.launch("teacher", TEACHER)
    page.client.post(reverse("sign-out"))
    again = page.client.get(page.wsgi_request.path)
    assert (again.status_code, who(again).is_authenticated) == (404, False)


def test_in_a_frame_it_offers_a_tab_and_ordinary_pages_still_refuse_frames(lms, client):
    asked = {"iss": ISSUER, "login_hint": "ada", "lti_message_hint": "a&b"}
    page = client.post(reverse("lti-login"), asked, headers={"Sec-Fetch-Dest": "iframe"})
    assert 'lti_message_hint=a%26b" target="_blank"' in page.text
    assert not page.cookies and "X-Frame-Options" not in page
    welcome = lms.launch("teacher", TEACHER)
    assert welcome["X-Frame-Options"] == "DENY"
    assert "frame-ancestors 'none'" in welcome["Content-Security-Policy"]


def test_the_platforms_keys_are_cached_and_a_new_one_is_found(lms, cohort):
    for _ in range(2):
        assert lms.launch("teacher", TEACHER).status_code == 200
    lms.key_name = "forger"
    assert "not signed with one of" in words(lms.launch("teacher", TEACHER))
    assert len(lms.asked("/keys")) == 1
    cohort.clock.shift(timedelta(seconds=11))
    assert lms.launch("teacher", TEACHER).status_code == 200
    lms.scripted["/keys"] = lambda *_: (503, b"")
    cohort.clock.shift(timedelta(hours=2))
    assert lms.launch("teacher", TEACHER).status_code == 200
    cohort.clock.shift(timedelta(days=1))
    assert "answered 503" in words(lms.launch("teacher", TEACHER))


def test_institutions_that_share_an_issuer_share_no_accounts_or_courses(lms, cohort, client):
    lms.link(cohort)
    with Lms() as other:
        page = other.register(client_id="client-2").launch("teacher", TEACHER)
    assert "I am new to Fairmark" in words(page)
    assert "may not create one" in words(press(page))
    assert "several registrations" in words(client.get(reverse("lti-login"), {"iss": ISSUER, "login_hint": "x"}))


@pytest.mark.parametrize(
    ("roles", "role"),
    [
        (LEARNER, "student"),
        (["Learner"], "student"),
        (["Instructor"], "instructor"),
        (ASSISTANT, "ta"),
        ([*TEACHER, *LEARNER], "student"),
        ([*LEARNER, "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"], "student"),
        (["http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"], None),
        (["http://purl.imsglobal.org/vocab/lis/v2/system/person#Administrator"], None),
        ([f"{ROLE}#Mentor", f"{ROLE}#ContentDeveloper", f"{ROLE}/Instructor#GuestInstructor", 7], None),
        ([*LEARNER, "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"], None),
    ],
)
def test_roles_map_to_the_least_that_fits(roles, role):
    assert role_of(roles) == role


def test_an_address_takes_neither_an_account_nor_a_held_place_and_its_holder_can_prove_it(lms, cohort):
    holder = cohort.students[0]
    lms.link(cohort)
    for subject, roles, place in [("mallory", LEARNER, holder), ("moriarty", TEACHER, cohort.ta)]:
        page = lms.launch(subject, roles, name=place.name, email=place.email)
        page = press(page)  # staff are asked first whether they are new
        assert (page.status_code, who(page).is_authenticated) == (403, False)
        assert not hasattr(place, "lms_member")
    page = prove(lms.launch("s0", name=holder.name, email=holder.email), holder.user)
    assert page.wsgi_request.path == reverse("course", args=[cohort.course.pk])
    assert who(lms.launch("s0")) == holder.user
    assert cohort.course.enrolments.count() == 4


def test_the_address_of_an_account_outside_the_course_gives_nothing_of_it(lms, cohort):
    admin = User.objects.create(login="root@uni.example", name="Root", is_admin=True)
    assert not who(lms.link(cohort).launch("mallory", name="Root", email=admin.login)).is_admin
    assert not admin.enrolments.exists()


def test_a_sign_in_that_was_left_open_is_no_proof(lms, cohort):
    page = lms.launch("mallory", TEACHER, client=browser(cohort.instructor))
    press(page, "connect/", confirm="")
    assert not Identity.objects.exists()


def test_an_instructor_proves_both_and_links_their_course(lms, cohort, make_cohort):
    page = prove(lms.launch("teacher", TEACHER), cohort.instructor.user)
    assert "Select a valid choice" in words(press(page, course=make_cohort(0).course.pk))
    assert "LMS" in words(press(page, course=cohort.course.pk))
    assert (Link.objects.get().course, Link.objects.get().title) == (cohort.course, "Logic 101")
    assert cohort.course.enrolments.count() == 4


def test_an_assistant_with_another_address_in_the_lms_keeps_their_one_place(lms, cohort):
    page = prove(lms.link(cohort).launch("tariq", ASSISTANT, email="tariq@lms.example"), cohort.ta.user)
    assert who(page).enrolments.get().lms_member.subject == "tariq"
    assert cohort.course.enrolments.count() == 4


def test_the_holders_proof_displaces_someone_who_only_had_the_address(lms, cohort):
    holder = cohort.students[0]
    lms.link(cohort, with_students=False).enrol("mallory", holder.name, holder.email)
    lms.sync()
    prove(lms.launch("s0", name=holder.name, email=holder.email), holder.user)
    assert Link.objects.get().members.get(place=holder).subject == "s0"


def test_an_account_that_a_launch_made_is_merged_into_one_that_is_proved_later(lms, cohort):
    lms.platform.instructors_create_courses = True
    lms.platform.save()
    made = who(press(press(lms.launch("teacher", TEACHER)), title="First", time_zone="UTC"))
    page = prove(lms.launch("teacher", TEACHER, {f"{LTI}context": {"id": "course-2"}}), cohort.instructor.user)
    assert {place.course.title for place in who(page).enrolments.all()} == {"First", "Proofs"}
    assert not User.objects.filter(pk=made.pk)


def test_creating_courses_is_the_administrators_choice(lms):
    assert "not set up Fairmark" in words(lms.launch("ada"))
    assert "not set up Fairmark" in words(lms.launch("tariq", ASSISTANT))
    page = press(lms.launch("teacher", TEACHER, name="Iris Vale"))
    assert "may not create courses" in words(press(page, title="Logic", time_zone="UTC"))
    type(lms.platform).objects.update(instructors_create_courses=True)
    home = press(page, title="Logic", time_zone="UTC")
    press(page, title="Logic", time_zone="UTC")
    assert Course.objects.get(title="Logic").enrolments.get().user == who(home)
    assert not who(home).can_create_courses


def test_staff_follow_their_role_and_a_student_never_becomes_staff(lms, cohort):
    def role(subject, roles):
        return who(lms.launch(subject, roles)).enrolments.get().role

    invited = cohort.course.enrolments.create(role="instructor", login="co@uni.example", email="co@uni.example")
    assert who(press(lms.link(cohort).launch("co", ASSISTANT, email=invited.email))).enrolments.get() == invited
    assert [role("co", roles) for roles in (ASSISTANT, TEACHER, ASSISTANT)] == ["ta", "instructor", "ta"]
    assert role("teacher", ASSISTANT) == "instructor"  # the last one
    assert "a student in the LMS but staff" in words(lms.launch("co"))
    lms.launch("ada", name="Ada Okoro")
    assert role("ada", TEACHER) == "student"


def test_a_launch_passes_the_second_factor_and_the_lock(lms, cohort):
    lms.link(cohort)
    SecondFactor.objects.create(user=cohort.instructor.user, secret="A" * 32, last_step=0)
    page = lms.launch("teacher", TEACHER)
    assert (page.wsgi_request.path, who(page).is_authenticated) == (reverse("sign-in-code"), False)
    User.objects.update(is_active=False)
    assert "account is locked" in words(lms.launch("teacher", TEACHER))
