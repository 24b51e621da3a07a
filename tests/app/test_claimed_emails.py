"""Without mail, a join link behaves the same for every email."""

import pytest
from django.test import Client
from django.urls import reverse

from fairmark.accounts import limits
from fairmark.accounts.models import User
from fairmark.courses.models import JoinRequest
from tests.app.cohort import make_user, words
from tests.app.test_enrolment import ADA, Office


@pytest.fixture
def office(make_cohort):
    return Office(make_cohort(0).instructor)


def post_sign_in(client, email, password=ADA["password"]):
    return client.post(reverse("sign-in"), {"username": email, "password": password}, follow=True)


def test_holder_sees_the_same_pages_for_a_free_a_registered_and_a_listed_email(office):
    link, registered = office.join_link(), make_user("Secret Name")
    office.invite("listed@uni.example")
    observations = set()
    for email in ("free@uni.example", registered.login, "listed@uni.example", office.course.enrolments.first().login):
        client = Client()
        pages = [
            client.post(link, ADA | {"login": email}, follow=True),
            client.post(link, follow=True),
            client.get(reverse("account")),
            post_sign_in(Client(), email),
            post_sign_in(Client(), email, "a wrong password"),
        ]
        assert "once the instructor approves" in words(pages[3])
        observations.add(tuple((page.status_code, words(page).replace(email, "EMAIL")) for page in pages))
    assert len(observations) == 1


def test_approval_makes_the_claimed_email_the_login(office):
    Client().post(office.join_link(), ADA | {"login": "Ada@Uni.example"})
    assert ADA["login"] in words(office.get("people"))
    office.decide()
    enrolment = office.place(ADA["login"])
    assert (enrolment.email, enrolment.user.login, enrolment.user.claimed_email) == (ADA["login"], ADA["login"], "")
    assert "Induction" in words(post_sign_in(Client(), ADA["login"]))


def test_claim_of_a_registered_email_is_flagged_and_never_opens_that_account(office):
    owner = make_user("Secret Name")
    owner.set_password("the-owners-password")
    owner.save()
    Client().post(office.join_link(), ADA | {"login": owner.login})

    page = office.get("people")
    assert "Another account has this email" in words(page)
    assert "checked" not in page.text
    assert "has another account" in words(office.decide())
    assert not office.course.enrolments.filter(role="student").exists()
    assert "Secret Name" not in words(post_sign_in(Client(), owner.login))
    assert "Secret Name" in words(post_sign_in(Client(), owner.login, "the-owners-password"))


def test_signing_in_to_a_claim_counts_as_a_guess_at_the_emails_account(office):
    Client().post(office.join_link(), ADA)
    attempt_count = limits.CLIENT_ACCOUNT_PASSWORDS.most
    status_codes = [post_sign_in(Client(), ADA["login"]).status_code for _ in range(attempt_count + 1)]
    assert status_codes == [200] * attempt_count + [429]


def test_double_click_creates_one_request(office):
    link = office.join_link()
    for _ in range(2):
        assert Client().post(link, ADA).status_code == 302
    assert JoinRequest.objects.count() == User.objects.exclude(claimed_email="").count() == 1


def test_personal_link_confirms_only_its_own_email(office, client):
    client.post(office.join_link(), ADA)
    assert "for another address" in words(client.post(office.invite("ben@uni.example")))
    client.post(office.invite(ADA["login"]))
    assert office.place(ADA["login"]).user.login == ADA["login"]
