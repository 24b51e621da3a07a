"""Limits on guessing and on the rate of requests. The addresses are from the ranges kept for examples."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest
from django.contrib.auth.hashers import MD5PasswordHasher, make_password
from django.db import connection
from django.test import Client, RequestFactory
from django.urls import reverse
from django.utils import timezone

from fairmark.accounts import authentication, limits, rate
from fairmark.accounts.clients import client_of
from fairmark.accounts.models import Tally, User
from fairmark.accounts.tasks import sweep
from fairmark.operations import rate as page_rate
from tests.app.cohort import api, browser, make_user, words

PASSWORD, HALL = "lemma-by-lemma", "192.0.2.1"
pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def ada(db):
    return make_user("Ada Okoro", password=make_password(PASSWORD))


def at(address=HALL):
    return Client(REMOTE_ADDR=address)


def tries(client, login, password="a guess", route="sign-in"):
    return client.post(reverse(route), {"username": login, "password": password})


def use_up(limit, subject):
    Tally.objects.update_or_create(
        {"count": limit.most, "ends_at": timezone.now() + limit.period}, key=limit.key(subject)
    )


@pytest.mark.parametrize("route", ["sign-in", "admin:login"])
def test_guessing_stops_even_for_the_right_password_and_starts_again_later(ada, clock, route):
    spellings = [ada.login, f" {ada.login.upper()}"] * 5
    assert {tries(at(), login, route=route).status_code for login in spellings} == {200}
    clock.shift(timedelta(minutes=5))
    refused = tries(at(), ada.login, PASSWORD, route)
    assert (refused.status_code, refused["Retry-After"], ada.login in refused.text) == (429, "600", True)
    assert "Too many wrong passwords. Try again in 10 minutes." in words(refused)
    clock.shift(timedelta(minutes=10))
    assert tries(at(), ada.login, PASSWORD, route).status_code == 302


@pytest.mark.slow
def test_classmate_who_keeps_guessing_locks_nobody_out(ada):
    phone = at()
    tries(phone, ada.login, PASSWORD)
    phone.post(reverse("sign-out"))
    for _ in range(120):
        tries(at(), ada.login)
    assert tries(at("198.51.100.7"), ada.login, PASSWORD).status_code == 302  # a new device, elsewhere

    for number in range(100):
        tries(at(f"203.0.113.{number}"), ada.login)
    use_up(limits.CLIENT_PASSWORDS, HALL)
    assert tries(at("198.51.100.8"), ada.login, PASSWORD).status_code == 429
    assert tries(phone, ada.login, PASSWORD).status_code == 302


def test_known_browser_has_its_own_few_tries_at_that_account_and_that_password_alone(ada):
    eve, lab, own = make_user("Eve Classmate", password=make_password(PASSWORD)), at(), at()
    for client, user in ((lab, ada), (lab, eve), (own, ada)):
        tries(client, user.login, PASSWORD)
    assert [tries(lab, ada.login).status_code for _ in range(11)] == [200] * 10 + [429]
    use_up(limits.ACCOUNT_PASSWORDS, ada.login)
    assert tries(own, ada.login, PASSWORD).status_code == 302
    eves = at()
    tries(eves, eve.login, PASSWORD)
    assert tries(eves, ada.login).status_code == 429
    User.objects.filter(pk=ada.pk).update(password=make_password("another one"))
    assert tries(own, ada.login).status_code == 429


@pytest.mark.slow
def test_lecture_hall_signs_in_from_one_address_but_nobody_tries_every_account(db):
    hashed, client = make_password(PASSWORD), at()
    for user in User.objects.bulk_create(User(login=f"s{n}@uni.example", password=hashed) for n in range(500)):
        client.cookies.clear()
        if user.pk % 10 == 0:
            assert tries(client, user.login, "a slip").status_code == 200
        assert tries(client, user.login, PASSWORD).status_code == 302
    assert Tally.objects.get(key=limits.CLIENT_PASSWORDS.key(HALL)).count == 50
    use_up(limits.CLIENT_PASSWORDS, HALL)
    assert "from your network" in words(tries(at(), "s1@uni.example"))


def test_sign_in_says_and_does_the_same_for_any_address(ada, monkeypatch, django_assert_max_num_queries):
    locked = make_user("Lo Cked", password=make_password("a guess"), is_active=False)
    unset, hashes, encode = make_user("Un Set", password=make_password(None)), [], MD5PasswordHasher.encode
    monkeypatch.setattr(MD5PasswordHasher, "encode", lambda *given: hashes.append(1) or encode(*given))
    tries(at(), "first@uni.example")
    seen = set()
    for login in (ada.login, locked.login, unset.login, "nobody@uni.example"):
        hashes.clear()
        with django_assert_max_num_queries(1000) as queries:
            pages = tuple((page.status_code, words(page)) for page in (tries(at(), login) for _ in range(11)))
        seen.add((pages, len(hashes), len(queries)))
    assert len(seen) == 1
    assert ada.login not in str(Tally.objects.values())


@pytest.mark.django_db(transaction=True)
def test_guesses_sent_all_at_once_do_not_slip_past():
    def guess(_):
        try:
            return tries(at(), "ada@uni.example").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(guess, range(24))) == [200] * 10 + [429] * 14


def test_open_session_is_no_way_to_guess_the_password(ada):
    client, new = browser(ada), dict.fromkeys(("new_password1", "new_password2"), "quite-another")
    assert client.post(reverse("password-change"), {"old_password": PASSWORD, **new}, follow=True).request[
        "PATH_INFO"
    ] == reverse("account")
    statuses = [client.post(reverse("password-change"), {"old_password": "x", **new}).status_code for _ in range(11)]
    assert statuses == [200] * 10 + [429]


@pytest.mark.parametrize(
    ("proxies", "header", "client"),
    [
        (0, "198.51.100.7", HALL),
        (1, "made.up, 203.0.113.1, 198.51.100.7", "198.51.100.7"),
        (2, "203.0.113.1, 198.51.100.7, 10.0.0.2", "198.51.100.7"),
        (2, "203.0.113.1", HALL),
        (1, "", HALL),
        (1, "198.51.100.7:4711", "198.51.100.7"),
        (1, "::ffff:198.51.100.7", "198.51.100.7"),
        (1, "[2001:db8::1:2]:4711", "2001:db8::/64"),
        (1, "unknown", ""),
    ],
)
def test_client_is_whom_the_trusted_proxies_heard(settings, proxies, header, client):
    settings.PROXIES = proxies
    assert client_of(RequestFactory().get("/", REMOTE_ADDR=HALL, HTTP_X_FORWARDED_FOR=header)) == client


def test_old_counts_are_forgotten(ada, clock):
    tries(at(), ada.login)
    sweep()
    assert Tally.objects.count() == 3
    clock.shift(timedelta(hours=2))
    sweep()
    assert not Tally.objects.exists()


def test_rate_holds_across_processes_for_one_query_in_many(db, clock, django_assert_num_queries):
    processes, limit = [rate.Meter() for _ in range(4)], limits.TOKEN_REQUESTS
    with django_assert_num_queries(0):
        for _ in range(rate.BATCH - 1):
            processes[0].count(limit, "calm", timezone.now())
    served = 0
    for number in range(2 * limit.most):
        try:
            processes[number % 4].count(limit, "busy", timezone.now())
            served += 1
        except limits.TooOften:
            pass
    assert limit.most <= served <= limit.most + 4 * rate.BATCH
    processes[0].count(limit, "calm", timezone.now())
    clock.shift(timedelta(minutes=1))
    processes[0].count(limit, "busy", timezone.now())


@pytest.fixture
def low_rates(monkeypatch):
    monkeypatch.setattr(rate, "BATCH", 1)
    monkeypatch.setattr(page_rate, "USER_REQUESTS", replace(limits.USER_REQUESTS, most=2))
    monkeypatch.setattr(authentication, "TOKEN_REQUESTS", replace(limits.TOKEN_REQUESTS, most=2))


def test_user_past_the_rate_keeps_what_they_typed(make_cohort, low_rates, clock):
    cohort, text = make_cohort(2), "A long <b>proof</b> by induction. " * 5
    client, path = browser(cohort.students[0]), cohort.url("submit")
    clock.shift(timedelta(seconds=45))
    assert [client.get("/").status_code, browser(cohort.students[0]).get("/").status_code] == [200, 200]
    refused = client.post(path, {"text": text})
    assert (refused.status_code, refused["Retry-After"]) == (429, "15")
    assert "Too many requests" in words(refused)
    assert "&lt;b&gt;proof" in refused.text
    assert "Too many requests" in client.get(reverse("api-schema")).json()["detail"]
    assert browser(cohort.students[1]).get("/").status_code == 200
    clock.shift(timedelta(seconds=15))
    assert client.post(path, dict(refused.context["fields"])).status_code == 302
    assert cohort.submission_of(cohort.students[0]).current.text.strip() == text.strip()


def test_token_past_the_rate_stops_neither_its_owner_nor_another_token(make_cohort, low_rates):
    cohort = make_cohort(0)
    script, path = api(cohort.instructor), cohort.url("api-reviews")
    *_, refused = answers = [script.get(path) for _ in range(3)]
    assert ([answer.status_code for answer in answers], refused["Retry-After"]) == ([200, 200, 429], "60")
    assert api(cohort.instructor).get(path).status_code == browser(cohort.instructor).get(path).status_code == 200
