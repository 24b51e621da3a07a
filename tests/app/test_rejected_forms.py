"""A form keeps its input when the session has expired or the CSRF token is stale."""

import uuid

import pyotp
import pytest
from django.test import Client
from django.urls import NoReverseMatch, resolve, reverse

from fairmark.accounts.models import SecondFactor
from fairmark.courses.models import Course
from tests.app.cohort import browser, upload, words
from tests.app.scoring import fields_of
from tests.app.statements import statements_sent
from tests.app.test_every_route import CHANGE, routes

TEXT = "The <b>induction</b> step is sound, é≠∅, and this sentence is long enough to be displayed."
PASSWORD = "lemma-by-lemma"
ROUTE_ARGUMENTS = {"phase": "grading", "app_label": "accounts"}
# `keeps_drafts` views are marked `login_not_required`, because they check the sign-in themselves.
DRAFT_ROUTES = {"submit", "review", "practise"}


@pytest.fixture
def cohort(make_cohort):
    return make_cohort(1)


def create_strict_client(member=None):
    client = Client(enforce_csrf_checks=True)
    if member:
        client.force_login(member.user)
    return client


def open_course_form(cohort, client):
    path = reverse("course-edit", args=[cohort.course.pk])
    return path, fields_of(client.get(path), "title") | {"title": TEXT}


def build_path(route_name, parameter_names):
    """A path of the route that names no existing object, since the form is stopped before its view runs."""
    uuid_names = {name for name in parameter_names if name in ("course_id", "assignment_id", "review_id", "run_id")}
    for candidates in (uuid_names, {name for name in parameter_names if name.endswith("_id")}):
        values = {name: uuid.uuid4() if name in candidates else 1 for name in parameter_names}
        values |= {name: value for name, value in ROUTE_ARGUMENTS.items() if name in parameter_names}
        try:
            return reverse(route_name, kwargs=values)
        except NoReverseMatch:
            continue
    raise AssertionError(f"No arguments fit route {route_name} with parameters {parameter_names}.")


@pytest.mark.slow
def test_every_route_keeps_the_text_for_its_owner_only(cohort):
    owner, other_user = create_strict_client(cohort.instructor), create_strict_client(cohort.students[0])
    owner_token = open_course_form(cohort, owner)[1]["form_owner"]
    data = {"form_owner": owner_token, "csrfmiddlewaretoken": "x" * 64, "text": TEXT, "new_password1": PASSWORD}
    checked_routes = set()
    for name, parameter_names in routes():
        if name in ("admin:None", "schema-page"):  # the admin's catch-all, and a read-only page of the API
            continue
        path = build_path(name, parameter_names)
        if not getattr(resolve(path).func, "login_required", True) and name not in DRAFT_ROUTES:
            continue
        with statements_sent() as statements:
            signed_out_page = create_strict_client().post(path, data)
            assert "encrypted_form" in signed_out_page.text, name
            encrypted = fields_of(signed_out_page, "encrypted_form")
            foreign_pages = [signed_out_page, other_user.post(path, data), other_user.post(path, encrypted)]
            own_pages = [owner.post(path, encrypted)]
            if not getattr(resolve(path).func, "csrf_exempt", False) or name in DRAFT_ROUTES:
                own_pages.append(owner.post(path, data))
        assert not any("induction" in page.text for page in foreign_pages), name
        assert all(fields_of(page, "text")["text"] == TEXT for page in own_pages), name
        assert not any(PASSWORD in page.text for page in foreign_pages + own_pages), name
        assert not any(map(CHANGE.match, statements)), name
        checked_routes.add(name)
    assert checked_routes >= {"appeal", "self-assessment", "review-decline", "review-report", "rubric", *DRAFT_ROUTES}


@pytest.mark.parametrize("has_second_factor", [False, True])
def test_form_is_saved_after_signing_in_again(cohort, has_second_factor):
    user, secret = cohort.instructor.user, pyotp.random_base32()
    user.set_password(PASSWORD)
    user.save()
    client = create_strict_client(cohort.instructor)
    path, data = open_course_form(cohort, client)
    client.session.flush()
    signed_out_page = client.post(path, data)
    assert (signed_out_page.status_code, "no-store" in signed_out_page["Cache-Control"]) == (403, True)

    if has_second_factor:
        SecondFactor.objects.create(user=user, secret=secret, last_step=0)
    sign_in_form = fields_of(client.get(reverse("sign-in"), {"next": reverse("signed-in")}), "password")
    page = client.post(reverse("sign-in"), sign_in_form | {"username": user.login, "password": PASSWORD}, follow=True)
    encrypted = fields_of(signed_out_page, "encrypted_form")
    if has_second_factor:
        assert "induction" not in client.post(path, encrypted).text
        code = {"code": pyotp.TOTP(secret).now()}
        page = client.post(reverse("sign-in-code"), fields_of(page, "code") | code, follow=True)
    assert "Your form is not saved yet" in words(page)

    confirmation = client.post(path, encrypted)
    assert Course.objects.get().title == "Proofs"
    assert client.post(path, fields_of(confirmation, "title")).status_code == 302
    assert Course.objects.get().title == TEXT


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "https://elsewhere.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}],
    ids=["origin", "opaque origin", "fetch metadata"],
)
def test_cross_site_post_is_never_offered_again(cohort, headers):
    owner = create_strict_client(cohort.instructor)
    path, data = open_course_form(cohort, owner)
    encrypted = fields_of(create_strict_client().post(path, data), "encrypted_form")
    for client in (owner, create_strict_client()):
        for forged_data in (data | {"csrfmiddlewaretoken": "x" * 64}, encrypted):
            page = client.post(path, forged_data, headers=headers)
            assert "That page was out of date" in words(page)
            assert "induction" not in page.text
            assert "encrypted_form" not in page.text


def test_forged_owner_or_ciphertext_for_another_path_is_not_offered(cohort):
    owner = create_strict_client(cohort.instructor)
    path, data = open_course_form(cohort, owner)
    encrypted = fields_of(create_strict_client().post(path, data), "encrypted_form")
    student = create_strict_client(cohort.students[0])
    student_token = fields_of(student.get("/"), "form_owner")["form_owner"]
    for page in (
        owner.post(path, {"title": TEXT, "form_owner": f"{cohort.instructor.user_id}:forged"}),
        owner.post(reverse("course-create"), encrypted),
        student.post(path, encrypted | {"form_owner": student_token}),
    ):
        assert (page.status_code, "induction" in page.text) == (403, False)


def test_form_is_not_sent_as_another_user_even_with_their_csrf_token(cohort):
    path, data = open_course_form(cohort, browser(cohort.instructor))
    colleague = create_strict_client(cohort.enrol("Other Teacher", "instructor"))
    data["csrfmiddlewaretoken"] = open_course_form(cohort, colleague)[1]["csrfmiddlewaretoken"]
    response = colleague.post(path, data, headers={"HX-Request": "true"})
    assert (response.status_code, response["X-Sign-In-Required"]) == (403, "true")
    assert Course.objects.get().title == "Proofs"


def test_files_are_asked_for_again_and_a_refusal_returns_to_the_original_page(cohort):
    client, original_url = create_strict_client(cohort.instructor), f"http://testserver{cohort.url('assignment')}"
    data = {"form_owner": open_course_form(cohort, client)[1]["form_owner"], "phase": "no such phase"}
    page = client.post(cohort.url("move-on"), data | {"file": upload("list.csv")}, headers={"Referer": original_url})
    assert "Choose your file again list.csv" in words(page)
    resent = client.post(cohort.url("move-on"), fields_of(page, "phase"), headers={"Referer": cohort.url("move-on")})
    assert resent.url == original_url


def test_signing_out_of_an_expired_session_needs_no_sign_in(cohort):
    client = create_strict_client(cohort.instructor)
    data = fields_of(client.get("/"), "form_owner")
    client.session.flush()
    assert client.post(reverse("sign-out"), data).url == reverse("sign-in")
