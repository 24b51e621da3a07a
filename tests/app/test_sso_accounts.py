"""Single sign-on: whose account it opens, and a site without passwords."""

from dataclasses import replace
from datetime import timedelta
from io import StringIO

import pyotp
import pytest
from django.contrib.auth.hashers import make_password
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from fairmark.accounts.models import ProviderLink, SecondFactor, User
from fairmark.accounts.services import password_link_path, setup_path
from fairmark.courses.services.joining import join_link_open
from fairmark.lti.models import Platform
from tests.app import sso
from tests.app.cohort import api, browser, make_user, words
from tests.app.sso import ADA, arrive, holder, listed, signed_in

provider, cohort, running_provider = sso.provider, sso.cohort, sso.running_provider
PASSWORD = "lemma-by-lemma"
NEW_ACCOUNT = {"name": "Someone", "login": "someone@uni.example", "password": PASSWORD}


def account(login=ADA, **fields):
    return User.objects.create(login=login, name="Typed Name", password=make_password(PASSWORD), **fields)


def connect(provider, user, subject="ada"):
    client = browser(user)
    address = client.post("/sso/connect/", {"password": PASSWORD})["Refresh"].removeprefix("0; url=")
    return client.get(provider.submit_login(address, sub=subject), follow=True)


def reset(user):
    client = Client()
    client.post(
        client.get(password_link_path(user)).url, dict.fromkeys(("new_password1", "new_password2"), "a-new-one")
    )


def test_identity_is_the_subject_and_the_login_follows_a_changed_address(provider, cohort):
    ada = signed_in(arrive(provider, email="Ada@Uni.example").client)
    assert (ada.login, ada.name, ada.has_usable_password(), ada.can_create_courses) == (ADA, "Ada Invented", 0, 0)
    again = signed_in(arrive(provider, email="married@uni.example").client)
    assert (again, again.login) == (ada, "married@uni.example")
    assert signed_in(arrive(provider, "next-ada").client) not in (ada, None)
    assert signed_in(arrive(provider, email=cohort.instructor.login).client).login == "married@uni.example"


def test_the_same_subject_at_another_issuer_is_someone_else(provider, cohort):
    cohort.instructor.user.provider_links.create(issuer="https://former.example", subject="ada")
    assert signed_in(arrive(provider).client).login == ADA


@pytest.mark.parametrize(
    "claims",
    [{"email_verified": False}, {"email_verified": "false"}, {"email_verified": None}, {"email": "ａ" + ADA[1:]}],
)
def test_an_unverified_address_takes_no_account_and_no_place(provider, cohort, claims):
    owner, place = account(), listed(cohort.course, email=ADA)
    user = signed_in(arrive(provider, **claims).client)
    assert user != owner and not user.address and holder(place) is None


def test_a_trusted_domain_stands_in_for_a_missing_verdict_only(provider, cohort, settings):
    settings.OIDC = replace(settings.OIDC, trusted_domains=("uni.example",))
    assert not signed_in(arrive(provider, email_verified=False).client).address
    assert not signed_in(arrive(provider, email="ada@notuni.example", email_verified=None).client).address
    assert signed_in(arrive(provider, email_verified=None).client).address == ADA


def test_whoever_made_an_account_under_the_address_loses_every_way_in(provider, cohort):
    made = account(is_vouched_for=False)
    made.lms_identities.create(platform=Platform.objects.create(), subject="classmate", made_the_account=False)
    session, _ = browser(made), api(made)
    page = arrive(provider)
    user = signed_in(page.client)
    assert (user, user.name, user.is_vouched_for) == (made, "Ada Invented", True)
    assert "no longer work" in words(page)
    assert not (user.check_password(PASSWORD) or user.tokens.exists() or user.lms_identities.exists())
    assert session.get("/account/").status_code == 302


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"is_admin": True}, "never opened by its address"),
        ({"is_demo": True}, "Someone else's"),
        ({"is_active": False}, "locked"),
    ],
)
def test_some_accounts_are_not_opened_by_their_address(provider, cohort, fields, reason):
    user = account(**fields)
    page = arrive(provider)
    assert reason in page.context["reason"] and not signed_in(page.client)
    assert User.objects.get(pk=user.pk).check_password(PASSWORD)


def test_nobody_is_put_into_the_place_of_a_classmate_who_took_their_address(provider, cohort):
    listed(cohort.course, email=ADA)
    User.objects.filter(pk=cohort.students[0].user_id).update(login=ADA)
    assert arrive(provider).status_code == 403


def test_a_reused_address_and_a_locked_account_stay_out(provider, cohort):
    arrive(provider)
    assert arrive(provider, "next-ada").status_code == 403
    User.objects.filter(login=ADA).update(is_active=False)
    assert "is locked" in words(arrive(provider))


def test_the_second_factor_comes_before_the_account_and_its_places(provider, cohort):
    secret, place = pyotp.random_base32(), listed(cohort.course, email=ADA)
    SecondFactor.objects.create(user=account(), secret=secret, last_step=0)
    client = arrive(provider, client=browser(cohort.ta)).client
    client.get("/")
    assert not signed_in(client) and not holder(place)
    client.post("/sign-in/code/", {"code": pyotp.TOTP(secret).at(timezone.now())}, follow=True)
    assert holder(place).login == ADA


def test_connecting_takes_the_password_and_keeps_it(provider, cohort):
    admin = account("root@uni.example", is_admin=True)
    assert "Refresh" not in browser(admin).post("/sso/connect/", {"password": "a guess"})
    arrive(provider)  # which makes an empty account
    assert "Connected." in words(connect(provider, admin))
    user = signed_in(arrive(provider).client)
    assert (user, user.login, user.check_password(PASSWORD)) == (admin, "root@uni.example", True)
    assert "ada" in browser(admin).get(f"/admin/accounts/user/{admin.pk}/change/").text
    assert connect(provider, admin, "another").status_code == 403
    assert connect(provider, account("second")).status_code == 403
    assert browser(account("demo", is_demo=True)).get("/sso/connect/").status_code == 404


def test_a_reset_undoes_what_the_password_connected_and_no_more(provider, cohort):
    ada, taken = signed_in(arrive(provider).client), account("bo@uni.example")
    connect(provider, taken, "classmate")
    for user in User.objects.filter(pk__in=[ada.pk, taken.pk]):
        reset(user)
    assert ProviderLink.objects.get().user == ada


@pytest.mark.parametrize("change", [{"login": "corrected@uni.example"}, {"is_active": False}])
def test_a_reset_link_ends_with_a_corrected_address_or_a_lock(db, client, change):
    link = password_link_path(account())
    User.objects.update(**change)
    assert "no longer works" in words(client.get(link, follow=True))


def test_the_first_account_comes_by_the_setup_link_alone(provider, settings, client):
    settings.PASSWORDS = False
    assert "not set up yet" in words(arrive(provider))
    assert 'type="password"' not in client.post(setup_path(), NEW_ACCOUNT).text
    assert not User.objects.exists()
    assert signed_in(arrive(provider, then=setup_path()).client).is_admin


def test_with_passwords_off_no_page_takes_or_sets_one(provider, cohort, settings, client):
    settings.PASSWORDS, admin, place = False, account(is_admin=True), listed(cohort.course, email="bo@uni.example")
    join_link_open(cohort.course)
    cohort.course.refresh_from_db()
    accounts = User.objects.count()
    for path in (
        "/sign-in/",
        "/admin/login/",
        f"/invitation/{place.invite_code}/?username",
        f"/join/{cohort.course.join_code}/",
    ):
        page = client.post(path, NEW_ACCOUNT | {"username": ADA}, follow=True)
        assert "Sign in with Uni ID" in words(page) and 'type="password"' not in page.text
    assert not signed_in(client) and User.objects.count() == accounts
    assert "No password needed" in words(client.post("/reset/", {"address": ADA}))
    assert "No password needed" in words(browser(admin).get("/account/password/"))
    assert 'type="password"' not in browser(admin).get("/account/two-factor/").text


def test_a_link_from_the_command_line_is_the_way_back_in(provider, settings, client, clock):
    settings.PASSWORDS, admin, printed = False, make_user("Root", is_admin=True), StringIO()
    call_command("sign_in_link", admin.login.upper(), stdout=printed)
    link = printed.getvalue().strip()
    page = client.get(link, follow=True)
    assert admin.login in words(page) and not signed_in(client)  # a mail scanner may open it
    client.post(page.redirect_chain[-1][0])
    assert client.get("/admin/").status_code == 200
    clock.shift(timedelta(seconds=1))
    assert "no longer works" in words(Client().get(link, follow=True))
    with pytest.raises(CommandError, match="No account"):
        call_command("sign_in_link", "nobody")


def test_the_administrator_can_remove_a_link(provider, cohort):
    ada, admin = signed_in(arrive(provider).client), make_user("Root", is_admin=True)
    link = {"TOTAL_FORMS": 1, "INITIAL_FORMS": 1, "0-id": ada.provider_links.get().pk, "0-DELETE": "on"}
    form = {"name": ada.name, "login": ADA, "is_active": "on"} | {f"provider_links-{key}": link[key] for key in link}
    browser(admin).post(f"/admin/accounts/user/{ada.pk}/change/", form)
    assert signed_in(arrive(provider, "new-subject").client) == ada
