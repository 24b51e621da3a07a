import re
from datetime import timedelta

import pyotp
import pytest
from django.contrib.auth.hashers import make_password
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from fairmark.accounts.models import SecondFactor, User
from fairmark.accounts.second_factor import code_spend
from fairmark.accounts.services import password_link_path
from tests.app.cohort import browser, make_user, words

PASSWORD, STEP = "lemma-by-lemma", timedelta(seconds=30)
PAGE, CODE_PAGE = "/account/two-factor/", "/sign-in/code/"
pytestmark = pytest.mark.usefixtures("db", "clock")


class Owner:
    """An invented administrator, and the app on their phone."""

    def __init__(self, password=PASSWORD):
        self.user = make_user("Root Admin", is_admin=True, password=make_password(password))
        self.client = browser(self.user)
        self.app = pyotp.TOTP(self.client.get(PAGE).context["key"].replace(" ", ""))

    def code(self, steps=0):
        return self.app.at(timezone.now() + steps * STEP)

    def turn_on(self):
        page = self.client.post(PAGE, {"password": PASSWORD, "code": self.code()})
        self.recovery = page.context["codes"]
        self.user.refresh_from_db()
        return self

    def begins(self, route="sign-in", **more):
        client = Client()
        assert client.post(reverse(route), {"username": self.user.login, "password": PASSWORD, **more}).url == CODE_PAGE
        return client


@pytest.fixture
def owner(clock):
    owner = Owner().turn_on()
    clock.shift(10 * STEP)
    return owner


def is_in(client):
    return client.get(reverse("account")).status_code == 200


def test_codes_are_those_of_rfc_6238(clock):
    user = make_user("Test Vector")
    SecondFactor.objects.create(user=user, secret="GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ", last_step=0)
    clock.move_to(1111111109)
    code_spend(user, "081 804", now=timezone.now())
    assert SecondFactor.objects.get().last_step == 0x23523EC


def test_turning_on_needs_the_password_and_a_code_and_ends_other_sign_ins():
    owner = Owner()
    elsewhere = browser(owner.user)
    assert "<svg" in owner.client.get(PAGE).text
    assert "password is not right" in words(owner.client.post(PAGE, {"password": "x", "code": owner.code()}))
    assert "code is not right" in words(owner.client.post(PAGE, {"password": PASSWORD, "code": owner.code(5)}))
    assert not SecondFactor.objects.exists()
    owner.turn_on()
    assert (is_in(owner.client), is_in(elsewhere), len(set(owner.recovery))) == (True, False, 10)
    assert owner.recovery[0].replace("-", "") not in str(SecondFactor.objects.values())
    assert "has been used" in words(owner.begins().post(CODE_PAGE, {"code": owner.code()}))


def test_account_without_a_password_can_turn_it_on_and_gains_none():
    owner = Owner(password=None).turn_on()
    assert (is_in(owner.client), owner.user.has_usable_password()) == (True, False)


@pytest.mark.parametrize("route", ["sign-in", "admin:login"])
def test_password_alone_opens_nothing(owner, route):
    client = owner.begins(route, next="/admin/")
    assert (is_in(client), client.get("/admin/").status_code) == (False, 302)
    assert client.get(reverse("api-schema")).status_code == 401
    assert client.post(CODE_PAGE, {"code": owner.code()}).url == "/admin/"
    assert client.get("/admin/").status_code == 200


def test_code_works_once_and_only_near_its_time(owner):
    def works(code):
        return owner.begins().post(CODE_PAGE, {"code": code}).status_code == 302

    assert [works(owner.code(steps)) for steps in (-2, 2, -1, -1, 1, 0)] == [False, False, True, False, True, False]
    assert [works(owner.recovery[3].upper()), works(owner.recovery[3])] == [True, False]
    assert "9 recovery codes left" in words(owner.client.get(reverse("account")))


def test_guessing_codes_is_limited_however_often_one_starts_again(owner, clock):
    for _ in range(6):
        statuses = [owner.begins().post(CODE_PAGE, {"code": "é00000"}).status_code for _ in range(5)]
        assert statuses == [200] * 5
        assert owner.begins().post(CODE_PAGE, {"code": owner.code()}).status_code == 429
        clock.shift(timedelta(minutes=15))
    assert "Try again in 23 hours" in words(owner.begins().post(CODE_PAGE, {"code": owner.code()}))


def test_password_reset_still_asks_for_the_code(owner):
    client, new = Client(), dict.fromkeys(("new_password1", "new_password2"), "quite-another")
    assert client.post(client.get(password_link_path(owner.user)).url, new).url == CODE_PAGE
    assert not is_in(client)
    client.post(CODE_PAGE, {"code": owner.code()})
    assert is_in(client)


@pytest.mark.parametrize("change", [{}, {"is_active": False}, {"password": "changed"}])
def test_half_finished_sign_in_lapses(owner, clock, change):
    client = owner.begins()
    User.objects.update(**change) if change else clock.shift(timedelta(minutes=10))
    client.post(CODE_PAGE, {"code": owner.code()})
    assert "_auth_user_id" not in client.session


def test_changing_it_needs_both_factors(owner):
    def ask(wish, code, password=PASSWORD):
        return owner.client.post(PAGE, {"wish": wish, "code": code, "password": password})

    ask("off", "000000"), ask("off", owner.code(), "a guess")
    fresh = re.findall(r"(?:\w{4}-){3}\w{4}", words(ask("codes", owner.code())))
    assert "not right" in words(ask("off", owner.recovery[0]))
    ask("off", fresh[0])
    assert not SecondFactor.objects.exists()


def test_administrator_clears_it_for_someone_who_lost_their_phone(owner):
    site, client = browser(make_user("Other Admin", is_admin=True)), Client()
    action = {"action": "clear_second_factors", "_selected_action": owner.user.pk}
    users = reverse("admin:accounts_user_changelist")
    assert list(site.get(users, {"two_factor": "on"}).context["cl"].queryset) == [owner.user]
    site.post(users, action)
    client.post(reverse("sign-in"), {"username": owner.user.login, "password": PASSWORD})
    assert is_in(client)
    assert "Turned off two-factor" in words(site.get(reverse("admin:accounts_user_history", args=[owner.user.pk])))
